// Reads the rows of a Parquet file that belong to a split.
import { END } from "../../../../records/cursor.ts";
import { fieldText } from "../../../../records/text.ts";
import { type Batch, type BatchCursor, type Layout, recordMaker } from "../../../batch.ts";
import {
  countBytes,
  isFolderField,
  type RecordOrigin,
  type RecordReader,
  type Split,
} from "../../../reader.ts";
import type { ParquetInputOptions } from "../options.ts";
import { BatchMaker } from "./batches.ts";
import type { PageStarts } from "./column.ts";
import { MOST_RUN } from "./encodings.ts";
import { unreadable } from "./errors.ts";
import { FileBytes } from "./file-bytes.ts";
import { type Extent, readFooter } from "./footer.ts";
import { GroupPages, type Rows, rowsIn } from "./row-group.ts";
import { recordFields, usedAmong } from "./selection.ts";
import { Skipper } from "./skipping.ts";
import { UpcomingChunks } from "./upcoming.ts";

const MEBIBYTE = 2 ** 20;
/** About what a batch's values may take in memory. */
const BATCH_BYTES = 4 * MEBIBYTE;
/** About what a value takes besides its own bytes. */
const VALUE_BYTES = 16;
/** A row group's used chunks are read at once if they are no larger. Else the columns share it. */
const READ_BYTES = 16 * MEBIBYTE;
const LEAST_WINDOW = 64 * 1024;

const NO_CODES = new Uint8Array(0);
const NO_FIELDS: Layout = { kind: "object", fields: [] };

export function openParquet(split: Split<ParquetInputOptions>): RecordReader & BatchCursor {
  return new ParquetReader(split);
}

class ParquetReader implements RecordReader, BatchCursor {
  private readonly batches = this.readBatches();
  private maker: BatchMaker | undefined;
  private layout = NO_FIELDS;
  private makeRecord = recordMaker(NO_FIELDS);
  private vectors: Batch["vectors"] = [];
  private row = 0;
  private end = 0;
  /** How many of the file's rows come before the batch. */
  private rowsBefore = 0;
  /** The batch's share of the file. */
  private batchBytes = 0;

  constructor(private readonly split: Split<ParquetInputOptions>) {
    split.context.readsAhead?.(() => this.batchBytes * (1 - this.row / (this.end || 1)));
  }

  next(): unknown {
    if (this.row === this.end && !this.advance()) return END;
    return this.makeRecord(this.vectors, "", this.row++);
  }

  nextBatch(): Batch | undefined {
    if (this.row === this.end && !this.advance()) return undefined;
    const { layout, row: start, end, vectors } = this;
    this.row = end;
    return { layout, start, end, vectors, text: "", codes: NO_CODES };
  }

  origin(): RecordOrigin {
    // It is made again, since `parse` may have changed the record that it rejects.
    const text = fieldText(this.makeRecord(this.vectors, "", this.row - 1));
    return { file: this.split.source.name, line: this.rowsBefore + this.row, text };
  }

  place(): string {
    return `${this.split.source.name}, row ${this.rowsBefore + this.row}`;
  }

  private advance(): boolean {
    try {
      return this.batches.next().done !== true;
    } catch (error) {
      throw unreadable(this.split.source, error, this.maker?.path);
    }
  }

