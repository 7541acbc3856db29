import { pairsIn } from "../records/codec/blocks.ts";
import { concatenate, type Cursor, END } from "../records/cursor.ts";
import { Buckets, MAX_DEPTH } from "./buckets.ts";
import { KeyTable } from "./key-table.ts";
import type { BlockSource } from "../storage/blocks.ts";
import { type UnboxedShape, UnboxedValues } from "./unboxed-values.ts";
import type { Allowance, Workspace } from "./workspace.ts";
import type { ShuffleWriter } from "./writer.ts";

export type Merge = (combined: unknown, value: unknown) => unknown;

/** With more values than this, they no longer fit in the processor's cache. */
const SCATTERED_VALUES = 1 << 14;

/**
 * One combined value for each key. The pipeline's generated loop fills `table` and `values`
 * itself, so that the user's function is inlined there, and calls `checkMemory` now and then.
 */
export class Combiner {
  table = new KeyTable();
  /**
   * Not `[]`: V8 shares a literal's element kind between stages, and would then box floats. So
   * would an index in code that all stages share, which therefore reads with `at`.
   */
  readonly values: unknown[] = Array.of();
  /** The values of the keys that are queued in the table. */
  readonly waiting: unknown[] = Array.of();
  recordsUntilCheck = 1;
  /** Whether the values are objects, and so many that reading one is usually a cache miss. */
  isScattered = false;
  private numbers: UnboxedValues | undefined;
  private isBoxed = false;
  private records = 0;
  private readonly allowance: Allowance;
  private buckets: Buckets | undefined;

  /** On the map side, what does not fit goes to `output`, where the reducer will merge it. */
  constructor(
    protected readonly workspace: Workspace,
    private readonly output?: ShuffleWriter,
    private readonly depth = 0,
  ) {
    this.allowance = workspace.reserve(depth);
  }

  get unboxed(): UnboxedValues {
    return (this.numbers ??= new UnboxedValues());
  }

  /** Whether a loop may put its values into `unboxed`. Once any value is boxed, all are. */
  keepUnboxed(shape: UnboxedShape): boolean {
    if (this.isBoxed || shape.name !== (this.unboxed.shape ?? shape).name) return false;
    this.unboxed.shape = shape;
    return true;
  }

  /** Returns whether the queue held unboxed values. */
  settleUnboxed(): boolean {
    this.numbers?.shape?.settle();
    return this.numbers?.shape !== undefined;
  }

  /** A loop that may have unboxed values calls this before it uses `values` or `waiting`. */
  box(): void {
    if (!this.isBoxed) this.boxAll();
  }

  private boxAll(): void {
    const { numbers, table, values, waiting } = this;
    this.isBoxed = true;
    if (numbers?.shape === undefined) return;
    for (let entry = 0; entry < table.size; entry++) values[entry] = numbers.total(entry);
    for (let index = 0; index < table.queued; index++) waiting[index] = numbers.queuedValue(index);
    numbers.shape = undefined;
    numbers.clear();
  }

  valueAt(entry: number): unknown {
    return this.numbers?.shape === undefined ? this.values.at(entry) : this.numbers.total(entry);
  }

  /** What `flush` writes for an entry. */
  protected valueToWrite(entry: number): unknown {
    return this.valueAt(entry);
  }

  checkMemory(): void {
    this.records += this.allowance.recordsUntilCheck;
    const fits = this.allowance.holdsObjects(
      this.table.bytes + (this.numbers?.bytes ?? 0),
      this.records,
    );
    // Spilling cannot make one key's value smaller.
    if (!fits && this.table.size > 1 && this.depth < MAX_DEPTH) this.flush();
    this.recordsUntilCheck = this.allowance.recordsUntilCheck;
    this.isScattered =
      this.values.length > SCATTERED_VALUES && typeof this.values.at(0) === "object";
  }

  /** Reads these entries' values in one loop, so that their cache misses overlap. */
  prefetch(entries: Int32Array, count: number): void {
    const { values } = this;
    let touched = 0;
    for (let i = 0; i < count; i++) {
      const value = entries[i] < values.length ? values[entries[i]] : undefined;
      if (Array.isArray(value) && value.length > 0 && value[0] !== undefined) touched++;
    }
    this.table.touched = touched;
  }

  /** Writes every key and its value out, and starts again from nothing. */
  flush(): void {
    const writer = this.output ?? (this.buckets ??= new Buckets(this.workspace, this.depth)).writer;
    const { table } = this;
    for (let entry = 0; entry < table.size; entry++)
      writer.addPair(table.keyOf(entry), this.valueToWrite(entry), !table.hasVariants);
    this.clear();
  }

  /** Every key with its final value. `merge` joins the parts of a value that was spilled. */
  results(merge: Merge): Cursor {
    if (this.buckets === undefined) return new CombinedPairs(this);
    this.flush();
    return concatenate(Buckets.zip([this.buckets]), ([pairs]) => this.mergeBucket(pairs, merge));
  }

  clear(): void {
    this.table = new KeyTable();
    this.values.length = 0;
    this.numbers?.clear();
    this.records = 0;
    this.allowance.release();
  }

  private mergeBucket(pairs: BlockSource, merge: Merge): Cursor {
    const combiner = new Combiner(this.workspace, undefined, this.depth + 1);
    const { values } = combiner;
    for (const pair of pairsIn(pairs.open(), this.workspace.classes)) {
      const entry = combiner.table.entryOf(pair[0], true);
      values[entry] = entry < values.length ? merge(values[entry], pair[1]) : pair[1];
      if (--combiner.recordsUntilCheck === 0) combiner.checkMemory();
    }
    return combiner.results(merge);
  }
}

class CombinedPairs implements Cursor {
  private entry = 0;

  constructor(private readonly combiner: Combiner) {}

  get size(): number {
    return this.combiner.table.size;
  }

  next(): unknown {
    const { table } = this.combiner;
    if (this.entry < table.size)
      return [table.keyOf(this.entry), this.combiner.valueAt(this.entry++)];
    this.combiner.clear();
    return END;
  }
}
