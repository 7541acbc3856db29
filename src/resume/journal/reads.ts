/**
 * Decides which results depend on a file or variable that a task reads. The function may keep what
 * it has read, so as a rule all later results do. But a file that a record names, such as an image,
 * bears only on the records that name it, and what other steps read bears on none.
 */
import { sep } from "node:path";
import { ownerOf } from "../../closure/analysis/owners.ts";
import { cached } from "../../closure/analysis/values.ts";
import { isBackgroundOfValue } from "../../task/per-executor.ts";
import type { Observation, TaskResume } from "../task-resume.ts";

const STRINGS = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const LONGEST_PATH = 4096;

/** One record's calls. */
export interface Reader {
  /** The record as the journal writes it. */
  readonly text: string | undefined;
  /** What the calls have read, by the string of the record that names it. */
  namedReads?: Map<string, Set<Observation>>;
}

/** What an executor has learnt of one journal's reads, for its later tasks. */
interface Known {
  readonly byName: Map<string, Set<Observation>>;
  readonly ofOthers: WeakSet<Observation>;
  readonly ofAll: WeakSet<Observation>;
}

const knownByJournal = new Map<string, Known>();

export class Reads {
  private readonly known: Known;

  /** `currentReader` gives the record whose call is running, if it is one of this partition's. */
  constructor(
    folder: string,
    resume: TaskResume,
    currentReader: () => Reader | undefined,
    noteForAll: (read: Observation) => void,
  ) {
    const known = (this.known = cached(knownByJournal, folder, () => ({
      byName: new Map(),
      ofOthers: new WeakSet(),
      ofAll: new WeakSet(),
    })));
    let isFromEarlier = true;
    resume.watchReads((read) => {
      // The fingerprint has the versions of the function's packages, and vonk's own must not count.
      if (read.kind !== "variable" && ownerOf(read.name) !== "user") return;
      const bearsOnAll = isFromEarlier
        ? known.ofAll.has(read) || !known.ofOthers.has(read)
        : isBackgroundOfValue() || this.isUnnamedRead(currentReader(), read);
      known[bearsOnAll ? "ofAll" : "ofOthers"].add(read);
      if (bearsOnAll) noteForAll(read);
    });
    isFromEarlier = false;
  }

  /** A call that did not read a file that its record names may have had it from an earlier call. */
  namedBy({ text, namedReads }: Reader): Observation[] {
    const { byName } = this.known;
    if (byName.size === 0) return [];
    return stringsIn(text).flatMap((name) => [
      ...(namedReads?.get(name) ?? byName.get(name) ?? []),
    ]);
  }

  private isUnnamedRead(reader: Reader | undefined, read: Observation): boolean {
    if (reader === undefined) return false;
    const name = stringsIn(reader.text).find((it) => isPathOf(it, read.name));
    if (name === undefined) return true;
    for (const reads of [(reader.namedReads ??= new Map()), this.known.byName])
      cached(reads, name, () => new Set<Observation>()).add(read);
    return false;
  }
}

function stringsIn(text = ""): string[] {
  const quoted = (text.match(STRINGS) ?? []).filter(({ length }) => length <= LONGEST_PATH);
  return [...new Set(quoted)].map((it) => JSON.parse(it) as string);
}

function isPathOf(given: string, absolute: string): boolean {
  const tail = given.replace(/^(\.*[/\\])+/, "");
  return tail !== "" && absolute.endsWith(sep + tail);
}
