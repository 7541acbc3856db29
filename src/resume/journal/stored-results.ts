import { join } from "node:path";
import { reveal } from "../known-secrets.ts";
import type { Observation } from "../task-resume.ts";
import { type Entry, SegmentReader } from "./entries.ts";

const WINDOW_BYTES = 8 << 10;
const MOST_OPEN_SEGMENTS = 64;

/** Of one segment, as values of `lastRead`: the reads up to the first hold, and from the second on not all do. */
interface Validity {
  holdsUpTo: number;
  failsFrom: number;
}

/** Reads the results that the driver has found for a task. */
export class StoredResults {
  private readonly readers = new Map<string, SegmentReader>();
  private readonly validity = new Map<string, Validity>();

  constructor(
    private readonly folder: string,
    private readonly stillHolds: (read: Observation) => boolean,
  ) {}

  /** Undefined if it is damaged, or if something that the function had read has changed since. */
  at(segment: string, offset: number): Entry | undefined {
    const entry = this.readerOf(segment).entryAt(offset);
    if (!entry || (entry.lastRead > 0 && !this.readsHold(segment, entry))) return undefined;
    const text = reveal(entry.text);
    return text === undefined ? undefined : { ...entry, text };
  }

  close(): void {
    for (const reader of this.readers.values()) reader.close();
    this.readers.clear();
  }

  private readsHold(segment: string, { lastRead }: Entry): boolean {
    const known = this.validity.get(segment) ?? { holdsUpTo: 0, failsFrom: Infinity };
    this.validity.set(segment, known);
    for (let link = lastRead; link > known.holdsUpTo && lastRead < known.failsFrom;) {
      const read = this.readerOf(segment).entryAt(link - 1);
      if (read && this.stillHolds(JSON.parse(read.text) as Observation)) link = read.lastRead;
      else known.failsFrom = link;
    }
    if (lastRead >= known.failsFrom) return false;
    known.holdsUpTo = Math.max(known.holdsUpTo, lastRead);
    return true;
  }

  private readerOf(segment: string): SegmentReader {
    const { readers } = this;
    if (!readers.has(segment)) {
      if (readers.size >= MOST_OPEN_SEGMENTS) this.close();
      readers.set(segment, new SegmentReader(join(this.folder, segment), WINDOW_BYTES));
    }
    return readers.get(segment)!;
  }
}
