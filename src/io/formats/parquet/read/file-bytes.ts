import { type ByteSource, readRange } from "../../../bytes/bytes.ts";
import type { Extent } from "./footer.ts";

/** Reading a gap of this size costs less than another request does. */
const MOST_GAP_BYTES = 128 * 1024;

/** A file's bytes, from ranges that were read ahead where possible, so that reads are few. */
export class FileBytes {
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
    const merged: { start: number; end: number }[] = [];
    let gaps = 0;
    for (const { start, end } of extents.toSorted((a, b) => a.start - b.start)) {
      const last = merged.at(-1);
      const gap = start - (last?.end ?? -Infinity);
      if (last === undefined || gap > MOST_GAP_BYTES || gaps > 32 * MOST_GAP_BYTES) {
        merged.push({ start, end });
      } else {
        last.end = Math.max(last.end, end);
        gaps += gap;
      }
    }
    this.held = [];
    this.expect(merged);
    this.held = merged.map((extent) => ({ ...extent, bytes: this.read(extent) }));
  }

  /** Lets a remote file fetch these side by side, while they are read piece by piece. */
  expect(extents: readonly Extent[]): void {
    this.source.readAhead?.(extents.filter(({ start }) => start < this.tail.start));
  }

  /** The bytes from `start` up to `end`, and on up to `limit` as far as they are held already. */
  read({ start, end }: Extent, limit = end): Buffer {
    const covers = (it: Extent): boolean => it.start <= start && end <= it.end;
    const held = covers(this.tail) ? this.tail : this.held.find(covers);
    if (held === undefined) return readRange(this.source, start, end);
    return held.bytes.subarray(start - held.start, limit - held.start);
  }
}
