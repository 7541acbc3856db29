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
import { noteOwnChange } from "./own-changes.ts";
import type { JournalPlan } from "./plan.ts";

const STRINGS = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const LONGEST_PATH = 4096;

/** One record's calls. */
export interface Reader {
  /** The record as the journal writes it. */
  readonly text: string | undefined;
  /** What the calls have read, by the string of the record that names it. */
  namedReads?: Map<string, Set<Observation>>;
  otherReads?: Set<Observation>;
}

/** What an executor has learnt of one journal's reads, for its later tasks. */
interface Known {
  readonly byName: Map<string, Set<Observation>>;
  readonly ofOthers: WeakSet<Observation>;
  readonly ofAll: WeakSet<Observation>;
  readonly ownChanges: WeakSet<Observation>;
}

const knownByJournal = new Map<string, Known>();

export class Reads {
  private readonly known: Known;
  /** What was read for no call in particular, since the last call ended. */
  private readonly sharedReads = new Set<Observation>();

  /** `currentReader` gives the record whose call is running, if it is one of this partition's. */
  constructor(
    private readonly plan: JournalPlan,
    private readonly resume: TaskResume,
    currentReader: () => Reader | undefined,
    noteForAll: (read: Observation) => void,
  ) {
    const known = (this.known = cached(knownByJournal, plan.folder, () => ({
      byName: new Map(),
      ofOthers: new WeakSet(),
      ofAll: new WeakSet(),
      ownChanges: new WeakSet(),
    })));
    let isFromEarlier = true;
    resume.watchReads((read) => {
      // The journal's name covers these variables, without the passwords in them, and the versions
      // of the function's packages. vonk's own files must not count.
      if (
        read.kind === "variable"
          ? plan.variables.includes(read.name)
          : ownerOf(read.name) !== "user"
      )
        return;
      const reader = currentReader();
      const bearsOnAll = isFromEarlier
        ? known.ofAll.has(read) || !known.ofOthers.has(read)
        : isBackgroundOfValue() || this.isUnnamedRead(reader, read);
      known[bearsOnAll ? "ofAll" : "ofOthers"].add(read);
      if (!bearsOnAll) return;
      noteForAll(read);
      (reader ? (reader.otherReads ??= new Set()) : this.sharedReads).add(read);
    });
    isFromEarlier = false;
  }

  /** A call that did not read a file that its record names may have had it from an earlier call. */
  namedBy({ text, namedReads }: Reader): Observation[] {
    const { byName } = this.known;
    if (byName.size === 0) return [];
    return stringsIn(text)
      .flatMap((name) => [...(namedReads?.get(name) ?? byName.get(name) ?? [])])
      .map((read) => this.resume.asLeft(read));
  }

  /** A record's last call has ended, with or without a result. */
  ended({ otherReads }: Reader): void {
    const { sharedReads, known } = this;
    if (otherReads === undefined && sharedReads.size === 0) return;
    for (const read of [...(otherReads ?? []), ...sharedReads]) {
      if (known.ownChanges.has(read) || this.resume.asLeft(read).digest === read.digest) continue;
      noteOwnChange(this.plan.folder, read);
      known.ownChanges.add(read);
    }
    sharedReads.clear();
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
