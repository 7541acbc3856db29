/**
 * The driver's side of one journal. It finds the results of records, and gives each result to at
 * most one record of an action, so equal records have their own however they are partitioned.
 *
 * The index is made afresh in each run, from the segments alone. So only they need a stable format.
 */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { FoundResults } from "../../task/driver-channel.ts";
import { partitionOfSegment, SegmentReader } from "./entries.ts";
import { type PackedResults, ResultSet } from "./result-set.ts";
import { ROW, type Run, SortedRuns } from "./sorted-runs.ts";

const SCAN_WINDOW_BYTES = 1 << 20;
const SCAN_ENTRIES = 1 << 14;
const SORTED_AT_ONCE = 1 << 18;
/** A row's second number is its partition times this, plus its position. */
const POSITIONS = 2 ** 32;
/** A search that passes this many results of equal records remembers where it ended. */
const LONG_SEARCH = 8;

/** Which results the records of one action have. */
class Claims {
  readonly taken = new ResultSet();
  /** What each partition has taken, which it gives back if it is computed again. */
  readonly byOwner = new Map<string, PackedResults[]>();
  /** By run and first row: the row up to which all are taken. */
  skips = new WeakMap<Run, Map<number, number>>();

  hold(owner: string, results: PackedResults): void {
    this.taken.addAll(results);
    this.byOwner.set(owner, [...(this.byOwner.get(owner) ?? []), results]);
  }

  release(owner: string): void {
    for (const results of this.byOwner.get(owner) ?? []) this.taken.deleteAll(results);
    if (this.byOwner.delete(owner)) this.skips = new WeakMap();
  }
}

/** One attempt at one partition. */
export interface Attempt {
  readonly claims: Claims;
  readonly owner: string;
  readonly partition: number;
  readonly segment: string;
  /** Undefined once the attempt has ended. */
  taken: ResultSet | undefined;
}

export class JournalIndex {
  /** A row is a key's prefix, the partition and position, an index into `segments`, and an offset. */
  private readonly rows: SortedRuns;
  private readonly segments: string[] = [];
  /** The segments that this run has finished and not yet read, and the attempts that wrote them. */
  private readonly unread = new Set<Attempt>();
  private readonly claimsByAction = new Map<string, Claims>();
  private readonly startedActions = new Set<string>();
  /** Changes to `rows` take turns, and searches wait for them. */
  private ready: Promise<void> | undefined;
  /** Reading has failed, so the next attempt starts the index again. */
  private hasFailed = false;

  constructor(
    private readonly folder: string,
    scratch: string,
  ) {
    this.rows = new SortedRuns(scratch);
  }

  /** `owner` names the step and its partition. The attempt will write to `segment`. */
  begin(action: string, owner: string, partition: number, segment: string): Attempt {
    const claims = this.claimsOf(action);
    if (this.ready === undefined || this.hasFailed) {
      this.hasFailed = false;
      this.unread.clear();
      this.ready = this.readAll();
    }
    // The results of this action's other partitions are theirs, and need not be found.
    const isNewAction = !this.startedActions.has(action);
    this.startedActions.add(action);
    const isRepeated = claims.byOwner.has(owner);
    const wanted = isNewAction || isRepeated ? [...this.unread] : [];
    const earlier = wanted.filter((it) => it.claims !== claims || it.owner === owner);
    for (const attempt of earlier) this.unread.delete(attempt);
    this.ready = this.ready.then(() => this.read(earlier.map((it) => it.segment)));
    this.ready.catch(() => (this.hasFailed = true));
    claims.release(owner);
    return { claims, owner, partition, segment, taken: new ResultSet() };
  }

  async isEmpty(): Promise<boolean> {
    await this.ready;
    return this.rows.runs.length === 0;
  }

