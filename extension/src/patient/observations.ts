/** Parses the cells of a result. */

import type { Observation } from "../api/types";
import { getOnlyValue } from "./parse";
import { PLACEHOLDER_PATTERN } from "./vocabulary";

const NUMBER = String.raw`-?\d+(?:,\d{3})*(?:\.\d+)?`;
const RESULT_PATTERN = new RegExp(
  String.raw`^((?:[<>＜＞≤≥]=?\s*)?${NUMBER}(?:\s*[/:]\s*\d+)?(?![\d+])|(?:弱阳|[阴阳])性(?:\s*[(（][\d+±-]+[)）])?|\d?\++|±)\s*(.*)$`,
  "s",
);
const RANGE_PATTERN = new RegExp(String.raw`^${NUMBER}\s*(?:[-~～–—]+|至)\s*${NUMBER}`);
const UNIT_PATTERN = /^(?:[×x*]?10[\^*E⁹¹³⁶]\S*|[a-zμµ%℃°次秒个分/][^\s~]*)$/i;
const PENDING_PATTERN = /^(?:未出|未回|未做|未查|未测|待|.{2}中$)/;
const FLAG_PATTERNS = {
  high: /^(?:↑+|▲|h{1,2}|high|[偏升增]?高)$/i,
  low: /^(?:↓+|▼|l{1,2}|low|[偏降减]?低)$/i,
  abnormal: /^(?:异常|危急值?|abnormal|[*!]+)$/i,
};
const TIME_OF_DAY = String.raw`(?:[\sT]*(?:[上下]午\s*)?\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d|\s*[AP]M)?)?`;
const FULL_DATE = String.raw`(?:19|20)\d\d[-/.年]\d{1,2}[-/.月]\d{1,2}日?`;
const YEARLESS_DATE = String.raw`(?<![\d.])(?:0?[1-9]|1[0-2])[-/月][0-3]?\d(?![\d.])日?|[今昨][日天]`;
/** These patterns only locate a date. The server parses it. */
export const FULL_DATE_PATTERN = new RegExp(FULL_DATE + TIME_OF_DAY);
export const DATE_PATTERN = new RegExp(`(?:${FULL_DATE}|${YEARLESS_DATE})${TIME_OF_DAY}`);

/** `invalid`: the cell has a value that is not a result. Undefined: it has no value yet. */
export type ParsedResult = Observation | "invalid" | undefined;

export function parseFlag(text: string): Observation["flag"] {
  return (["high", "low", "abnormal"] as const).find((flag) => FLAG_PATTERNS[flag].test(text));
}

/** Splits a label such as `体温(℃)` or `白细胞 10^9/L`. An abbreviation, as in `白蛋白(ALB)`, stays in the name. */
export function splitNameAndUnit(label: string): { name: string; unit?: string } {
  const text = label.replace(/^[*★☆#\s]+/, "");
  const match = /\s*[(（[]([^()（）]+)[)）\]]$|\s(\S+)$/.exec(text);
  const unit = match?.[1] ?? match?.[2] ?? "";
  const isUnit =
    UNIT_PATTERN.test(unit) && /\/(?:[dmμu]?l|min|h|hp|分)$|^(?:%|℃|°C|mmHg|kg|cm|bpm|ml|fl|pg|s|秒)$/i.test(unit);
  return match && isUnit ? { name: text.slice(0, match.index), unit } : { name: text };
}

/** Parses the result `text`, which may include a unit, a flag and a parenthesized range, into a copy of `details`. */
export function parseResult(text: string, details: Omit<Observation, "value">): ParsedResult {
  if (PLACEHOLDER_PATTERN.test(text) || PENDING_PATTERN.test(text)) return undefined;
  const [, value, suffix = ""] = RESULT_PATTERN.exec(text.replace(/^[↑↓]\s*/, "")) ?? [];
  if (!value || RANGE_PATTERN.test(text)) {
    // Microscopy reports a range, and urinalysis a color.
    const isCount = RANGE_PATTERN.test(text) && /[HL]PF?/i.test(text + details.unit);
    const isDescription = /^\p{L}{1,8}$/u.test(text) && !details.unit && /^\D+$/.test(details.reference_range ?? "");
    return isCount || isDescription ? { ...details, value: text } : "invalid";
  }
  const observation = { ...details, value: value.replace(/\s/g, "") };
  observation.flag ??= parseFlag(text[0]!);
  for (const word of suffix.split(/[\s()（）,，;；|]+|(?<=[^↑↓])(?=[↑↓])|(?<=[↑↓])(?=[^↑↓])/).filter(Boolean)) {
    if (parseFlag(word)) observation.flag ??= parseFlag(word);
    else if (RANGE_PATTERN.test(word)) observation.reference_range ??= word;
    else if (/^(?:N|正常)$/.test(word)) continue;
    else if (UNIT_PATTERN.test(word)) observation.unit ??= word;
    else return "invalid";
  }
  return observation;
}

/**
 * Parses a `row` that has no column headers. The result is its only plain number. A comparison or a qualitative value
 * may also be the reference range, so it must directly follow the name and have no alternative.
 */
export function parseObservationRow(row: string[]): ParsedResult {
  const time = row.map((cell) => FULL_DATE_PATTERN.exec(cell)?.[0]).find(Boolean);
  const undatedCells = row
    .map((cell) => cell.replace(FULL_DATE_PATTERN, "").trim())
    .filter((cell, index) => cell || !row[index]);
  const cells = row.length === 1 ? (undatedCells[0] ?? "").split(/[:：]\s*|\s+/) : undatedCells;
  const nameIndex = cells.findIndex((cell) => /\p{L}/u.test(cell));
  if (nameIndex < 0) return undefined;
  const name = cells[nameIndex]!;
  const valueCells = cells.slice(nameIndex + 1).map((cell) => cell.replace(/^[(（[](.*)[)）\]]$/, "$1"));
  const results = valueCells.filter(
    (cell) => !UNIT_PATTERN.test(cell) && typeof parseResult(cell, { name }) === "object",
  );
  if (!results.length) return undefined;
  const numbers = results.filter((cell) => /^-?\d/.test(cell));
  const result = getOnlyValue(numbers.length ? numbers : results);
  if (!result) return "invalid";
  const resultIndex = valueCells.indexOf(result);
  if (!numbers.length && (resultIndex > 0 || (valueCells[1] === "" && results.length === 1))) return undefined;
  const units = valueCells.filter((cell) => UNIT_PATTERN.test(cell) && !parseFlag(cell) && cell !== "N");
  const observation = parseResult(result, {
    name: name.replace(/[:：]$/, ""),
    time,
    reference_range: valueCells.find((cell) => cell !== result && (RANGE_PATTERN.test(cell) || results.includes(cell))),
    flag: valueCells.map(parseFlag).find(Boolean),
  }) as Observation;
  // A word without a unit's symbols may be the test's abbreviation, unless it directly follows the result.
  observation.unit ??=
    units.find((unit) => /\/|^[%℃]$|mmHg/.test(unit)) ?? units.find((unit) => unit === valueCells[resultIndex + 1]);
  return observation;
}
