// A file's first rows, and what they show of the table: where it starts, and whether it has a header.
import { SparkException } from "../../../common/errors.ts";
import type { Rows } from "./rows.ts";

export const SAMPLE_ROWS = 200;
export const SAMPLE_LENGTH = 2 ** 20;

export interface SampleRow {
  readonly cells: readonly string[];
  readonly quotedCells: number;
  readonly problem: string | undefined;
  readonly firstLine: number;
  readonly lastLine: number;
  /** Its last line, as it is written. */
  readonly text: string;
}

/** An error below the first row ends the sample. The split that holds that row reports it. */
export function takeSample(rows: Rows): SampleRow[] {
  const { lines } = rows;
  const sample: SampleRow[] = [];
  try {
    for (let length = 0; sample.length < SAMPLE_ROWS && length < SAMPLE_LENGTH && rows.advance();) {
      const { quotedCells, problem, firstLine } = rows;
      const cells = rows.cells.slice(0, rows.width);
      const text = lines.text.slice(lines.start, lines.end);
      sample.push({ cells, quotedCells, problem, firstLine, lastLine: lines.count, text });
      for (const cell of cells) length += cell.length;
    }
  } catch (error) {
    if (sample.length === 0 || !(error instanceof SparkException)) throw error;
  }
  return sample;
}

export function isBlank(cell: string): boolean {
  return cell.trim() === "";
}

export function most<T>(items: readonly T[], test: (item: T) => boolean): boolean {
  return items.filter(test).length > items.length / 2;
}

/** The names that a row would give as a header. Blank cells on its right are padding. */
export function namesIn({ cells }: SampleRow): string[] {
  const names = cells.map((cell) => cell.trim());
  while (names.length > 1 && names.at(-1) === "") names.pop();
  return names;
}

/** Whether the row at `index` could be the header of most rows below it. */
export function fitsAsHeader(sample: readonly SampleRow[], index: number): boolean {
  const names = namesIn(sample[index]);
  const fits = ({ cells }: SampleRow): boolean =>
    cells.length === names.length ||
    (cells.length > names.length && cells.slice(names.length).every(isBlank));
  return new Set(names).size === names.length && most(sample.slice(index + 1), fits);
}

const MOST_TITLE_ROWS = 50;

/**
 * How many rows stand above the header, for a sample whose first row does not fit as one. It is 0
 * unless they are clearly a title, since the first row may also be a header above rows that are all bad.
 */
export function countTitleRows(sample: readonly SampleRow[], mayBeWider: boolean): number {
  const count = sample.slice(0, MOST_TITLE_ROWS).findIndex((_, at) => fitsAsHeader(sample, at));
  if (count <= 0) return 0;
  const names = namesIn(sample[count]);
  if (names.length < 2 || names.slice(1).includes("") || names.some(isValue)) return 0;

  const sizes = sample.slice(0, count).map(({ cells }) => cells.filter((c) => !isBlank(c)).length);
  const size = Math.max(...sizes);
  const isSetApart = followsGap(sample, count);
  const standsOut = headsNumbers(names, sample.slice(count + 1));
  // One word, or any line above others such as `Smith, John`, may head a single column.
  const mayBeList =
    (/^\p{L}+$/u.test(sample[0].text) && count === 1) || sample[count].text.includes(", ");
  const isTitle = standsOut
    ? size <= Math.max(1, names.length / 2) || (isSetApart && (size < names.length || mayBeWider))
    : isSetApart && size === 1 && !mayBeList;
  return isTitle ? count : 0;
}

/** A row that looks like the header of a table, although the first row fits as one too. */
export function secondHeader(sample: readonly SampleRow[]): SampleRow | undefined {
  return sample.slice(0, MOST_TITLE_ROWS).find(({ cells }, index) => {
    if (index === 0 || cells.some(isValue)) return false;
    if (!followsGap(sample, index)) {
      return (
        index === 1 &&
        sample.length > 3 &&
        !cells.some((cell) => isBlank(cell) || isNumeric(cell)) &&
        headsNumbers(cells, sample.slice(2))
      );
    }
    if (index === 1 && cells.length === 1 && sample.length > 2) return true;
    return (
      headsNumbers(cells, sample.slice(index + 1)) && !headsNumbers(cells, sample.slice(1, index))
    );
  });
}

/** Whether an empty line is above this row but not below it. In a double-spaced file it is both. */
function followsGap(sample: readonly SampleRow[], index: number): boolean {
  const hasGap = (at: number): boolean => sample[at]?.firstLine > sample[at - 1].lastLine + 1;
  return hasGap(index) && !hasGap(index + 1);
}

/** Whether a word stands above a column of numbers or dates, as it does only in a header. */
export function headsNumbers(names: readonly string[], rows: readonly SampleRow[]): boolean {
  return names.some(
    (name, column) =>
      /\p{L}/u.test(name) &&
      !MISSING.test(name) &&
      most(rows, ({ cells }) => isNumeric(cells[column])),
  );
}

/** Whether the first row of data has text only above columns of numbers, as a row of units has. */
export function startsWithUnits([first, ...rest]: readonly SampleRow[]): boolean {
  if (rest.length === 0 || first.cells.length < 2 || first.cells.every(isBlank)) return false;
  return first.cells.every(
    (cell, column) =>
      isBlank(cell) || (!isNumeric(cell) && most(rest, ({ cells }) => isNumeric(cells[column]))),
  );
}

function isNumeric(cell = ""): boolean {
  return /^ *[-+(]?\p{Sc}?\.?\d[^\p{L}]*(?:T\d.*)?$/u.test(cell);
}

/** The forms in which vonk saves numbers, booleans, Dates and nested values. */
const VALUE_FORMS = [
  /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/,
  /^(?:true|false)$/,
  /^\d{4}-\d\d-\d\dT[\d:.]+Z$/,
  /^(?:\[(?:[-\d"[{].*)?\]|\{".*\})$/s,
];
/** A year, a month or a day, as columns are often named: 2024, 202401 or 20240131. */
const PERIOD = /^(?:1[89]|2[01])\d\d(?:(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?$/;
/** Words that stand for a missing number. */
const MISSING =
  /^\s*(?:#?n\/?a|n\.a\.|nan|null|none|nil|\\N|-?inf(?:inity)?|unknown|missing|tbd)\s*$/i;

/** Whether a cell looks like a value and not like a column's name. */
export function isValue(cell: string): boolean {
  return !PERIOD.test(cell) && VALUE_FORMS.some((form) => form.test(cell));
}

/** Whether a row may be a header. pandas numbers unnamed columns from 0, and its index has no name. */
export function mayBeNames(cells: readonly string[]): boolean {
  return (
    isBlank(cells[0] ?? "") || cells.filter(isValue).every((cell, index) => cell === String(index))
  );
}

/** The cells of the first row that are values of the same form as those below them. */
export function valuesInFirstRow([first, ...rest]: readonly SampleRow[]): string[] {
  return first.cells.filter((cell, column) => {
    const form = VALUE_FORMS.find((each) => each.test(cell));
    const fits = (below = ""): boolean => below === "" || form!.test(below) || MISSING.test(below);
    return form && rest.every(({ cells }) => fits(cells[column]));
  });
}

/** Whether a file has the name of a part that `saveAsCsv` wrote. Spark's have an id in theirs. */
export function isSavedPart(name: string): boolean {
  return /[/\\]part-\d{5,}(-c\d+)?(-[\da-f-]{36})?(-empty[_\d]+)?\.[ct]sv(\.\w+)?$/.test(name);
}
