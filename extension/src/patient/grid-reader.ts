/** Reads a grid's rows according to its column headers. */

import type { ProfileField } from "../settings/site-profile";
import { SUBJECT_ROLES, type Column, type Grid, type GridRow } from "./grids";
import {
  DATE_PATTERN,
  FULL_DATE_PATTERN,
  parseFlag,
  parseResult,
  splitNameAndUnit,
  type ParsedResult,
} from "./observations";
import { isDrugOrder } from "./parse";
import { getLabelRank, isLabelOf, normalizeLabel, PLACEHOLDER_PATTERN, type ColumnRole } from "./vocabulary";

const INACTIVE_STATUS_PATTERN =
  /(?<![未不])停|作废|撤销|取消|删除|排除|失效|无效|解除|退回|驳回|stopped|cancel|discontinued/i;
const ACTIVE_STATUS_PATTERN = /执行中|在用|有效|正在|使用中|active/i;
const NON_BLOOD_SPECIMEN_PATTERN = /尿(?=液|常规|沉渣|$)|粪|大便|脑脊液|[胸腹]水|[胸腹]腔积液|引流液|痰/;
const NON_RESULT_NAME_PATTERN = /^(?:日期|时间|合计|备注)$|[天日]数$|签名$/;

function hasRole({ columns }: Grid, ...roles: ColumnRole[]): boolean {
  return columns.some(({ role }) => role && roles.includes(role));
}

/** Returns the field that `grid` lists, or `patients` if it has columns that identify a patient. */
export function classifyGrid(grid: Grid): ProfileField | "patients" | undefined {
  if (hasRole(grid, "patient")) return "patients";
  if (hasRole(grid, "allergen")) return "allergies";
  if (hasRole(grid, "drug") && grid.columns.some(({ header }) => /过敏|反应|皮试结果/.test(header))) return "allergies";
  if (hasRole(grid, "order") || (hasRole(grid, "drug", "name") && hasRole(grid, "dose", "route", "frequency")))
    return "medications";
  // A drug column without a dosage is a bill or an antibiotic susceptibility report.
  if (hasRole(grid, "drug")) return undefined;
  if (hasRole(grid, "name") && hasRole(grid, "result")) return "observations";
  if (hasRole(grid, "diagnosis")) return "conditions";
  return grid.columns.some(isDayColumn) || getMeasurementColumns(grid).length ? "observations" : undefined;
}

/** Returns the column that names each row's subject, or else the first column. */
export function getSubjectColumn({ columns }: Grid): Column {
  const subjectColumns = columns.filter(({ role }) => SUBJECT_ROLES.includes(role));
  return subjectColumns.find(({ role }) => role !== "name") ?? subjectColumns[0] ?? columns[0]!;
}

function isDayColumn({ date, role }: Column): boolean {
  return Boolean(date) && (!role || role === "result");
}

/** Returns the result columns of a grid that has one row per time and one column per measurement. */
function getMeasurementColumns(grid: Grid): Column[] {
  if (!hasRole(grid, "time") || hasRole(grid, "name", "result")) return [];
  const columns = grid.columns.filter(({ role, header }) => !role && header);
  const isMeasurement = ({ header }: Column) =>
    isLabelOf(normalizeLabel(header), "vital") || splitNameAndUnit(header).unit;
  return columns.some(isMeasurement) ? columns : [];
}

/** Looks up the cells of `row` in `columns`, which are some of the columns of `grid`. */
class RowCells {
  constructor(
    private readonly grid: Grid,
    private readonly row: GridRow,
    readonly columns = grid.columns,
  ) {}

  getText(column: Column | undefined): string {
    const text = this.row.cells[this.grid.columns.indexOf(column!)]?.text ?? "";
    return PLACEHOLDER_PATTERN.test(text) ? "" : text;
  }

  /** Returns the first non-empty cell with `role`, among the columns that have no date or have `date`. */
  getByRole(role: ColumnRole, date?: string): string | undefined {
    const columns = this.columns.filter((column) => column.role === role && (!column.date || column.date === date));
    return columns.map((column) => this.getText(column)).find(Boolean);
  }

  /** Returns the sampling time in preference to the reporting time. A date column and a time column are joined. */
  getTime(): string | undefined {
    const getRank = ({ header }: Column) => getLabelRank(normalizeLabel(header), "time") + 1 || Number.MAX_SAFE_INTEGER;
    const texts = this.grid.columns
      .filter(({ role }) => role === "time")
      .sort((first, second) => getRank(first) - getRank(second))
      .map((column) => this.getText(column));
    const date = texts.find((text) => DATE_PATTERN.test(text) || /^\d{8}/.test(text));
    const timeOfDay = texts.find((text) => /^\d{1,2}:\d\d/.test(text));
    return date && timeOfDay && !date.includes(":") ? `${date} ${timeOfDay}` : date;
  }

  isInactive(): boolean {
    return this.grid.columns.some(
      (column) => column.role === "status" && INACTIVE_STATUS_PATTERN.test(this.getText(column)),
    );
  }
}

