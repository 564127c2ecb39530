/** Reads one locator of a site profile from one document. */

import { queryVisibleElements } from "../dom/visibility";
import { isListField, type Locator, type ProfileField } from "../settings/site-profile";
import { classifyGrid, getSubjectColumn, readListRow, readResultRow } from "./grid-reader";
import type { Column, Grid, GridRow } from "./grids";
import type { LabeledValue } from "./labeled-values";
import { FULL_DATE_PATTERN, parseObservationRow, parseResult, splitNameAndUnit } from "./observations";
import type { PageModel } from "./page-model";
import { isDrugOrder, parseItems, parseScalar } from "./parse";
import { createReading, createResultReading, MAX_ROW_COUNT, mergeReadings, type Reading } from "./reading";
import { getCommonAncestor, getText, joinRuns, splitListItems } from "./text-runs";
import { findByType, findRows, readElements, readPosition, readRows, readUnlabeledRows } from "./unlabeled-reader";
import { getLabelRank, isLabelOf, normalizeLabel, PLACEHOLDER_PATTERN } from "./vocabulary";

const MIN_NOTE_LENGTH = 15;
/** Captures the selector of the siblings, the position, and the position from the end. */
export const POSITIONAL_SELECTOR_PATTERN = /^([^,]*[^\s,>]):nth-child\((\d+)\)(?::nth-last-child\((\d+)\))?$/;

/** Returns a predicate for whether a node is inside one of `elements`. */
function createContainmentTest(elements: Element[]): (node: Node) => boolean {
  const roots = new Set<Node>(elements);
  return (node) => {
    for (let ancestor: Node | null = node; ancestor; ancestor = ancestor.parentNode)
      if (roots.has(ancestor)) return true;
    return false;
  };
}

/**
 * Reads `locator` from `page`. Labels and column headers take precedence over the selected elements' own text. `banner`
 * is the element around the patient id, where a field is looked up if its selector no longer matches.
 */
export function readLocator(locator: Locator, page: PageModel, banner?: Element): Reading {
  const { field, label, selector } = locator;
  const elements = queryVisibleElements(selector, [page.ownerDocument]);
  const reading = mergeReadings([readGrids(locator, page, elements), readLabeledValues(locator, page, elements)]);
  if (label !== undefined) return reading;
  if (field === "observations" || field === "notes")
    return mergeReadings([reading, readUnlabeledRows(field, page, elements, reading)]);
  if (reading.nodes.length) {
    // Only the first of several tags may have the label, and any second id must be noticed.
    const otherElements = elements.filter((element) => !reading.nodes.some((node) => element.contains(node)));
    const readsAllMatches = field === "id" || isListField(field);
    return mergeReadings([reading, readElements(field, page, readsAllMatches ? otherElements : [], false)]);
  }

  const position = POSITIONAL_SELECTOR_PATTERN.exec(selector);
  const parents = position
    ? queryVisibleElements(position[1], [page.ownerDocument]).map((sibling) => sibling.parentElement!)
    : [];
  const surroundings = position ? [...new Set(parents)] : !elements.length && banner ? [banner] : [];
  const relocatedReading = readLabeledValues(locator, page, surroundings);
  if (relocatedReading.nodes.length) return relocatedReading;
  const ownReading = position
    ? mergeReadings(surroundings.map((parent) => readPosition(field, page, parent, position)))
    : readElements(field, page, elements, false);
  if (ownReading.values.length) return ownReading;
  const typedValues = findByType(field, page.getUnlabeledText(surroundings));
  return typedValues.length ? createReading(typedValues, surroundings) : ownReading;
}

function readGrids({ field, label }: Locator, page: PageModel, elements: Element[]): Reading {
  if (!isListField(field)) return mergeReadings([]);
  const isSelected = createContainmentTest(elements);
  return mergeReadings(
    page.grids.flatMap((grid) => {
      const rows = grid.rows.filter(({ element }) => isSelected(element));
      if (!rows.length && !isSelected(grid.headerRows[0]!.element)) return [];
      const kind = classifyGrid(grid);
      const chosenColumn = label ? grid.columns.find(({ header }) => normalizeLabel(header) === label) : undefined;
      // An unrecognized grid is read only if the user selected it and chose a column.
      if (kind !== field && (kind || !chosenColumn || !elements.includes(grid.element))) return [];
      const reading = readGridRows(field, page, grid, rows.slice(0, MAX_ROW_COUNT), chosenColumn);
      return rows.length > MAX_ROW_COUNT ? { ...reading, problem: "truncated" as const } : reading;
    }),
  );
}

