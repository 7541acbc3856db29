import { type ByteSource, CHUNK_BYTES, readRange } from "../../bytes/bytes.ts";
import { CR, LF } from "../../text/chunks.ts";
import { decode } from "../../text/encodings.ts";
import { type Dialect, endsInsideQuotes } from "./dialect.ts";
import type { CsvSplit } from "./options.ts";

const REMOTE_RECORD_BYTES = 8 * 2 ** 20;
const LARGE_OBJECT_BYTES = 64 * 2 ** 20;

/** An executor gets a file's splits in rising order, so a search can end where the last began. */
let lastAnswer: { key: string; position: number; isInside: boolean } | undefined;

/**
 * Whether the line that starts at `position` starts inside a quoted cell. The first row starts at
 * `dataStart`.
 *
 * The answer lies in the lines before it, nearest first. A line whose quotes all come in pairs
 * changes nothing. Any other line is read twice, as if it began inside a cell and outside one. If both
 * readings end in the same state, as most do, that is the answer. Where there are no quotes, the search ends
 * once a cell would be over the limit.
 */
export function startsInsideQuotes(
  { source, options, context }: CsvSplit,
  position: number,
  dataStart: number,
  dialect: Dialect,
): boolean {
  if (dialect.quote === undefined) return false;
  const key =
    source.version && JSON.stringify([source.version, dataStart, dialect, options.escape]);
  const known =
    lastAnswer !== undefined && lastAnswer.key === key && lastAnswer.position <= position
      ? lastAnswer
      : { position: dataStart, isInside: false };

  const quote = dialect.quote.charCodeAt(0);
  const escape = (dialect.escape ?? "\\").charCodeAt(0);
  const reach = context.maxRecordBytes + CHUNK_BYTES;
  const before = new BackwardScan(source, known.position, position);
  let isFlipped = false;
  let settled: boolean | undefined;
  while (settled === undefined && before.skipTo(quote, reach)) {
    const end = before.position;
    while (before.peek() === quote) before.drop();
    if ((end - before.position) % 2 === 0 && before.peek() !== escape) continue;
    before.skipToLineStart(reach);
    const { text } = decode(readRange(source, before.position, end), options.encoding);
    const fromOutside = endsInsideQuotes(text, false, dialect);
    if (fromOutside === endsInsideQuotes(text, true, dialect)) settled = fromOutside;
    else if (fromOutside) isFlipped = !isFlipped;
  }
  const isInside = (settled ?? (before.peek() === undefined && known.isInside)) !== isFlipped;
  if (key !== undefined) lastAnswer = { key, position, isInside };
  return isInside;
}

/**
 * In a file without quotes, each split searches back as far as a record may be long. So that a large
 * object is not downloaded many times over, its records have a lower limit by default.
 */
export function withRemoteLimit(split: CsvSplit): CsvSplit {
  const { source, start, end, context } = split;
  const isCut = source.size > LARGE_OBJECT_BYTES && (start > 0 || end < source.size);
  if (!source.readAhead || !isCut || context.isRecordLimitSet) return split;
  const maxRecordBytes = Math.min(context.maxRecordBytes, REMOTE_RECORD_BYTES);
  return { ...split, context: { ...context, maxRecordBytes } };
}

/** Walks from `position` back to `floor`. */
class BackwardScan {
  private readonly buffer = Buffer.allocUnsafe(4 * CHUNK_BYTES);
  /** How many bytes at the front of `buffer` are still to be seen. They end at `position`. */
  private held = 0;

  constructor(
    private readonly source: ByteSource,
    private readonly floor: number,
    public position: number,
  ) {}

  peek(): number | undefined {
    if (this.held === 0) {
      this.held = Math.max(0, Math.min(this.buffer.length, this.position - this.floor));
      this.source.read(this.buffer.subarray(0, this.held), this.position - this.held);
    }
    return this.held > 0 ? this.buffer[this.held - 1] : undefined;
  }

  drop(count = 1): void {
    this.held -= count;
    this.position -= count;
  }

  /** Goes back until `peek` gives this byte. Returns false if there is none within `distance`. */
  skipTo(byte: number, distance: number): boolean {
    const limit = this.position - distance;
    while (this.position > limit && this.peek() !== undefined) {
      const index = this.buffer.lastIndexOf(byte, this.held - 1);
      this.drop(this.held - (index + 1));
      if (index >= 0) return true;
    }
    return false;
  }

  skipToLineStart(distance: number): void {
    for (let left = distance; left > 0; left--) {
      const byte = this.peek();
      if (byte === undefined || byte === LF || byte === CR) return;
      this.drop();
    }
  }
}
