import { END } from "../../records/cursor.ts";
import { describe } from "../../records/describe.ts";
import { readRange } from "../bytes/bytes.ts";
import type { RecordReader, Split } from "../reader.ts";
import { rowMaker } from "../row-objects.ts";
import { positionAfter } from "../text/line-numbers.ts";
import { Lines } from "../text/lines.ts";
import { type Header, readHeader } from "./header.ts";
import { startsInsideQuotes } from "./quote-state.ts";
import { Rows } from "./rows.ts";

/** Reads the rows that start in a split, by the rule for lines. */
export function openCsv(split: Split): RecordReader {
  const header = readHeader(split);
  if (header === undefined) return { next: () => END, place: () => split.source.name };
  return new CsvReader(split, header, openRows(split, header));
}

function openRows(split: Split, { delimiter, lineCount }: Header): Rows {
  const { source } = split;
  const maxCellBytes = split.context.maxRecordBytes;
  if (split.start === 0) {
    const lines = new Lines(split, "fail");
    lines.skip(lineCount);
    return new Rows(lines, delimiter, maxCellBytes);
  }
  const bomBytes = readRange(source, 0, 3).toString() === "\ufeff" ? 3 : 0;
  const headerEnd = positionAfter(source, lineCount);
  const lines = new Lines({ ...split, start: Math.max(split.start, headerEnd - 1) }, "fail");
  const rows = new Rows(lines, delimiter, maxCellBytes);
  const format = { dataStart: Math.max(headerEnd, bomBytes), delimiter, maxCellBytes };
  if (lines.firstPosition <= split.end && startsInsideQuotes(source, lines.firstPosition, format)) {
    rows.discardRestOfRow();
  }
  return rows;
}

class CsvReader implements RecordReader {
  private readonly makeRecord: (cells: readonly string[]) => unknown;
  private readonly columnCount: number;
  private readonly firstName: string | undefined;

  constructor(
    private readonly split: Split,
    private readonly header: Header,
    private readonly rows: Rows,
  ) {
    const { names, width } = header;
    this.makeRecord = names === undefined ? (cells) => cells.slice(0, width) : rowMaker(names);
    this.columnCount = names?.length ?? width;
    this.firstName = names?.[0];
  }

  next(): unknown {
    const { rows } = this;
    while (rows.advance()) {
      const problem = rows.problem ?? (rows.width === this.columnCount ? undefined : this.misfit());
      if (problem === undefined) {
        if (rows.cells[0] === this.firstName) this.warnIfHeader();
        return this.makeRecord(rows.cells);
      }
      this.split.badRecords.reject(this, problem);
    }
    return END;
  }

  place(): string {
    return this.rows.place();
  }

  /** Why a row with another number of cells than there are columns is bad, if it is. */
  private misfit(): string | undefined {
    const { rows, header, columnCount } = this;
    const { header: option = true } = this.split.options;
    const titleHint =
      `If line ${header.firstRowLine} is a title above the table, pass ` +
      `{ skipLines: ${header.firstRowLine} }, or more for more such lines.`;
    if (rows.width > columnCount && rows.width <= header.width) {
      const padding = rows.cells.slice(columnCount, rows.width);
      const filled = padding.findIndex((cell) => cell.trim() !== "");
      if (filled < 0) return undefined;
      return (
        `the row has ${describe(padding[filled])} in column ${columnCount + filled + 1}, which has ` +
        `no name in the header. Name it there or with the header option. ${titleHint}`
      );
    }
    const model = option === true ? "the header" : option ? "the header option" : "the first row";
    const cells = `${rows.width} ${rows.width === 1 ? "cell" : "cells"}`;
    const delimiterHint =
      `A cell that holds the delimiter, ${JSON.stringify(header.delimiter)}, needs quotes, with ` +
      "no space before them; if that is not the file's delimiter, pass the delimiter option.";
    const hints = columnCount === 1 ? [titleHint, delimiterHint] : [delimiterHint, titleHint];
    return `the row has ${cells}, but ${model} has ${columnCount}.\n${hints.join("\n")}`;
  }

  private warnIfHeader(): void {
    const { source, context } = this.split;
    if (!this.header.names?.every((name, index) => name === this.rows.cells[index])) return;
    context.warnOnce(
      "repeated header",
      `${source.name} has a row that repeats the column names, and it was read as data. ` +
        "If files were joined with cat, give them as separate inputs instead.",
    );
  }
}
