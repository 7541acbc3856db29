import { describe } from "../../records/describe.ts";
import { SparkException } from "../../records/errors.ts";
import { fromTheTop, type Split } from "../reader.ts";
import { ENCODING_ADVICE } from "../text/encodings.ts";
import { Lines } from "../text/lines.ts";
import { findDelimiter } from "./delimiter.ts";
import { Rows } from "./rows.ts";

const SAMPLE_LINES = 200;
const SAMPLE_LENGTH = 2 ** 20;
/** Excel's way to name the delimiter. Saved again, the line may be quoted or padded with cells. */
const SEP_LINE = /^"?sep=([^"\x80-\uffff])"?\1* *$/i;

/** What the top of a file says about its rows. Every split of the file finds the same. */
export interface Header {
  readonly delimiter: string;
  /** Undefined if rows are to stay arrays. */
  readonly names: readonly string[] | undefined;
  /** The cells of a row. Those past the names are a spreadsheet's padding, and must be blank. */
  readonly width: number;
  /** How many lines come before the data. */
  readonly lineCount: number;
  /** The line of the first row, which is the header if the file has one. */
  readonly firstRowLine: number;
}

/** Undefined for a file without rows. */
export function readHeader(split: Split): Header | undefined {
  const { header = true } = split.options;
  const { delimiter, skipped } = readPreamble(split);
  const lines = new Lines(fromTheTop(split), "fail");
  lines.skip(skipped);
  const rows = new Rows(lines, delimiter, split.context.maxRecordBytes);
  if (!rows.advance()) return undefined;

  const cells = rows.cells.slice(0, rows.width);
  const common = { delimiter, firstRowLine: rows.firstLine };
  if (header !== true) {
    const names = header === false ? undefined : header;
    return { ...common, names, width: (names ?? cells).length, lineCount: skipped };
  }

  if (cells.some((cell) => cell.includes("\0"))) {
    throw new SparkException(
      `${rows.place()}: the header holds zero bytes, as UTF-16 does. ${ENCODING_ADVICE}`,
    );
  }
  if (cells.some((cell) => /^ +".*" *$/.test(cell))) {
    split.context.warnOnce(
      "space before quotes",
      `${rows.place()}: quotes that follow a space are read as part of the cell, here and in ` +
        "the rows below. Remove the spaces from the file, or the quotes with the parse option.",
    );
  }
  const names = cells.map((cell) => cell.trim());
  while (names.length > 1 && names.at(-1) === "") names.pop();
  const problem = rows.problem ?? repeatedName(names);
  if (problem !== undefined) throw new SparkException(`${rows.place()}: ${problem}`);
  return { ...common, names, width: cells.length, lineCount: lines.count };
}

/** Passes over `skipLines` and a `sep=` line, and settles the delimiter. */
function readPreamble(split: Split): { delimiter: string; skipped: number } {
  const { delimiter, skipLines = 0 } = split.options;
  const lines = new Lines(fromTheTop(split), "fail");
  let declared: string | undefined;
  let skipped = 0;
  let sample = "";
  while (
    lines.count < skipLines + SAMPLE_LINES &&
    sample.length < SAMPLE_LENGTH &&
    lines.advance()
  ) {
    const line = lines.text.slice(lines.start, Math.min(lines.end, lines.start + SAMPLE_LENGTH));
    const separator = sample === "" ? SEP_LINE.exec(line)?.[1] : undefined;
    declared ??= separator;
    if (separator !== undefined || lines.count <= skipLines) skipped = lines.count;
    else if (line !== "") sample += line + "\n";
  }
  return { delimiter: delimiter ?? declared ?? findDelimiter(sample, split.source.name), skipped };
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
