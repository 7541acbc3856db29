/**
 * Decides which results depend on a file or variable that a task reads. The function may keep what
 * it has read, so as a rule all later results do. But a file that a record names, such as an image,
 * bears only on the records that name it, and what other steps read bears on none, unless the
 * function's own code names it.
 */
import { existsSync, statSync } from "node:fs";
import { sep } from "node:path";
import { ownerOf } from "../../closure/analysis/owners.ts";
import { cached } from "../../closure/analysis/values.ts";
import { orElse } from "../../io/fs/errors.ts";
import { isBackgroundOfValue } from "../../task/per-executor.ts";
import type { Observation, TaskResume } from "../task-resume.ts";
import { isOwnChange, noteOwnChange } from "./own-changes.ts";
import type { JournalPlan } from "./plan.ts";

const STRINGS = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const LONGEST_PATH = 4096;
/** A logger may write to such a file from a thread, and after the last call. */
const LOG = /\.(log|out|jsonl|ndjson)$/;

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
  private readonly guessable: readonly string[];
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
    this.guessable = plan.paths.filter((path) => !LOG.test(path));
    let isFromEarlier = true;
    resume.watchReads((read) => {
      if (!this.counts(read)) return;
      const reader = currentReader();
      const isOwn = isFromEarlier
        ? known.ofAll.has(read) || !known.ofOthers.has(read)
        : isBackgroundOfValue() || this.isUnnamedRead(reader, read);
      const bearsOnAll = isOwn || (reader === undefined && this.isInCode(read));
      known[bearsOnAll ? "ofAll" : "ofOthers"].add(read);
      if (!bearsOnAll) return;
      noteForAll(read);
      (reader ? (reader.otherReads ??= new Set()) : this.sharedReads).add(read);
    });
    isFromEarlier = false;
  }

  /** Called before a result is stored, for the sake of native addons. */
  guess(): void {
    if (this.guessable.length > 0) this.resume.guessReads(this.guessable);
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
      if (known.ownChanges.has(read) || !this.hasChanged(read)) continue;
      noteOwnChange(this.plan.folder, read);
      known.ownChanges.add(read);
    }
    sharedReads.clear();
  }

  /** The journal's name covers the function's variables, and leaves out the passwords in them. */
  private counts({ kind, name }: Observation): boolean {
    const { variables, packages } = this.plan;
    if (kind === "variable") return !variables.includes(name);
    // A package may be patched and keep its version. vonk's own files must not count.
    const isOfPackage = kind === "content" && packages.some((it) => name.startsWith(it + sep));
    return isOfPackage || ownerOf(name) === "user";
  }

  private isInCode({ name }: Observation): boolean {
    return this.guessable.some((path) => isPathOf(path, name));
  }

  /** SQLite may keep its changes in a second file until the database is closed. */
  private hasChanged(read: Observation): boolean {
    if (this.resume.asLeft(read).digest !== read.digest) return true;
    return (
      this.isInCode(read) &&
      orElse(0, () => statSync(`${read.name}-wal`, { throwIfNoEntry: false })?.size ?? 0) > 0
    );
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

/** Whether a read that no longer holds leaves the results after it valid. */
export function isHarmlessChange(folder: string, read: Observation): boolean {
  // The project has moved, and the journal's name has the package's version.
  return isOwnChange(folder, read) || (ownerOf(read.name) === "package" && !existsSync(read.name));
}

function stringsIn(text = ""): string[] {
  const quoted = (text.match(STRINGS) ?? []).filter(({ length }) => length <= LONGEST_PATH);
  return [...new Set(quoted)].map((it) => JSON.parse(it) as string);
}

function isPathOf(given: string, absolute: string): boolean {
  const tail = given.replace(/^(\.*[/\\])+/, "");
  return tail !== "" && absolute.endsWith(sep + tail);
}