function readGridRows(
  field: ProfileField,
  page: PageModel,
  grid: Grid,
  rows: GridRow[],
  chosenColumn?: Column,
): Reading {
  const nodes = (rows.length ? rows : grid.headerRows).map(({ element }) => element);
  const subjectColumn = getSubjectColumn(grid);
  if (field !== "observations")
    return createReading(
      rows.map((row) => readListRow(field, grid, row, chosenColumn ?? subjectColumn)),
      nodes,
    );
  const [time, title] = [page.findLabeledTime(grid.element), page.getGridTitle(grid)];
  const resultColumn = chosenColumn === subjectColumn ? undefined : chosenColumn;
  return createResultReading(
    rows.flatMap((row) => readResultRow(grid, row, { title, time, resultColumn })),
    nodes,
  );
}

function readLabeledValues({ field, label }: Locator, page: PageModel, elements: Element[]): Reading {
  const isSelected = createContainmentTest(elements);
  // A page may display several kinds of id or department, which must not be mixed.
  const acceptsSynonyms = !label || (isListField(field) && isKindOf(label, field));
  let entries = page.labeledValues.filter(
    (entry) =>
      (entry.label === label || (acceptsSynonyms && isKindOf(entry.label, field))) &&
      [entry.labelRun, ...entry.runs].some(({ node }) => isSelected(node)),
  );
  if (isListField(field)) return mergeReadings(entries.map((entry) => readLabeledList(field, page, entry)));
  entries = entries.filter(({ runs }) => !PLACEHOLDER_PATTERN.test(joinRuns(runs)));
  // An editable input beside a displayed value is a search box.
  const displayedEntries = entries.filter(({ runs }) => !runs[0]!.element.matches("input:read-write, select:enabled"));
  if (displayedEntries.length) entries = displayedEntries;
  const bestRank = Math.min(...entries.map((entry) => getLabelRank(entry.label, field)));
  entries = entries.filter((entry) => getLabelRank(entry.label, field) === bestRank);
  const values = entries.map(({ runs }) => parseScalar(field, runs.map(({ text }) => text).join("\n")));
  return createReading(
    values,
    entries.map(({ runs }) => runs[0]!.node),
    values.includes(undefined),
  );
}

export function isKindOf(label: string, field: ProfileField): boolean {
  return isLabelOf(label, field) || (field === "observations" && isLabelOf(label, "vital"));
}

function readLabeledList(
  field: ProfileField,
  page: PageModel,
  { label, labelRun, runs, valueElement }: LabeledValue,
): Reading {
  const text = joinRuns(runs);
  const nodes = [runs[0]?.node ?? labelRun.node];
  if (field === "observations" && !isLabelOf(label, field)) {
    // A sentence that mentions a vital sign describes the past.
    if (labelRun.node.textContent?.includes("。") || !/^\d/.test(text)) return mergeReadings([]);
    const ownTime = FULL_DATE_PATTERN.exec(text)?.[0];
    const details = {
      ...splitNameAndUnit(labelRun.text),
      time: ownTime ?? page.findLabeledTime(getCommonAncestor(labelRun.element, ...nodes)),
    };
    const result = parseResult(text.replace(FULL_DATE_PATTERN, ""), details);
    // In a table without headers, the unit and the time follow the value in cells of their own.
    const cells = [...(labelRun.element.closest("tr")?.children ?? [])];
    const row = cells[0]?.contains(labelRun.node) ? parseObservationRow(cells.map(getText)) : undefined;
    if (typeof result === "object" && typeof row === "object" && row.value === result.value) {
      result.unit ??= row.unit;
      result.time = row.time ?? result.time;
    }
    return createResultReading([result], nodes);
  }
  if (field === "observations" || field === "notes") {
    if (!valueElement || page.grids.some((grid) => valueElement.contains(grid.element))) return mergeReadings([]);
    const rows = findRows(valueElement);
    if (field === "notes")
      return createReading(
        rows.map(getText).filter((note) => note.length >= MIN_NOTE_LENGTH),
        rows,
      );
    const isVitalRow = (row: Element) =>
      page.labeledValues.some((entry) => isLabelOf(entry.label, "vital") && row.contains(entry.labelRun.node));
    return readRows(
      rows.filter((row) => !isVitalRow(row)),
      page.findLabeledTime(valueElement),
    );
  }
  if (field === "allergies" && PLACEHOLDER_PATTERN.test(text)) return mergeReadings([]);
  let items = parseItems(field, splitListItems(runs));
  if (label.endsWith("医嘱") && !/药/.test(label)) items = items.filter(isDrugOrder);
  if (field === "medications") items = items.filter((item) => !/已?停[用止嘱]|已停|作废/.test(item));
  return createReading(items, nodes, field === "allergies" && !items.length);
}
