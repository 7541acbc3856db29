import { fieldText } from "../../records/text.ts";

export type Row = Readonly<Record<string, unknown>>;

/** Whether a record's own fields are its columns: a plain object, or an instance of a job's class. */
export function isRow(record: unknown): record is Row {
  return Object.prototype.toString.call(record) === "[object Object]";
}

/** The names of all the rows' fields, in the order in which they first appear. */
export function columnsOf(rows: readonly Row[]): string[] {
  return [...new Set(rows.flatMap((row) => Object.keys(row)))];
}

/** A row's values in the order of `columns`. A column named `constructor` is not inherited. */
export function cellsOf(row: Row, columns: readonly string[]): unknown[] {
  return columns.map((column) => (Object.hasOwn(row, column) ? row[column] : undefined));
}

/** The text form of a value, but a Date goes without JSON's quotes. */
export function cellText(value: unknown): string {
  return value instanceof Date ? (value.toJSON() ?? "Invalid Date") : fieldText(value);
}
