import { type ByteSource, readRange } from "../../../bytes/bytes.ts";
import type { Extent } from "./footer.ts";

/** Reading a gap of this size costs less than another request does. */
const MOST_GAP_BYTES = 128 * 1024;

/** A file's bytes, from ranges that were read ahead where possible, so that reads are few. */
export class FileBytes {
  /** What will be read after the current row group. */
  upcoming: readonly Extent[] = [];
  private readonly tail: Extent & { bytes: Buffer };
  private held: (Extent & { bytes: Buffer })[] = [];

  constructor(
    private readonly source: ByteSource,
    tail: Buffer,
  ) {
    this.tail = { start: source.size - tail.length, end: source.size, bytes: tail };
  }

  get size(): number {
    return this.source.size;
  }

  /** Reads these in place of the last ones, with one read for those that lie close together. */
  readAhead(extents: readonly Extent[]): void {
    const reads = merged(extents);
    this.held = [];
    this.expect(reads);
    this.held = reads.map((extent) => ({ ...extent, bytes: this.read(extent) }));
  }

  /** Lets a remote file fetch these side by side, while they are read piece by piece. */
  expect(extents: readonly Extent[]): void {
    const isNeeded = ({ start }: Extent): boolean => start < this.tail.start;
    this.source.readAhead?.(extents.filter(isNeeded), this.upcoming.filter(isNeeded));
  }

  /** The bytes from `start` up to `end`, and on up to `limit` as far as they are held already. */
  read({ start, end }: Extent, limit = end): Buffer {
    const covers = (it: Extent): boolean => it.start <= start && end <= it.end;
    const held = covers(this.tail) ? this.tail : this.held.find(covers);
    if (held === undefined) return readRange(this.source, start, end);
    return held.bytes.subarray(start - held.start, limit - held.start);
  }
}

/** Joins extents that lie close together. */
export function merged(extents: readonly Extent[]): Extent[] {
  const joined: { start: number; end: number }[] = [];
  let gaps = 0;
  for (const { start, end } of extents.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    const gap = start - (last?.end ?? -Infinity);
    if (last === undefined || gap > MOST_GAP_BYTES || gaps > 32 * MOST_GAP_BYTES) {
      joined.push({ start, end });
    } else {
      last.end = Math.max(last.end, end);
      gaps += gap;
    }
  }
  return joined;
}
