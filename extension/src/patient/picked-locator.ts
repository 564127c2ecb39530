/** Converts the element that the user picked to a locator. */

import { isListField, type Locator, type ProfileField } from "../settings/site-profile";
import { isKindOf } from "./field-reader";
import { getFrameKey } from "./frames";
import { classifyGrid, getSubjectColumn } from "./grid-reader";
import type { Column, Grid } from "./grids";
import { PageModel } from "./page-model";
import { isBannerDetail, parseSex } from "./parse";
import { createLabeledLocator } from "./profile-proposal";
import { buildSiblingsSelector, buildUniqueSelector } from "./selector-builder";
import { areAlike, getText } from "./text-runs";
import { isKnownLabel, normalizeLabel } from "./vocabulary";

/** Returns a locator for the column, the labeled value, the list of tags or the single element at `target`. */
export function createPickedLocator(field: ProfileField, target: Element): Locator {
  const page = new PageModel(target.ownerDocument);
  const frame = getFrameKey(target.ownerDocument);
  for (const grid of isListField(field) ? page.grids : []) {
    const row = [...grid.headerRows, ...grid.rows].find(({ cells }) =>
      cells.some(({ element }) => element.contains(target)),
    );
    const column = row && grid.columns[row.cells.findIndex(({ element }) => element.contains(target))];
    if (column)
      return {
        field,
        selector: buildUniqueSelector(grid.element),
        frame,
        label: normalizeLabel(chooseColumn(field, grid, column).header),
      };
  }
  const entries = page.labeledValues.filter(({ labelRun, runs }) =>
    [labelRun, ...runs].some(({ node }) => target.contains(node)),
  );
  const entry =
    entries.find(({ label }) => isKindOf(label, field)) ??
    (entries.length === 1 && field !== "observations" && field !== "notes" && !isKnownLabel(entries[0]!.label)
      ? entries[0]
      : undefined);
  if (entry) return createLabeledLocator(field, entry);
  const listItem = isListField(field) ? findListItem(field, target) : undefined;
  return { field, selector: listItem ? buildSiblingsSelector(listItem) : buildUniqueSelector(target), frame };
}

/** Returns `pickedColumn` if it overrides what the headers say, and otherwise the column that identifies the grid. */
function chooseColumn(field: ProfileField, grid: Grid, pickedColumn: Column): Column {
  if (classifyGrid(grid) !== field) return pickedColumn;
  const { role, date } = pickedColumn;
  const hasNames = grid.columns.some((column) => column.role === "name");
  const isOverride = field === "observations" ? hasNames && !date && (!role || role === "result") : !role;
  return isOverride ? pickedColumn : getSubjectColumn(grid);
}

/** Returns the row or the tag at `target`, unless its siblings are the other parts of a banner. */
function findListItem(field: ProfileField, target: Element): Element | undefined {
  const getAlikeSiblings = (element: Element) =>
    [...(element.parentElement?.children ?? [])].filter((sibling) => areAlike(sibling, element));
  const row = target.closest("tr, li") ?? undefined;
  const parent = target.parentElement;
  // A component library wraps a tag's text in another element.
  const tag = [target, ...(parent?.textContent === target.textContent ? [parent] : [])].find(
    (element) =>
      !element.matches("td, body > :not([class])") &&
      !element.id &&
      (getAlikeSiblings(element).length > 1 || /(?:tag|chip|badge|item)$/i.test(element.classList[0] ?? "")),
  );
  if (field === "observations" || field === "notes") return row ?? tag;
  const item = tag?.className ? tag : (row ?? tag);
  const isBannerPart = (sibling: Element) => {
    const text = getText(sibling);
    return Boolean(parseSex(text) ?? /\d岁|[:：]/.test(text)) || (!sibling.className && isBannerDetail(text));
  };
  return item && !getAlikeSiblings(item).some(isBannerPart) ? item : undefined;
}
