import { errorQuoting } from "../../../events/quoting.ts";
import { describe } from "../../../common/describe.ts";
import { SparkException } from "../../../common/errors.ts";
import { fromTheTop, isFolderField } from "../../reader.ts";
import { ENCODING_ADVICE } from "../../text/encodings.ts";
import { Lines } from "../../text/lines.ts";
import { withBackslashes } from "./backslashes.ts";
import { findDelimiter, hasPlainDelimiter, USUAL_DELIMITERS } from "./delimiter.ts";
import type { Dialect } from "./dialect.ts";
import type { CsvSplit } from "./options.ts";
import { rowsAfter } from "./rows.ts";
import {
  countTitleRows,
  fitsAsHeader,
  isBlank,
  most,
  mayBeNames,
  namesIn,
  SAMPLE_LENGTH,
  SAMPLE_ROWS,
  type SampleRow,
  secondHeader,
  startsWithUnits,
  takeSample,
  valuesInFirstRow,
} from "./sample.ts";
import { checkStrayQuotes } from "./stray-quotes.ts";

/** Excel's way to name the delimiter. Saved again, the line may be quoted or padded with cells. */
const SEP_LINE = /^"?sep=([^"\x80-\uffff])"?\1* *$/i;

export const NO_HEADER_ADVICE =
  'If there is no header, name the columns, as in { header: ["key", "value"] }, or pass ' +
  "{ header: false }. If there is one, pass { header: true }.";

/** What the top of a file says about its rows. Every split of the file reads the same header. */
export interface Header {
  readonly dialect: Dialect;
  /** Undefined if rows are to stay arrays. */
  readonly names: readonly string[] | undefined;
  /** The most cells that a row may have. Those past the names must be blank. */
  readonly width: number;
  readonly lineCount: number;
  /** The row that gives the names, if the file has one. */
  readonly row: SampleRow | undefined;
  readonly sample: readonly SampleRow[];
}

/** A file's first rows, read in one dialect after `skipped` lines. */
interface Top {
  readonly dialect: Dialect;
  readonly skipped: number;
  readonly sample: readonly SampleRow[];
}

/** Undefined for a file without rows. */
export function readHeader(split: CsvSplit): Header | undefined {
  const { header = true, schema, padRows, keepEmptyRows } = split.options;
  const top = readTop(split);
  const { dialect, sample, skipped } = top;
  if (header === true) return sample.length > 0 ? headerInFile(split, top) : undefined;
  if (sample.length === 0 && !keepEmptyRows) return undefined;

  const names = header === false ? schema && columnsInFile(split, sample) : header;
  const widths = (padRows ? sample : sample.slice(0, 1)).map(({ cells }) => cells.length);
  const width = names ? widthOfRows(names.length, sample) : Math.max(1, ...widths);
  return { dialect, names, width, lineCount: skipped, row: undefined, sample };
}

/** The schema's columns, without those of the folders unless the rows have cells for them too. */
function columnsInFile(split: CsvSplit, sample: Top["sample"]): string[] {
  const names = Object.keys(split.options.schema!);
  const hasAll = most(sample, ({ cells }) => cells.length >= names.length);
  return hasAll ? names : names.filter((name) => !isFolderField(split, name));
}

function headerInFile(split: CsvSplit, top: Top): Header {
  const [row, ...sample] = top.sample;
  const place = `${split.source.name}, line ${row.firstLine}`;
  if (row.cells.some((cell) => cell.includes("\0"))) {
    throw new SparkException(
      `${place}: the header holds zero bytes, as UTF-16 does. ${ENCODING_ADVICE}`,
    );
  }
  if (row.lastLine > row.firstLine)
    checkStrayQuotes(split, top.dialect.delimiter, row, row.cells.length, () => place);
  checkHeaderIsNotData(split, top.sample, place);
  const names = namesIn(row);
  const problem = row.problem ?? repeatedName(names);
  if (problem !== undefined) throw new SparkException(`${place}: ${problem}`);

  if (split.options.skipLines === undefined) warnOfOtherHeadings(split, top.sample);

  const afterDelimiters = row.text.split(top.dialect.delimiter).slice(1, names.length);
  const skipsSpaces =
    split.options.delimiter === undefined &&
    afterDelimiters.length > 0 &&
    afterDelimiters.every((text) => text.startsWith(" "));
  const dialect = { ...top.dialect, skipsSpaces };
  const width = widthOfRows(row.cells.length, sample);
  return { dialect, names, width, lineCount: row.lastLine, row, sample };
}

/** A row of units or a second header may also be data, so it is read with a warning. */
function warnOfOtherHeadings({ source, context }: CsvSplit, sample: Top["sample"]): void {
  if (startsWithUnits(sample.slice(1))) {
    return context.warnOnce(
      "units",
      `${source.name}, line ${sample[1].firstLine} looks like a row of units, and was read as ` +
        `data. To leave it out, pass { skipLines: ${sample[1].lastLine}, header: [...] }.`,
    );
  }
  const second = secondHeader(sample);
  if (second === undefined) return;
  context.warnOnce(
    "second header",
    `${source.name}, line ${sample[0].firstLine} was read as the header, but line ` +
      `${second.firstLine} also looks like one. If a title stands above it, pass ` +
      `{ skipLines: ${second.firstLine - 1} }.`,
  );
}

