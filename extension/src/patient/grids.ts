/** Finds the data tables of a document, including those that component libraries build from several elements. */

import { isVisible } from "../dom/traversal";
import { NAVIGATION_SELECTOR } from "./labeled-values";
import { DATE_PATTERN } from "./observations";
import { getCommonAncestor, getText } from "./text-runs";
import { getColumnRole, isKnownLabel, isLabelOf, normalizeLabel, type ColumnRole } from "./vocabulary";

const MAX_COLUMN_COUNT = 100;
/** The maximum number of levels from a grid's header table up to the element that also contains its body table. */
const MAX_WRAPPER_DEPTH = 5;
export const SUBJECT_ROLES: (ColumnRole | undefined)[] = ["name", "drug", "order", "diagnosis", "allergen"];

export interface Cell {
  element: Element;
  text: string;
}

export interface GridRow {
  element: Element;
  /** One entry per column. A spanning cell is repeated. */
  cells: Cell[];
  /** The text of the closest full-width row above, such as a report's name and date. */
  groupTitle?: string;
}

export interface Column {
  /** The texts of the column's header cells, top to bottom, joined by spaces. */
  header: string;
  role?: ColumnRole;
  /** The date in `header`, if the column holds one day's results. */
  date?: string;
}

export interface Grid {
  /** The closest element that contains the header and the rows. */
  element: Element;
  headerRows: GridRow[];
  columns: Column[];
  rows: GridRow[];
}

export function findGrids(ownerDocument: Document): Grid[] {
  const grids: Grid[] = [];
  for (const table of [...ownerDocument.querySelectorAll("table")].filter(isVisible)) {
    const rows = expandRows(table);
    const tableGrids = splitAtHeaders(table, rows);
    const previousGrid = grids.at(-1);
    if (tableGrids.length) grids.push(...tableGrids);
    else if (previousGrid && isBodyTableOf(previousGrid, table, rows)) {
      previousGrid.rows = assignGroupTitles(rows);
      previousGrid.element = getCommonAncestor(previousGrid.element, table);
    }
  }
  return [...mergeFrozenColumns(grids), ...findElementGrids(ownerDocument)];
}

function createCell(element: Element): Cell {
  return { element, text: getText(element).replace(/\s+/g, " ") };
}

/** Returns the displayed rows of `table` with spans expanded. A row that holds a nested layout has no cells. */
function expandRows(table: HTMLTableElement): GridRow[] {
  const rows: GridRow[] = [...table.rows].map((element) => ({ element, cells: [] }));
  for (const [rowIndex, row] of rows.entries()) {
    if (row.element.querySelector("table, textarea, iframe, [contenteditable]")) row.cells = [];
    else {
      let columnIndex = 0;
      for (const element of (row.element as HTMLTableRowElement).cells) {
        if (!element.checkVisibility()) continue;
        while (row.cells[columnIndex]) columnIndex++;
        const cell = createCell(element);
        const endIndex = Math.min(columnIndex + element.colSpan, MAX_COLUMN_COUNT);
        for (const spannedRow of rows.slice(rowIndex, rowIndex + (element.rowSpan || 1)))
          for (let index = columnIndex; index < endIndex; index++) spannedRow.cells[index] = cell;
      }
    }
    row.cells = Array.from(row.cells, (cell?: Cell) => cell ?? { element: row.element, text: "" });
  }
  return rows.filter(({ element }) => element.checkVisibility() && element.ariaHidden !== "true");
}

function isTitleRow({ cells }: GridRow): boolean {
  return cells.length > 1 && new Set(cells).size === 1;
}

function isHeaderText(text: string): boolean {
  return Boolean(getColumnRole(text)) || isKnownLabel(text);
}