/** Returns the item that `row` adds to the list `field`, named by `subjectColumn`, unless it is inactive. */
export function readListRow(field: ProfileField, grid: Grid, row: GridRow, subjectColumn: Column): string | undefined {
  const cells = new RowCells(grid, row);
  const subject = cells.getText(subjectColumn);
  if (!subject || cells.isInactive()) return undefined;
  const status = cells.getByRole("status") ?? "";
  if (field === "allergies") return /阴性|^[(（]-[)）]$/.test(cells.getByRole("result") ?? "") ? undefined : subject;
  if (field === "conditions") {
    if (/鉴别/.test(cells.getByRole("category") ?? "")) return undefined;
    return /疑|待/.test(status) && !/[?？]$/.test(subject) ? `${subject}？` : subject;
  }
  if (field !== "medications") return subject;
  if (cells.getByRole("stopTime") && !ACTIVE_STATUS_PATTERN.test(status)) return undefined;
  const dose = cells.getByRole("dose")?.replace(/(?<=\d)$/, () => cells.getByRole("unit") ?? "");
  const order = [subject, dose, cells.getByRole("route"), cells.getByRole("frequency")].filter(Boolean).join(" ");
  return subjectColumn.role === "drug" || /药/.test(cells.getByRole("category") ?? "") || isDrugOrder(order)
    ? order
    : undefined;
}

interface ResultOptions {
  /** The text that introduces the grid, which may name the specimen and the date. */
  title: string;
  /** The time of a row that has none of its own. */
  time?: string;
  /** Overrides the detection of the result columns. */
  resultColumn?: Column;
}

export function readResultRow(grid: Grid, row: GridRow, { title, time, resultColumn }: ResultOptions): ParsedResult[] {
  const rowCells = new RowCells(grid, row);
  if (rowCells.isInactive()) return [];
  const findDate = (text = "") => FULL_DATE_PATTERN.exec(text)?.[0];
  const rowTime =
    rowCells.getTime() ?? findDate(row.groupTitle) ?? (time && title.includes(time) ? time : (findDate(title) ?? time));
  const measurementColumns = resultColumn ? [] : getMeasurementColumns(grid);
  if (measurementColumns.length)
    return measurementColumns.map((column) => {
      const result = parseResult(rowCells.getText(column), { ...splitNameAndUnit(column.header), time: rowTime });
      // The other columns of an observation chart hold text, such as the level of consciousness.
      return result === "invalid" && !isLabelOf(normalizeLabel(column.header), "vital") ? undefined : result;
    });

  return splitReportBlocks(grid).flatMap((columns) => {
    const cells = new RowCells(grid, row, columns);
    const nameColumn = findNameColumn(columns) ?? columns.find((column) => /\p{L}/u.test(cells.getText(column)));
    const { name, unit } = splitNameAndUnit(cells.getText(nameColumn));
    if (!name || NON_RESULT_NAME_PATTERN.test(name)) return [];
    // 白细胞 in a urinalysis is not the blood count.
    const specimen = NON_BLOOD_SPECIMEN_PATTERN.exec(cells.getByRole("specimen") ?? row.groupTitle ?? title)?.[0] ?? "";
    const limits = [cells.getByRole("lowerLimit"), cells.getByRole("upperLimit")];
    // Columns with the same date are in chronological order, and the server keeps the order of equal times.
    const dayColumns = columns.filter(isDayColumn).reverse();
    const currentColumn = columns.find((column) => column.role === "result" && !column.date && cells.getText(column));
    const resultColumns = resultColumn ? [resultColumn] : [...(currentColumn ? [currentColumn] : []), ...dayColumns];
    return resultColumns.map((column) => {
      const { date } = column;
      // A column of arrows often has no header.
      const nextColumn = columns[columns.indexOf(column) + 1];
      const flagText =
        date && !columns.some((other) => other.role === "flag" && other.date) ? "" : cells.getByRole("flag", date);
      return parseResult(cells.getText(column), {
        name: name.includes(specimen) ? name : specimen + name,
        unit: cells.getByRole("unit", date) ?? unit,
        time: date ?? rowTime,
        reference_range: cells.getByRole("range", date) ?? (limits.every(Boolean) ? limits.join("-") : undefined),
        flag: parseFlag(flagText ?? cells.getByRole("status") ?? (nextColumn?.header ? "" : cells.getText(nextColumn))),
      });
    });
  });
}

/** Returns the last name column before the results. An earlier one, such as 检验项目 before 项目名称, names the panel. */
function findNameColumn(columns: Column[]): Column | undefined {
  return columns.filter(({ role }) => role === "name").at(-1);
}

/** Splits the columns of a printed report, which repeats them side by side, into one block per repetition. */
function splitReportBlocks({ columns }: Grid): Column[][] {
  const nameIndexes = columns.flatMap(({ role }, index) => (role === "name" ? [index] : []));
  const [firstIndex = 0, secondIndex] = nameIndexes;
  if (!secondIndex || columns[firstIndex]!.header !== columns[secondIndex]!.header) return [columns];
  return nameIndexes.map((nameIndex, index) => columns.slice(nameIndex, nameIndexes[index + 1]));
}
