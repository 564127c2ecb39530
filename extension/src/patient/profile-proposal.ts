/** Proposes the locators of a site profile from the labels and column headers on the current page. */

import { isListField, PROFILE_FIELDS, type Locator, type ProfileField } from "../settings/site-profile";
import { isKindOf } from "./field-reader";
import { getFrameKey } from "./frames";
import { classifyGrid, getSubjectColumn } from "./grid-reader";
import type { LabeledValue } from "./labeled-values";
import type { PageModel } from "./page-model";
import { PageSnapshot } from "./page-reader";
import { getOnlyValue } from "./parse";
import { buildRegionSelector, buildUniqueSelector } from "./selector-builder";
import { getElement } from "./source-history";
import { getCommonAncestor, getText } from "./text-runs";
import { findRows, readRows } from "./unlabeled-reader";
import { getLabelRank, normalizeLabel, NOTE_TYPE_PATTERN } from "./vocabulary";

const UNLABELED_BANNER_FIELDS: ProfileField[] = ["name", "sex", "age", "department", "allergies"];

/** Returns a locator for each field that is recognizable on the page. There are none if the patient id is not. */
export function proposeLocators(knownIdLocator?: Locator): Locator[] {
  const snapshot = new PageSnapshot();
  const pages = snapshot.documents.map((ownerDocument) => snapshot.getModel(ownerDocument));
  const idLocator = knownIdLocator ?? proposeScalar("id", pages, snapshot);
  const idNode = idLocator && snapshot.read(idLocator).nodes[0];
  if (!idNode) return [];
  const banner = snapshot.getModel(idNode.ownerDocument!).findBanner(getElement(idNode));
  const locators = PROFILE_FIELDS.filter((field) => field !== "id").flatMap((field) => {
    const labeledLocators = isListField(field)
      ? pages.flatMap((page) => proposeLists(field, page, snapshot))
      : [proposeScalar(field, pages, snapshot, banner) ?? []].flat();
    if (labeledLocators.length) return labeledLocators;
    const blankEntry =
      field === "allergies" && pages.flatMap(({ labeledValues }) => labeledValues).find(isAllergyLabel);
    if (blankEntry) return [createLabeledLocator(field, blankEntry)];
    const candidates =
      field === "noteType"
        ? pages.flatMap(findNoteTitles)
        : banner && UNLABELED_BANNER_FIELDS.includes(field)
          ? [banner]
          : [];
    return candidates
      .map((element) => ({ field, selector: buildUniqueSelector(element), frame: getFrameKey(element.ownerDocument) }))
      .filter((locator) => candidates.length === 1 && snapshot.read(locator).values.length);
  });
  return deduplicateLocators([idLocator, ...locators]);
}

/** Returns whether `entry` labels the displayed allergies, which may be blank for this patient only. */
function isAllergyLabel({ label, labelRun, runs }: LabeledValue): boolean {
  const labelsNoteField = runs.some(({ element }) => element.matches("textarea, [contenteditable]"));
  return isKindOf(label, "allergies") && labelRun.labelStyle === "colon" && !labelsNoteField;
}

export function deduplicateLocators(locators: Locator[]): Locator[] {
  return [
    ...new Map(
      locators.map((locator) => [[locator.field, locator.frame, locator.selector, locator.label].join("\n"), locator]),
    ).values(),
  ];
}

export function createLabeledLocator(field: ProfileField, { label, labelRun, runs }: LabeledValue): Locator {
  // The label's element is outside the value, whose classes may depend on the patient.
  const region = getCommonAncestor(labelRun.element, ...runs.map(({ node }) => node));
  const isOwnElement = region === labelRun.element && region.parentElement && !region.id && !region.matches("body");
  return {
    field,
    selector: buildRegionSelector(isOwnElement ? region.parentElement : region),
    frame: getFrameKey(region.ownerDocument),
    label,
  };
}

/** Returns the locator for the preferred label of `field`, unless its occurrences have different values. */
function proposeScalar(
  field: ProfileField,
  pages: PageModel[],
  snapshot: PageSnapshot,
  banner?: Element,
): Locator | undefined {
  const getCost = ({ label, labelRun, runs }: LabeledValue) =>
    (runs[0]!.element.matches("input:read-write, select:enabled") ? 1000 : 0) +
    (banner?.contains(labelRun.node) ? 0 : 100) +
    getLabelRank(label, field);
  const candidates = pages
    .flatMap(({ labeledValues }) => labeledValues.filter(({ label, runs }) => runs[0]?.text && isKindOf(label, field)))
    .sort((first, second) => getCost(first) - getCost(second))
    .slice(0, 20)
    .map((entry) => ({ cost: getCost(entry), locator: createLabeledLocator(field, entry) }))
    .map((candidate) => ({ ...candidate, values: snapshot.read(candidate.locator).values }))
    .filter(({ values }) => values.length);
  const bestValues = candidates.filter(({ cost }) => cost === candidates[0]!.cost).flatMap(({ values }) => values);
  return getOnlyValue(bestValues) ? candidates[0]!.locator : undefined;
}

function proposeLists(field: ProfileField, page: PageModel, snapshot: PageSnapshot): Locator[] {
  const frame = getFrameKey(page.ownerDocument);
  const gridLocators: Locator[] = page.grids
    .filter((grid) => classifyGrid(grid) === field)
    .map((grid) => ({
      field,
      selector: buildRegionSelector(grid.element),
      frame,
      label: normalizeLabel(getSubjectColumn(grid).header),
    }));
  const labeledLocators = page.labeledValues
    .filter(({ label }) => isKindOf(label, field))
    .map((entry) => createLabeledLocator(field, entry));
  const listLocators = (field === "observations" ? findResultLists(page) : []).map((list) => ({
    field,
    selector: buildUniqueSelector(list),
    frame,
  }));
  const readNodes = new Set<Node>();
  // Keep a locator only if it reads something that the earlier ones do not. A grid may be empty for this patient.
  return deduplicateLocators([...gridLocators, ...labeledLocators, ...listLocators]).filter((locator) => {
    const { nodes, values } = snapshot.read(locator);
    if (nodes.every((node) => readNodes.has(node)) || !(values.length || gridLocators.includes(locator))) return false;
    for (const node of nodes) readNodes.add(node);
    return true;
  });
}

/** Returns the lists that need no heading, because most of their items have a result and a reference range. */
function findResultLists({ ownerDocument }: PageModel): Element[] {
  return [...ownerDocument.querySelectorAll("ul, ol")].filter((list) => {
    if (!/\d[-~～]\d/.test(list.textContent) || list.closest("[contenteditable]")) return false;
    const { values, nodes } = readRows(findRows(list));
    return (
      values.filter((value) => typeof value === "object" && value.reference_range && value.unit).length * 2 >
      nodes.length
    );
  });
}

function findNoteTitles({ runs }: PageModel): Element[] {
  return runs
    .map(({ element }) => element)
    .filter(
      (element) =>
        element.matches("h1, h2, h3, [class*=title]") && NOTE_TYPE_PATTERN.test(normalizeLabel(getText(element))),
    );
}
