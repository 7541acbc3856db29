// Lines that end with a separator of the user's choice: `lineSep`.
import { constants } from "node:buffer";
import { END, type End } from "../../../records/cursor.ts";
import { type ByteSource, CHUNK_BYTES, readRange } from "../../bytes/bytes.ts";
import { type RecordOrigin, type RecordReader, type Split, tooLarge } from "../../reader.ts";
import { LineChunks, TOO_LONG } from "../../text/chunks.ts";
import { openContent } from "../../text/content.ts";
import { decode, invalidBytesError } from "../../text/encodings.ts";

/** The lines of a split, by the same rule as `Lines`. Separators are matched from left to right. */
export class SeparatedLines implements RecordReader<string> {
  private readonly chunks: SeparatedChunks;
  private readonly maxLineBytes: number;
  private readonly firstPosition: number;
  private lines: string[] = [];
  private index = 0;
  private count = 0;
  private before: number | undefined;

  constructor(
    private readonly split: Split,
    private readonly separator: string,
  ) {
    const bytes = Buffer.from(separator);
    const from = outsideSeparators(split.source, split.start, bytes);
    const { stream, lastStart } = openContent(split, from);
    this.maxLineBytes = Math.min(
      split.context.maxRecordBytes,
      constants.MAX_STRING_LENGTH - bytes.length,
    );
    this.chunks = new SeparatedChunks(bytes, stream, from, lastStart, this.maxLineBytes);
    if (split.start > 0) this.chunks.skipPast(split.start);
    this.firstPosition = this.chunks.position;
  }

  next(): string | End {
    if (this.index === this.lines.length && !this.loadChunk()) return END;
    this.count++;
    return this.lines[this.index++];
  }

  origin(): RecordOrigin {
    const { source } = this.split;
    this.before ??= separatorsBefore(source, this.firstPosition, this.separator);
    return { file: source.name, line: this.before + this.count, text: this.lines[this.index - 1] };
  }

  place(count = this.count): string {
    const after = this.firstPosition > 0 ? ` after byte ${this.firstPosition}` : "";
    return `${this.split.source.name}, record ${count}${after}`;
  }

  private loadChunk(): boolean {
    const { chunks, separator, count } = this;
    const { position } = chunks;
    const bytes = position > chunks.end ? undefined : chunks.next();
    if (bytes === undefined) return false;
    if (bytes === TOO_LONG) {
      throw tooLarge(this.place(count + 1), this.maxLineBytes, "Check lineSep. ");
    }
    const { text, invalidAt } = decode(bytes);
    if (invalidAt >= 0 && this.split.options.invalidBytes !== "replace") {
      const place = this.place(count + text.slice(0, invalidAt).split(separator).length);
      throw invalidBytesError(place, this.split.options);
    }
    this.lines = (position === 0 ? text.replace(/^\ufeff/, "") : text).split(separator);
    if (this.lines.at(-1) === "") this.lines.pop();
    this.index = 0;
    return this.lines.length > 0;
  }
}

/** An executor gets a file's splits in rising order, so each count goes on from the last. */
let lastCount = { key: "", position: 0, count: 0 };

function separatorsBefore(source: ByteSource, end: number, separator: string): number {
  const key = JSON.stringify([source.version, separator]);
  const isUsable = source.version && lastCount.key === key && lastCount.position <= end;
  let { position, count } = isUsable ? lastCount : { position: 0, count: 0 };
  const { length } = Buffer.from(separator);
  while (position + length <= end) {
    const bytes = readRange(source, position, Math.min(end, position + CHUNK_BYTES + length));
    let from = 0;
    for (let at; (at = bytes.indexOf(separator, from)) >= 0; count++) from = at + length;
    position += Math.max(from, bytes.length - length + 1);
  }
  lastCount = { key, position: end, count };
  return count;
}

/**
 * The last position up to `start` that is inside no occurrence of the separator. Matching from there
 * agrees with matching from the top of the file, even where occurrences overlap, as "||" in "|||".
 */
function outsideSeparators(source: ByteSource, start: number, separator: Buffer): number {
  const reach = separator.length - 1;
  let position = start;
  let bytes: Buffer = Buffer.alloc(0);
  for (let first = Infinity; position > 0 && reach > 0;) {
    const from = Math.max(0, position - reach);
    if (from < first) {
      first = Math.max(0, from - CHUNK_BYTES);
      bytes = readRange(source, first, position + reach);
    }
    const found = bytes.subarray(from - first, position + reach - first).indexOf(separator);
    if (found < 0) break;
    position = from + found;
  }
  return position;
}

class SeparatedChunks extends LineChunks {
  constructor(
    private readonly separator: Buffer,
    ...rest: ConstructorParameters<typeof LineChunks>
  ) {
    super(...rest);
    this.lineEndBytes = separator.length;
  }

  /** Drops the lines that start up to `start`, however long, but looks no further than `end` needs. */
  skipPast(start: number): void {
    const { separator } = this;
    while (this.position <= this.end) {
      const found = this.pending.indexOf(separator);
      if (found >= 0) {
        this.take(found + separator.length);
        if (this.position > start) return;
      } else if (this.exhausted) {
        this.take(this.pending.length);
        return;
      } else {
        this.take(Math.max(0, this.pending.length - separator.length + 1));
        this.fill();
      }
    }
  }

  protected override chunkLength(): number {
    const { pending, separator } = this;
    let length = 0;
    while (this.position + length <= this.end) {
      const found = pending.indexOf(separator, length);
      if (found < 0) return this.exhausted ? pending.length : length;
      length = found + separator.length;
    }
    return length;
  }
}