function isHeaderRow(row: GridRow): boolean {
  const texts = [...new Set(row.cells)].map(({ text }) => text);
  const filledTexts = texts.filter(Boolean);
  if (!filledTexts.length || isTitleRow(row) || texts.some((text) => /：|\D:/.test(text))) return false;
  if (row.element.closest("thead, [class*=header-row]")) return true;
  if (texts.length > 1 && row.cells.every(({ element }) => element.matches("th"))) return true;
  const dateCount = texts.filter((text) => DATE_PATTERN.exec(text)?.index === 0).length;
  const knownCount = texts.filter(isHeaderText).length;
  if (dateCount && dateCount + knownCount === filledTexts.length)
    return texts.some((text) => ["name", "time"].includes(getColumnRole(text) ?? "")) || (dateCount > 1 && !texts[0]);
  // In a row of labels and values, no two labels are adjacent.
  const hasAdjacentHeaders = texts.some(
    (text, index) => index && isHeaderText(text) && isHeaderText(texts[index - 1]!),
  );
  return hasAdjacentHeaders && !texts.some((text) => /^[<>]?[\d.]+$/.test(text));
}

function createColumns(headerRows: GridRow[]): Column[] {
  return headerRows[0]!.cells.map((_, index) => {
    const texts = [...new Set(headerRows.map(({ cells }) => cells[index]?.text ?? ""))].filter(Boolean);
    const header = texts.join(" ");
    const role = getColumnRole(texts[0] ?? "") === "stopTime" ? "stopTime" : getColumnRole(texts.at(-1) ?? "");
    return { header, role, date: DATE_PATTERN.exec(header)?.[0] };
  });
}

function assignGroupTitles(rows: GridRow[], groupTitle?: string): GridRow[] {
  return rows.flatMap((row) => {
    if (!isTitleRow(row)) return [{ ...row, groupTitle }];
    groupTitle = row.cells[0]!.text;
    return [];
  });
}

/** Returns one grid for each run of header rows. A layout table may hold several, between rows of labeled values. */
function splitAtHeaders(table: Element, rows: GridRow[]): Grid[] {
  const grids: Grid[] = [];
  let currentGrid: Grid | undefined;
  for (const row of assignGroupTitles(rows)) {
    if (isHeaderRow(row)) {
      if (!currentGrid || currentGrid.rows.length || currentGrid.headerRows[0]!.groupTitle !== row.groupTitle)
        grids.push((currentGrid = { element: table, headerRows: [], columns: [], rows: [] }));
      currentGrid.headerRows.push(row);
      currentGrid.columns = createColumns(currentGrid.headerRows);
    } else if (!row.cells.length || row.cells.some(startsWithLabel)) currentGrid = undefined;
    else currentGrid?.rows.push(row);
  }
  return grids;
}

function startsWithLabel({ text }: Cell): boolean {
  return isKnownLabel(/^([^:：]{2,8})[:：]/.exec(text)?.[1] ?? "");
}

function isNear(first: Element, second: Element): boolean {
  let ancestor: Element | null = first;
  for (let depth = 0; depth < MAX_WRAPPER_DEPTH && !ancestor?.contains(second); depth++)
    ancestor = ancestor?.parentElement ?? null;
  return Boolean(ancestor?.contains(second));
}

/** Returns whether `table` is the scrolling body of `grid`, whose header may have an extra cell above the scrollbar. */
function isBodyTableOf(grid: Grid, table: Element, rows: GridRow[]): boolean {
  const columnCount = rows[0]?.cells.length ?? 0;
  return (
    !grid.rows.length &&
    grid.element.matches("table") &&
    columnCount > 0 &&
    columnCount <= grid.columns.length &&
    grid.columns.slice(columnCount).every(({ header }) => !header) &&
    isNear(grid.element, table)
  );
}