  /** Takes a result for each key's prefix, if one is left. */
  async take(attempt: Attempt, prefixes: Float64Array): Promise<FoundResults> {
    for (let seen; seen !== this.ready;) await (seen = this.ready);
    const segments = new Map<string, number>();
    const places = new Float64Array(2 * prefixes.length).fill(-1);
    const start = attempt.partition * POSITIONS;
    for (let i = 0; i < prefixes.length && attempt.taken; i++) {
      // The partition's own come first, so that an unchanged job gives an unchanged answer.
      const row =
        this.takeRow(attempt, prefixes[i], start, start + POSITIONS) ??
        this.takeRow(attempt, prefixes[i], 0, Infinity);
      if (row === undefined) continue;
      if (!segments.has(row.segment)) segments.set(row.segment, segments.size);
      places[2 * i] = segments.get(row.segment)!;
      places[2 * i + 1] = row.offset;
    }
    return { segments: [...segments.keys()], places };
  }

  end(attempt: Attempt): void {
    attempt.claims.hold(attempt.owner, attempt.taken!.pack());
    attempt.taken = undefined;
    this.unread.add(attempt);
  }

  /** For a task that has succeeded, in this run or an earlier one: its output has these results. */
  hold(action: string, owner: string, results: PackedResults): void {
    this.claimsOf(action).hold(owner, results);
  }

  async close(): Promise<void> {
    await this.ready?.catch(() => {});
    this.rows.close();
  }

  private claimsOf(action: string): Claims {
    if (!this.claimsByAction.has(action)) this.claimsByAction.set(action, new Claims());
    return this.claimsByAction.get(action)!;
  }

  private takeRow(
    { claims, taken }: Attempt,
    prefix: number,
    from: number,
    to: number,
  ): { segment: string; offset: number } | undefined {
    for (const run of this.rows.runs) {
      const first = run.lowerBound(prefix, from);
      let found;
      let row = claims.skips.get(run)?.get(first) ?? first;
      for (; row < run.size && found === undefined; row++) {
        const at = run.load(row);
        const { rows } = run;
        if (rows[at] !== prefix || rows[at + 1] >= to) break;
        const [segment, position] = [this.segments[rows[at + 2]], rows[at + 1] % POSITIONS];
        if (claims.taken.has(segment, position)) continue;
        claims.taken.add(segment, position);
        taken!.add(segment, position);
        found = { segment, offset: rows[at + 3] };
      }
      if (row - first >= LONG_SEARCH)
        claims.skips.set(run, (claims.skips.get(run) ?? new Map()).set(first, row));
      if (found) return found;
    }
    return undefined;
  }

  private async readAll(): Promise<void> {
    this.rows.close();
    const names = unlessMissing(() => readdirSync(this.folder)) ?? [];
    await this.read(names.filter((name) => partitionOfSegment(name) !== undefined).sort());
  }

  private async read(names: readonly string[]): Promise<void> {
    let rows: Float64Array | undefined;
    let end = 0;
    for (const name of names) {
      // An attempt with no new result makes no file.
      const path = join(this.folder, name);
      const reader = unlessMissing(() => new SegmentReader(path, SCAN_WINDOW_BYTES));
      if (reader === undefined) continue;
      const buffer = (rows ??= new Float64Array((SORTED_AT_ONCE + SCAN_ENTRIES) * ROW));
      const start = partitionOfSegment(name)! * POSITIONS;
      const segment = this.segments.push(name) - 1;
      try {
        for (let offset = 0; offset < reader.size; await nextTurn()) {
          offset = reader.scan(offset, SCAN_ENTRIES, (prefix, position, at) => {
            buffer[end++] = prefix;
            buffer[end++] = start + position;
            buffer[end++] = segment;
            buffer[end++] = at;
          });
          if (end < SORTED_AT_ONCE * ROW) continue;
          await this.rows.add(buffer.subarray(0, end));
          end = 0;
        }
      } finally {
        reader.close();
      }
    }
    if (rows === undefined) return;
    await this.rows.add(rows.subarray(0, end));
    await this.rows.compact();
  }
}

function unlessMissing<T>(open: () => T): T | undefined {
  try {
    return open();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
