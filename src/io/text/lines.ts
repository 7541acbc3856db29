import { constants } from "node:buffer";
import { END, type End } from "../../records/cursor.ts";
import { CHUNK_BYTES } from "../bytes/bytes.ts";
import { type RecordOrigin, type RecordReader, type Split, tooLarge } from "../reader.ts";
import { LineChunks, TOO_LONG } from "./chunks.ts";
import { openContent } from "./content.ts";
import { decode, invalidBytesError } from "./encodings.ts";
import { linesBefore } from "./line-numbers.ts";

/**
 * The lines of a split. As in Hadoop, these are the lines that start after its first byte and no
 * later than its end, and the file's first line if the split starts at 0.
 *
 * The current line is `text.slice(start, end)`, so that a format can cut cells from the chunk
 * without making the line first.
 */
export class Lines implements RecordReader<string> {
  text = "";
  start = 0;
  end = 0;
  /** Where the next line starts in `text`. */
  following = 0;
  count = 0;
  /** Goes up whenever `text` is replaced. */
  chunkCount = 0;
  /** The bytes of `text`, if they are ASCII. */
  ascii: Uint8Array | undefined;
  /** The position of the split's first line in its source. */
  readonly firstPosition: number;

  private readonly chunks: LineChunks;
  private readonly encoding: string | undefined;
  private readonly maxLineBytes: number;
  private readonly undecodedBytes: () => number;
  /** Where `text` starts and ends, among the bytes that the task has read. */
  private chunkStart = 0;
  private chunkEnd: number;
  private isPastSplit = false;
  /** How many of the file's lines come before the split, once that has been asked. */
  private before: number | undefined;
  // The index of the next `\n` and `\r` in `text`, or its length. They save repeated searches.
  private lineFeed = -1;
  private carriageReturn = -1;

  constructor(private readonly split: Split) {
    const { context } = split;
    this.chunkEnd = context.metrics.bytesRead;
    const { stream, encoding, isRaw, lastStart, undecodedBytes } = openContent(split);
    this.undecodedBytes = undecodedBytes;
    context.readsAhead?.(() => this.unreadBytes());
    const readBytes = isRaw ? Math.min(CHUNK_BYTES, split.source.size + 1) : CHUNK_BYTES;
    this.encoding = encoding;
    this.maxLineBytes = Math.min(context.maxRecordBytes, constants.MAX_STRING_LENGTH - 2);
    this.chunks = new LineChunks(stream, split.start, lastStart, this.maxLineBytes, readBytes);
    if (split.start > 0) this.chunks.skipLine();
    this.firstPosition = this.chunks.position;
  }

  next(): string | End {
    return this.advance() ? this.text.slice(this.start, this.end) : END;
  }

  advance(): boolean {
    if (!this.hasNext()) return false;
    this.step();
    return true;
  }

  /** Whether the split has another line. If so, it starts at `following` in `text`. */
  hasNext(): boolean {
    if (this.isPastSplit) return false;
    if (this.following < this.text.length) return true;
    return this.chunks.position <= this.chunks.end && this.loadChunk();
  }

  /** Moves to the next line even if it lies past the split, for a record that spans lines. */
  advanceAnyway(): boolean {
    if (this.following >= this.text.length && !this.loadChunk()) return false;
    this.step();
    return true;
  }

  skip(count: number): void {
    for (let left = count; left > 0 && this.advance();) left--;
  }

  origin(count = this.count): RecordOrigin {
    const text = this.text.slice(this.start, this.end);
    return { file: this.split.source.name, line: this.numberOf(count), text };
  }

  /** The file and true line number of the line that was read when `count` had this value. */
  place(count = this.count): string {
    return `${this.split.source.name}, line ${this.numberOf(count)}`;
  }

  private numberOf(count: number): number {
    const { split, firstPosition } = this;
    return (
      (this.before ??= firstPosition > 0 ? linesBefore(split.source, firstPosition) : 0) + count
    );
  }

  private unreadBytes(): number {
    const { chunkStart, chunkEnd, text } = this;
    const share = text === "" ? 1 : Math.min(1, this.following / text.length);
    return this.split.context.metrics.bytesRead - chunkEnd + (chunkEnd - chunkStart) * (1 - share);
  }

  private step(): void {
    const { text, following: start } = this;
    if (this.lineFeed < start) this.lineFeed = indexOrLength(text, "\n", start);
    if (this.carriageReturn < start) this.carriageReturn = indexOrLength(text, "\r", start);
    const { lineFeed, carriageReturn } = this;
    this.start = start;
    this.end = carriageReturn < lineFeed ? carriageReturn : lineFeed;
    this.following = (carriageReturn < lineFeed - 1 ? carriageReturn : lineFeed) + 1;
    this.count++;
  }

  private loadChunk(): boolean {
    const { position } = this.chunks;
    const bytes = this.chunks.next();
    if (bytes === undefined) return false;
    if (bytes === TOO_LONG) {
      throw tooLarge(`${this.place(this.count + 1)}: the line`, this.maxLineBytes);
    }
    const { text, invalidAt, isAscii } = decode(bytes, this.encoding);
    if (invalidAt >= 0 && this.split.options.invalidBytes !== "replace") {
      const place = this.place(this.count + text.slice(0, invalidAt).split(/\r\n?|\n/).length);
      throw invalidBytesError(place, this.split.options);
    }
    this.text = text;
    this.ascii = isAscii ? bytes : undefined;
    this.chunkCount++;
    this.chunkStart = this.chunkEnd;
    this.chunkEnd = this.split.context.metrics.bytesRead - this.undecodedBytes();
    this.following = position === 0 && text.startsWith("\ufeff") ? 1 : 0;
    this.lineFeed = this.carriageReturn = -1;
    this.isPastSplit = position > this.chunks.end;
    return this.following < text.length;
  }
}

export function indexOrLength(text: string, sought: string, from: number): number {
  const index = text.indexOf(sought, from);
  return index < 0 ? text.length : index;
}
