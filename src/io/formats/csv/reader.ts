import { describe } from "../../../common/describe.ts";
import { END } from "../../../records/cursor.ts";
import type { Batch, BatchCursor } from "../../batch.ts";
import { readRange } from "../../bytes/bytes.ts";
import type { RecordOrigin, RecordReader } from "../../reader.ts";
import { rowMaker } from "../../row-objects.ts";
import { LineBatches } from "../../text/line-batches.ts";
import { positionAfter } from "../../text/line-numbers.ts";
import { Lines } from "../../text/lines.ts";
import { type Header, readHeader } from "./header.ts";
import { NonDataRows } from "./non-data-rows.ts";
import type { CsvSplit } from "./options.ts";
import { startsInsideQuotes, withRemoteLimit } from "./quote-state.ts";
import { scanOfRows } from "./regular-rows.ts";
import { Rows, rowsAfter } from "./rows.ts";
import { isBlank } from "./sample.ts";
import { TypedColumns } from "./schema.ts";
import { checkStrayQuotes } from "./stray-quotes.ts";

/** Reads the rows that start in a split, by the same rule as `Lines`. */
export function openCsv(given: CsvSplit): RecordReader {
  const split = withRemoteLimit(given);
  const header = readHeader(split);
  if (header === undefined) {
    const { name: file } = split.source;
    return { next: () => END, place: () => file, origin: () => ({ file, line: 0, text: "" }) };
  }
  return new CsvReader(split, header, openRows(split, header));
}

function openRows(split: CsvSplit, { dialect, lineCount }: Header): Rows {
  const { source } = split;
  if (split.start === 0) return rowsAfter(split, lineCount, dialect);
  const bomBytes = readRange(source, 0, 3).toString() === "\ufeff" ? 3 : 0;
  const headerEnd = positionAfter(source, lineCount);
  const lines = new Lines({ ...split, start: Math.max(split.start, headerEnd - 1) });
  const rows = new Rows(lines, dialect, split.context.maxRecordBytes);
  const { firstPosition } = lines;
  const dataStart = Math.max(headerEnd, bomBytes);
  if (firstPosition <= split.end && startsInsideQuotes(split, firstPosition, dataStart, dialect)) {
    rows.discardRestOfRow();
  }
  return rows;
}

/** Makes a record of each row that fits the header and the schema. Others are bad records, or not data. */
class CsvReader implements RecordReader, BatchCursor {
  private readonly columnCount: number;
  private readonly makeRecord: (cells: readonly unknown[]) => unknown;
  private readonly typed: TypedColumns | undefined;
  private readonly nonData: NonDataRows;
  private readonly batches: LineBatches | undefined;

  constructor(
    private readonly split: CsvSplit,
    private readonly header: Header,
    private readonly rows: Rows,
  ) {
    const { schema } = split.options;
    this.typed = schema && new TypedColumns(schema, header, split);
    this.nonData = new NonDataRows(split, header, rows);
    const names = this.typed?.names ?? header.names;
    this.columnCount = names?.length ?? header.width;
    this.makeRecord = names ? rowMaker(names) : (cells) => cells.slice(0, header.width);
    const { typed, nonData } = this;
    const scan = scanOfRows({ header, typed, nonData, fields: split.pushdown?.fields });
    this.batches = scan && new LineBatches(rows.lines, scan);
  }

  nextBatch(): Batch | undefined {
    const batch = this.batches?.nextBatch();
    if (batch !== undefined) this.rows.firstLine = this.rows.lines.count;
    return batch;
  }

  next(): unknown {
    const { rows, typed, nonData, batches } = this;
    for (;;) {
      const record = batches === undefined ? END : batches.nextRegular();
      if (record !== END) {
        rows.firstLine = rows.lines.count;
        return record;
      }
      if (!rows.advanceToAny()) return END;
      if (rows.lines.count !== rows.firstLine) this.checkStrayQuotes();
      if (nonData.mayInclude(rows.cells[0]) && this.isNotData()) continue;
      const problem =
        rows.problem ??
        (rows.width === this.columnCount ? undefined : this.fitWidth()) ??
        typed?.convert(rows.cells);
      if (problem === undefined) return this.makeRecord(rows.cells);
      this.split.badRecords.reject(this, problem);
    }
  }

  origin(): RecordOrigin {
    return this.rows.origin();
  }

  place(): string {
    return this.rows.place();
  }

  /** Whether to pass over the current row. An empty row that is kept gets padded. */
  private isNotData(): boolean {
    const { rows, columnCount } = this;
    if (!rows.isEmpty()) return this.nonData.includesCurrent();
    const { keepEmptyRows, padRows } = this.split.options;
    if (!keepEmptyRows || (rows.width === 1 && columnCount > 1 && !padRows)) return true;
    this.pad();
    return false;
  }

  private pad(): void {
    const { rows, columnCount } = this;
    while (rows.width < columnCount) rows.cells[rows.width++] = "";
    rows.width = columnCount;
  }

  /** For a row with another number of cells than there are columns. Returns why it is bad, if it is. */
  private fitWidth(): string | undefined {
    const { rows, header, columnCount } = this;
    const { header: option = true, padRows } = this.split.options;
    if (rows.width < columnCount && padRows) return void this.pad();
    const isPadded = rows.width > columnCount && rows.width <= header.width;
    const padding = rows.cells.slice(columnCount, rows.width);
    const filled = padding.findIndex((cell) => !isBlank(cell));
    if (isPadded && filled < 0) return undefined;

    const { firstLine } = header.row ?? header.sample[0] ?? rows;
    const titleHint =
      `If line ${firstLine} is a title above the table, pass ` +
      `{ skipLines: ${firstLine} }, or more for more such lines.`;
    if (isPadded) {
      return (
        `the row has ${describe(padding[filled])} in column ${columnCount + filled + 1}, which has ` +
        `no name in the header. Name it there or with the header option. ${titleHint}`
      );
    }
    const unheaded = header.names === undefined ? "the first row" : "the schema";
    const model = option === true ? "the header" : option ? "the header option" : unheaded;
    const cells = `${rows.width} ${rows.width === 1 ? "cell" : "cells"}`;
    const cellHint =
      rows.width < columnCount
        ? `It starts with ${describe(rows.cells[0])}. To fill short rows with empty cells, pass ` +
          "{ padRows: true }; to pass over remarks, the comment option."
        : `A cell that holds the delimiter, ${JSON.stringify(header.dialect.delimiter)}, needs ` +
          "quotes; if that is not the file's delimiter, pass the delimiter option.";
    const hints = columnCount === 1 ? [titleHint, cellHint] : [cellHint, titleHint];
    return `the row has ${cells}, but ${model} has ${columnCount}.\n${hints.join("\n")}`;
  }

  private checkStrayQuotes(): void {
    const { rows, split, header, columnCount } = this;
    const row = { cells: rows.cells.slice(0, rows.width), quotedCells: rows.quotedCells };
    checkStrayQuotes(split, header.dialect.delimiter, row, columnCount, () => rows.place());
  }
}