  private *readBatches(): Generator<void> {
    const { split } = this;
    const { source, options, context, pushdown: { fields: used, predicate } = {} } = split;
    const footer = readFooter(source);
    const columns = options.columns?.filter((name) => !isFolderField(split, name));
    const fields = recordFields(footer, columns, source.name);
    const maker = (this.maker = new BatchMaker(used ? usedAmong(fields, used) : fields, footer));
    const skipper = predicate && new Skipper(predicate, fields, footer);
    const file = new FileBytes(source, footer.tail);
    const leaves = maker.columns.map(({ leaf }) => leaf);
    const upcoming =
      source.readAhead && new UpcomingChunks(footer, split, source.size, leaves, skipper);

    let uncounted = split.end - split.start;
    let groupEnd = 0;
    for (const [index, group] of footer.groups.entries()) {
      const groupStart = groupEnd;
      groupEnd += group.rows;
      const own = rowsIn(group, split, source.size);
      if (own.start >= own.end) continue;
      const pages = new GroupPages(file, footer, group);
      const kept = skipper?.keptRows(pages, own) ?? [own];
      if (kept.length === 0) continue;

      // Where pages were skipped, those of the next groups probably will be too.
      const isAllKept = kept[0].end - kept[0].start === own.end - own.start;
      file.upcoming = upcoming && isAllKept ? upcoming.after(index) : [];
      const batchRows = openColumns(maker, pages, file, kept, group.rows);
      for (const { start, end } of kept) {
        maker.forEachColumn((column) => column.skipTo(start));
        for (let row = start; row < end; row += batchRows) {
          this.readBatch(maker, Math.min(batchRows, end - row));
          this.rowsBefore = groupStart + row;
          const bytes = Math.min(uncounted, Math.floor((group.bytes * this.end) / group.rows));
          uncounted -= bytes;
          this.batchBytes = bytes;
          countBytes(context, bytes);
          yield;
        }
      }
    }
    countBytes(context, uncounted);
  }

  private readBatch(maker: BatchMaker, rows: number): void {
    const { layout, vectors } = maker.read(rows);
    if (layout !== this.layout) this.makeRecord = recordMaker(layout);
    this.layout = layout;
    this.vectors = vectors;
    this.row = 0;
    this.end = rows;
  }
}

/** Returns how many rows to decode at a time. */
function openColumns(
  maker: BatchMaker,
  pages: GroupPages,
  file: FileBytes,
  kept: readonly Rows[],
  groupRows: number,
): number {
  const leaves = maker.columns.map(({ leaf }) => leaf);
  const chunks = leaves.map(pages.chunkOf);

  const keptRows = kept.reduce((sum, { start, end }) => sum + end - start, 0);
  const skips = kept.length > 1 || kept[0].start > 0;
  if (skips) pages.readOffsetIndexesAhead(leaves);
  const starts = leaves.map((leaf) => (skips ? pages.startsOf(leaf) : []));

  const storedBytes = chunks.reduce((sum, { start, end }) => sum + end - start, 0);
  const isMostlyUsed = keptRows > groupRows / 4 || storedBytes < MEBIBYTE;
  const isHeld = isMostlyUsed && storedBytes <= READ_BYTES;
  file.readAhead(isHeld ? chunks : []);
  if (!isHeld)
    file.expect(chunks.flatMap((it, index) => extentsFor(kept, it, starts[index], groupRows)));
  const window = Math.max(LEAST_WINDOW, Math.floor(READ_BYTES / Math.max(leaves.length, 16)));
  let groupBytes = 0;
  maker.forEachColumn((column, index) => {
    const dictionary = column.open(pages.pagesOf(column.leaf, window), starts[index]);
    const { decodedBytes, entries } = chunks[index];
    // A chunk's size counts a dictionary's binary or JSON value once, but each row gets a copy.
    groupBytes += decodedBytes + entries * (VALUE_BYTES + (dictionary?.largestCopy() ?? 0));
  });
  return Math.max(1, Math.min(MOST_RUN, Math.floor((BATCH_BYTES / groupBytes) * groupRows) || 1));
}

/** About where in a chunk these rows are. Without an index, the pages before them are walked too. */
function extentsFor(
  kept: readonly Rows[],
  chunk: Extent,
  starts: PageStarts,
  groupRows: number,
): Extent[] {
  const pageOf = (row: number): number =>
    starts.findLast((it) => it.row <= row)?.position ?? chunk.start;
  const endOf = (row: number): number =>
    starts.find((it) => it.row >= row)?.position ??
    chunk.start + Math.ceil(((chunk.end - chunk.start) * row) / groupRows);
  const extents = [{ start: chunk.start, end: starts[0]?.position ?? chunk.start }];
  for (const rows of kept) {
    const [start, end, last] = [pageOf(rows.start), endOf(rows.end), extents.at(-1)!];
    if (start <= last.end) last.end = Math.max(last.end, end);
    else extents.push({ start, end });
  }
  return extents;
}
