/** Reads elements that have no recognized label or column header, checking each value against its field's type. */

import { isListField, PROFILE_FIELDS, type ProfileField } from "../settings/site-profile";
import { classifyGrid } from "./grid-reader";
import { pairLabels, splitLabels } from "./labeled-values";
import { parseObservationRow } from "./observations";
import type { PageModel } from "./page-model";
import { findName, isBannerDetail, parseItems, parseScalar, parseSex, splitTokens } from "./parse";
import { createReading, createResultReading, MAX_ROW_COUNT, mergeReadings, type Reading } from "./reading";
import { collectRuns, getText, joinRuns, splitListItems } from "./text-runs";
import { DEPARTMENT_PATTERN, isLabelOf, normalizeLabel, PLACEHOLDER_PATTERN, STATUS_BADGE_PATTERN } from "./vocabulary";

/** Returns the list items or table rows of `container`, or else its children. */
export function findRows(container: Element): Element[] {
  const rows = [...container.querySelectorAll("li, tr")];
  while (container.children.length === 1 && container.children[0]!.matches("div")) container = container.children[0]!;
  const blocks = [...container.children].filter((child) => child.matches("div, p, article, section"));
  return (rows.length ? rows : blocks.length ? blocks : [container]).filter((row) => row.checkVisibility());
}

export function readRows(rows: Element[], defaultTime?: string): Reading {
  const results = rows.slice(0, MAX_ROW_COUNT).map((row) => {
    const hasOwnText = [...row.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.textContent?.trim());
    const cells =
      row.children.length > 1 && !hasOwnText ? [...row.children].filter((cell) => cell.checkVisibility()) : [row];
    const result = parseObservationRow(cells.map(getText));
    return typeof result === "object" ? { ...result, time: result.time ?? defaultTime } : result;
  });
  const reading = createResultReading(results, rows);
  return rows.length > MAX_ROW_COUNT ? { ...reading, problem: "truncated" } : reading;
}

/** Reads each of `elements` as one result or one note, unless `labeledReading` or a recognized grid covers it. */
export function readUnlabeledRows(
  field: ProfileField,
  page: PageModel,
  elements: Element[],
  labeledReading: Reading,
): Reading {
  const overlapsGrid = createGridOverlapTest(page);
  const rows = elements.filter(
    (element) =>
      (field === "notes" || !overlapsGrid(element)) && !labeledReading.nodes.some((node) => element.contains(node)),
  );
  if (field === "notes") return createReading(rows.slice(0, MAX_ROW_COUNT).map(getText).filter(Boolean), rows);
  const isList = (element: Element) => element.matches("table, tbody, ul, ol");
  return mergeReadings([
    readRows(rows.filter((row) => !isList(row))),
    ...rows.filter(isList).map((list) => readRows(findRows(list), page.findLabeledTime(list))),
  ]);
}

/** Returns a predicate for whether an element is or contains a row of a recognized grid, which is read by header. */
function createGridOverlapTest({ grids }: PageModel): (element: Element) => boolean {
  const overlappingElements = new Set<Element>();
  for (const row of grids.filter(classifyGrid).flatMap((grid) => [...grid.headerRows, ...grid.rows]))
    for (
      let element: Element | null = row.element;
      element && !overlappingElements.has(element);
      element = element.parentElement
    )
      overlappingElements.add(element);
  return (element) => overlappingElements.has(element);
}

/**
 * Reads the child of `parent` at the position in the selector. A status badge shifts the children after it, so the
 * position is counted both with and without badges, and the value must be unambiguous.
 */
export function readPosition(
  field: ProfileField,
  page: PageModel,
  parent: Element,
  [, , position, positionFromEnd]: string[],
): Reading {
  const children = [...parent.children];
  const expectedCount = Number(position) + Number(positionFromEnd) - 1;
  const candidates = [children, children.filter((child) => !STATUS_BADGE_PATTERN.test(child.textContent.trim()))]
    .filter(({ length }) => !positionFromEnd || length === expectedCount)
    .flatMap((siblings) => siblings[Number(position) - 1] ?? []);
  const readings = [...new Set(candidates)].map((element) => readElements(field, page, [element], true));
  const validReadings = readings.filter(({ values }) => values.length);
  if (validReadings.length > 1) return createReading([], [parent], true);
  return validReadings[0] ?? readings[0] ?? mergeReadings([]);
}

/** Reads the text of `elements` as the value. If `isPositional`, an element under another field's label is invalid. */
export function readElements(
  field: ProfileField,
  page: PageModel,
  elements: Element[],
  isPositional: boolean,
): Reading {
  const overlapsGrid = createGridOverlapTest(page);
  const readElement = (element: Element): Reading => {
    const runs = splitLabels(collectRuns(element));
    const [firstEntry, secondEntry] = pairLabels(runs);
    const hasOneLabel = firstEntry !== undefined && firstEntry.labelRun === runs[0] && !secondEntry;
    const valueRuns = hasOneLabel ? runs.slice(1) : runs;
    const text = joinRuns(valueRuns);
    if (PLACEHOLDER_PATTERN.test(text))
      return createReading([], field === "conditions" || field === "medications" ? [element] : []);
    const label = hasOneLabel
      ? firstEntry.label
      : page.labeledValues.find((entry) => entry.runs[0] && element.contains(entry.runs[0].node))?.label;
    if (isPositional && label && isForeignLabel(label, field)) return createReading([], [element], true);

    const spacedText = valueRuns.map((run) => run.text).join(" ");
    const tokens = splitTokens(spacedText);
    const hasForeignLabel = valueRuns.some((run) => run.labelStyle && isForeignLabel(normalizeLabel(run.text), field));
    const isBanner = hasForeignLabel || (tokens.length > 1 && Boolean(parseSex(spacedText) ?? /\d岁/.test(spacedText)));
    const values = isBanner
      ? findByType(field, page.getUnlabeledText([element]) || spacedText)
      : isListField(field)
        ? parseItems(field, splitListItems(valueRuns))
        : [parseScalar(field, text) ?? []].flat();
    if (isBanner && !values.length) return mergeReadings([]);
    const isInvalid = !values.length && (!isListField(field) || field === "allergies" || tokens.every(isBannerDetail));
    return createReading(values, [runs[0]!.node], isInvalid);
  };
  const readings = elements
    .filter((element) => !overlapsGrid(element))
    .slice(0, MAX_ROW_COUNT)
    .map(readElement);
  return mergeReadings(isListField(field) || field === "id" ? readings : readings.slice(0, 1));
}

function isForeignLabel(label: string, field: ProfileField): boolean {
  const isStaffField = field === "writer" || field === "department";
  return (
    PROFILE_FIELDS.some((otherField) => otherField !== field && isLabelOf(label, otherField)) ||
    (!isStaffField && isLabelOf(label, "other"))
  );
}

/** Returns the values of `field` that are recognizable without a label in the banner `text`. */
export function findByType(field: ProfileField, text: string): string[] {
  const tokens = splitTokens(text);
  if (field === "name") return [findName(text) ?? []].flat();
  if (field === "sex" || field === "age") return [parseScalar(field, text) ?? []].flat();
  if (field === "department") return tokens.filter((token) => DEPARTMENT_PATTERN.test(token));
  if (field === "allergies")
    return tokens.filter((token) => /.过敏史?$/.test(token) && !/^有?(?:药物)?过敏/.test(token));
  return field === "id" ? tokens.filter((token) => /^[A-Za-z]{0,4}\d{5,}$|^[A-Za-z]{1,4}\d{3,}$/.test(token)) : [];
}