/** Merges each grid with the preceding one if they display different columns of the same rows. */
function mergeFrozenColumns(grids: Grid[]): Grid[] {
  const mergedGrids: Grid[] = [];
  for (const grid of grids) {
    const target = mergedGrids.at(-1);
    if (!target || !haveSameRows(target, grid)) {
      mergedGrids.push(grid);
      continue;
    }
    const columnCount = target.columns.length;
    const isNewColumn = grid.columns.map(({ header }) => !target.columns.some((column) => column.header === header));
    target.columns.push(...grid.columns.filter((_, index) => isNewColumn[index]));
    for (const [rowIndex, row] of target.rows.entries())
      row.cells = [
        ...Array.from({ length: columnCount }, (_, index) => row.cells[index] ?? { element: row.element, text: "" }),
        ...grid.rows[rowIndex]!.cells.filter((_, index) => isNewColumn[index]),
      ];
    target.element = getCommonAncestor(target.element, grid.element);
  }
  return mergedGrids;
}

function haveSameRows(first: Grid, second: Grid): boolean {
  const grids = [first, second];
  if (first.rows.length !== second.rows.length || grids.some(({ element }) => element.matches("table"))) return false;
  const [firstTop, secondTop] = grids.map(({ headerRows }) => headerRows[0]!.element.getBoundingClientRect().top);
  const subjectCount = grids.filter(({ columns }) => columns.some(({ role }) => SUBJECT_ROLES.includes(role))).length;
  // layui repeats the frozen columns in a second grid inside the first.
  const isComplementary = subjectCount < 2 || first.element.contains(second.element);
  return isComplementary && Math.abs(firstTop! - secondTop!) < 3 && isNear(first.element, second.element);
}

/** Finds grids without table markup: an element whose children are headers, followed by rows with as many children. */
function findElementGrids(ownerDocument: Document): Grid[] {
  const headerElements = new Set<Element>();
  const walker = ownerDocument.createTreeWalker(ownerDocument, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const text = node.textContent!.trim();
    if (!text || text.length > 8 || ![...SUBJECT_ROLES, "time"].includes(getColumnRole(text))) continue;
    let cell = node.parentElement!;
    while (cell.parentElement?.textContent.trim() === text) cell = cell.parentElement;
    if (cell.parentElement && !cell.matches("td, th") && !cell.closest(NAVIGATION_SELECTOR) && isVisible(cell))
      headerElements.add(cell.parentElement);
  }
  const createRow = (element: Element) => ({ element, cells: [...element.children].filter(isVisible).map(createCell) });
  return [...headerElements].flatMap((headerElement) => {
    if (headerElement.children.length > MAX_COLUMN_COUNT || headerElement.textContent.trim().length > 1000) return [];
    const headerRow = createRow(headerElement);
    const columns = createColumns([headerRow]);
    const hasDetailColumn = columns.some(
      ({ role, date, header }) =>
        date || (role && !SUBJECT_ROLES.includes(role)) || isLabelOf(normalizeLabel(header), "vital"),
    );
    if (!hasDetailColumn || !isHeaderRow(headerRow)) return [];
    const rowElements = findRowElements(headerElement).filter(isVisible);
    const element = getCommonAncestor(headerElement.parentElement ?? headerElement, ...rowElements.slice(-1));
    return [{ element, headerRows: [headerRow], columns, rows: rowElements.map(createRow) }];
  });
}

function findRowElements(headerElement: Element): Element[] {
  const isRow = (element: Element) =>
    element.children.length === headerElement.children.length &&
    // A body that happens to have one row per column is not a row.
    ![...element.children].every((child) => child.children.length === headerElement.children.length);
  const findRows = (element: Element): Element[] =>
    isRow(element) ? [element] : [...element.children].flatMap(findRows);
  let wrapper = headerElement;
  while (!wrapper.nextElementSibling && wrapper.parentElement?.children.length === 1) wrapper = wrapper.parentElement;
  const firstSibling = wrapper.nextElementSibling;
  if (!firstSibling || !isRow(firstSibling)) return firstSibling ? findRows(firstSibling) : [];
  const rows = [];
  for (let row: Element | null = firstSibling; row && isRow(row); row = row.nextElementSibling) rows.push(row);
  return rows;
}