/** Allows one more cell than the header has if most rows end with a delimiter. */
function widthOfRows(width: number, sample: readonly SampleRow[]): number {
  const isEnded = ({ cells }: SampleRow): boolean =>
    cells.length === width + 1 && isBlank(cells[width]);
  return most(sample, isEnded) ? width + 1 : width;
}

/** Pairs are saved without a header, and reading them must not take the first pair for one. */
function checkHeaderIsNotData(
  { options, context }: CsvSplit,
  sample: Top["sample"],
  place: string,
): void {
  const [{ cells, quotedCells }, below] = sample;
  if (options.header !== undefined || options.schema !== undefined) return;
  if (quotedCells === cells.length) return;
  const values = valuesInFirstRow(sample);
  if (values.length === 0) return;
  const message = `${place}: the first row, ${describe(cells)}, looks like data. ${NO_HEADER_ADVICE}`;
  const areNames = mayBeNames(cells);
  if (!areNames && cells.length <= 2) throw errorQuoting(describe(cells), message);
  // Wider tables often have a column of labels, and others named by rising numbers.
  const isSeries =
    values.length > 1 &&
    values.length < cells.length &&
    values.every((value, at) => at === 0 || Number(value) > Number(values[at - 1]));
  const resemblesRowBelow = cells.every(
    (cell, at) => !values.includes(cell) || cell.length === below?.cells[at]?.length,
  );
  if (areNames ? cells.length <= 2 && resemblesRowBelow : !isSeries)
    context.warnOnce("data as header", message);
}

/** Detects the dialect, and skips any title above the table. */
export function readTop(split: CsvSplit): Top {
  const { header = true, skipLines, padRows } = split.options;
  const { delimiter, isGiven, skipped } = readPreamble(split);
  const top = readTopWith(split, delimiter, skipped);
  if (header !== true || skipLines !== undefined) return top;
  if (top.sample.length < 3 || fitsAsHeader(top.sample, 0)) return top;

  // A title may hold a comma, above a table of semicolons.
  for (const other of new Set([delimiter, ...(isGiven ? [] : USUAL_DELIMITERS)])) {
    const { dialect, sample } = other === delimiter ? top : readTopWith(split, other, skipped);
    const count = countTitleRows(sample, !padRows);
    if (count === 0) continue;
    const { lastLine } = sample[count - 1];
    split.context.warnOnce(
      "title",
      `${split.source.name}: the header is on line ${sample[count].firstLine}, and what stands ` +
        `above it was passed over as a title. Pass { skipLines: ${lastLine} } to say so yourself.`,
    );
    return { dialect, skipped: lastLine, sample: sample.slice(count) };
  }
  return top;
}

function readTopWith(split: CsvSplit, delimiter: string, skipped: number): Top {
  const { comment, escape, quote: option = '"' } = split.options;
  const quote = option || undefined;
  const plain = { delimiter, quote, comment, escape: escape === quote ? undefined : escape };
  const mayUseBackslash = escape === undefined && quote !== undefined;
  const dialect = mayUseBackslash ? withBackslashes(plain, split, skipped) : plain;
  return { dialect, skipped, sample: takeSample(rowsAfter(fromTheTop(split), skipped, dialect)) };
}

/** Passes over `skipLines` and a `sep=` line, and detects the delimiter. */
function readPreamble(split: CsvSplit): { delimiter: string; isGiven: boolean; skipped: number } {
  const { delimiter, skipLines = 0, comment, quote: option = '"' } = split.options;
  const lines = new Lines(fromTheTop(split));
  const quote = option || undefined;
  let declared: string | undefined;
  let skipped = 0;
  let sample = "";
  for (let left = SAMPLE_ROWS; left > 0 && sample.length < SAMPLE_LENGTH && lines.advance();) {
    const line = lines.text.slice(lines.start, Math.min(lines.end, lines.start + SAMPLE_LENGTH));
    const separator = sample === "" ? SEP_LINE.exec(line)?.[1] : undefined;
    declared ??= separator;
    if (separator !== undefined || lines.count <= skipLines) skipped = lines.count;
    else if (line !== "" && !(comment !== undefined && line.startsWith(comment))) {
      const isSettled =
        sample === "" && ((delimiter ?? declared) !== undefined || hasPlainDelimiter(line, quote));
      sample += line + "\n";
      if (isSettled) break;
      left--;
    }
  }
  const known = delimiter ?? declared;
  if (known !== undefined) return { delimiter: known, isGiven: true, skipped };
  return { delimiter: findDelimiter(sample, quote, split.source.name), isGiven: false, skipped };
}

function repeatedName(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  const repeated = names.find((name) => seen.size === seen.add(name).size);
  if (repeated === undefined) return undefined;
  return (
    (repeated === ""
      ? "the header has several columns without a name. "
      : `the header has the column name ${describe(repeated)} more than once. `) +
    "If a title stands above the real header, pass skipLines. To name the columns yourself, " +
    "pass { skipLines: 1, header: [...] }."
  );
}
