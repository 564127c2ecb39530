import type { Observation } from "../api/types";
import type { ParsedResult } from "./observations";

export const MAX_ROW_COUNT = 500;

export type FieldValue = string | Observation;

/** What a locator found. No `nodes` means that the field is not displayed; no `values` means that it is empty. */
export interface Reading {
  values: FieldValue[];
  nodes: Node[];
  /** Set if a displayed value was withheld. */
  problem?: "invalid" | "truncated" | "stale" | "loading";
}

export function mergeReadings(readings: Reading[]): Reading {
  return {
    values: readings.flatMap(({ values }) => values),
    nodes: readings.flatMap(({ nodes }) => nodes),
    problem: readings.find(({ problem }) => problem)?.problem,
  };
}

export function createReading(results: (FieldValue | undefined)[], nodes: Node[], isInvalid = false): Reading {
  return { values: results.filter((value) => value !== undefined), nodes, problem: isInvalid ? "invalid" : undefined };
}

export function createResultReading(results: ParsedResult[], nodes: Node[]): Reading {
  return createReading(
    results.filter((result) => result !== "invalid"),
    nodes,
    results.includes("invalid"),
  );
}
