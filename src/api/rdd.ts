import { inspect } from "node:util";
import { TRAVEL, type Travel } from "../common/travel.ts";
import type { CsvWriteOptions } from "../io/formats/csv/options.ts";
import type {
  ParquetSchema,
  ParquetWriteOptions,
  SchemaFor,
} from "../io/formats/parquet/options.ts";
import type { FieldName, WriteOptions } from "../io/options.ts";
import type { StatCounter } from "../operators/moments.ts";
import type { Environment, PipeOptions } from "../operators/pipe.ts";
import { debugString } from "../plan/debug-string.ts";
import type { Lineage, MeasuredStep } from "../plan/lineage.ts";
import type { Partitioner } from "../plan/partitioner.ts";
import { steps } from "../plan/steps.ts";
import { StorageLevel } from "../plan/storage-level.ts";
import type { Comparator } from "../records/order.ts";
import type { SparkContext } from "./context.ts";
import { type Action, runAction } from "./engine/action.ts";
import { Call, KEEP, type NarrowOptions } from "./engine/call.ts";
import type { Engine } from "./engine/engine.ts";
import * as aggregation from "./families/aggregation.ts";
import * as describing from "./families/describing.ts";
import * as effects from "./families/effects.ts";
import * as fetching from "./families/fetching.ts";
import * as joins from "./families/joins.ts";
import type { MapAsyncOptions } from "../operators/map-async/options.ts";
import { mapAsync } from "./families/map-async.ts";
import * as narrow from "./families/narrow.ts";
import * as numeric from "./families/numeric.ts";
import { partitionBy } from "./families/partitioning.ts";
import * as partitions from "./families/partitions.ts";
import * as persistence from "./families/persistence.ts";
import { quantiles } from "./families/quantiles.ts";
import * as reducing from "./families/reducing.ts";
import * as sampling from "./families/sampling.ts";
import * as saving from "./families/saving.ts";
import * as streaming from "./families/streaming.ts";
import { INTERNALS, lineagesOf } from "./internals.ts";
import { refuseArrayUse, refuseExtraArguments } from "./misuse.ts";
import type { Fractions, Inferred, Pair, Partitioning, Records, Sync, Total } from "./types.ts";

type Keyed<K> = readonly [RDD<Pair<K, unknown>>, ...RDD<Pair<K, unknown>>[]];

type Groups<Rdds extends readonly unknown[]> = {
  -readonly [I in keyof Rdds]: Rdds[I] extends RDD<Pair<unknown, infer W>> ? W[] : never;
};

type Partitions<Rdds extends readonly RDD<unknown>[]> = {
  [I in keyof Rdds]: Rdds[I] extends RDD<infer U> ? IterableIterator<U> : never;
};

/** @internal What a SparkContext shares with its RDDs. */
export interface RddOwner {
  readonly context: SparkContext;
  readonly engine: Engine;
  /** The persisted RDDs by id. One stays listed while it, or an RDD made from it, is reachable. */
  readonly persistent: Map<number, WeakRef<RDD<unknown>>>;
  readonly keptAlive: WeakMap<Lineage, RDD<unknown>>;
}

/** The actions that may follow a function that returns nothing. */
const IGNORE_RECORDS = ["count", "isEmpty", "foreach", "foreachPartition"];

const DRIVER_ONLY =
  "Transformations and actions run only in the driver, not inside another RDD's function. " +
  "Join the two RDDs, or collect the small one and use its records.";

/**
 * A resilient distributed dataset: records in partitions, with the lineage to compute them.
 * Transformations such as `map` are lazy and return a new RDD. Actions such as `collect` run a job
 * and return a promise.
 *
 * @example
 * const counts = sc.textFile("book.txt")
 *   .flatMap((line) => line.split(" "))
 *   .map((word) => [word, 1])
 *   .reduceByKey((a, b) => a + b);
 * console.log(await counts.take(5));
 */
export class RDD<out T> {
  readonly #owner: RddOwner;
  readonly #engine: Engine;
  readonly #lineage: Lineage;
  readonly #madeBy: Call | undefined;

  /** @internal */
  constructor(owner: RddOwner, lineage: Lineage, madeBy?: Call) {
    this.#owner = owner;
    this.#engine = owner.engine;
    this.#lineage = lineage;
    this.#madeBy = madeBy;
  }

  /** The context that made it. */
  get context(): SparkContext {
    return this.#owner.context;
  }

  /** The context that made it. */
  get sparkContext(): SparkContext {
    return this.#owner.context;
  }

  /** Unique in its context. */
  get id(): number {
    return this.#lineage.id;
  }

  /** What `setName` gave it, or the path that it reads. */
  get name(): string | undefined {
    return this.#engine.materializations.names.get(this.#lineage);
  }

  /** How its keys are placed in partitions, if that is known. */
  get partitioner(): Partitioner | undefined {
    return this.#lineage.partitioner;
  }

  /** An entry for each partition, in order. */
  get partitions(): { readonly index: number }[] {
    return Array.from({ length: this.getNumPartitions() }, (_, index) => ({ index }));
  }

  /** Gives it a name to show in the lineage, the log and the report. */
  setName(name: string): this {
    this.#engine.materializations.names.set(this.#lineage, name == null ? undefined : String(name));
    return this;
  }

  /** How many partitions it has. For files this lists them, but reads no record. */
  getNumPartitions(): number {
    return this.#lineage.numPartitions;
  }

  /** Its lineage: a line for each RDD that it is made from, indented at each shuffle. */
  toDebugString(): string {
    return debugString(this.#lineage, this.#engine.materializations);
  }

  /** Caches each partition once it is computed, so that later actions do not compute it again. */
  cache(): this {
    return this.#persist("cache", StorageLevel.MEMORY_ONLY);
  }

  /** Like `cache`, with a storage level that says where the partitions are cached. */
  persist(level: StorageLevel = StorageLevel.MEMORY_ONLY): this {
    return this.#persist("persist", level);
  }

  /** Drops the cached partitions. It takes effect at once, so it need not be awaited. */
  unpersist(_blocking?: boolean): this {
    this.#owner.persistent.delete(this.id);
    this.#engine.materializations.unpersist(this.#lineage);
    return this;
  }

  /** The level that it is persisted with, or `StorageLevel.NONE`. */
  getStorageLevel(): StorageLevel {
    return this.#engine.materializations.storageLevelOf(this.#lineage);
  }

  /**
   * The next action saves it under `sc.setCheckpointDir`, and then truncates its lineage.
   * That keeps the lineage of a long loop short.
   */
  checkpoint(): this {
    persistence.checkpoint(this.#call("checkpoint"), this.#lineage, "reliable");
    return this;
  }

  /** Like `checkpoint`, but in the executors' own storage, so that it needs no folder. */
  localCheckpoint(): this {
    persistence.checkpoint(this.#call("localCheckpoint"), this.#lineage, "local");
    return this;
  }

  /** Whether its checkpoint has been written. */
  isCheckpointed(): boolean {
    return this.#engine.materializations.checkpointOf(this.#lineage) !== undefined;
  }

  /** The folder of its checkpoint, or null if it has none or a local one. */
  getCheckpointFile(): string | null {
    return this.#engine.materializations.checkpointOf(this.#lineage)?.directory ?? null;
  }

  /** Such as `ShuffledRDD[4] at reduceByKey at job.ts:12`. */
  toString(): string {
    return this.#engine.materializations.describe(this.#lineage);
  }

  // Transformations that work on each partition by itself.

  /**
   * Applies `f` to each record.
   *
   * @example words.map((word) => [word, 1])
   */
  map<U extends Inferred, A = never>(
    this: RDD<T> & Sync<U, A>,
    f: (record: T) => U | Promise<A>,
  ): RDD<U> {
    return this.#transform("map", narrow.map, f);
  }

  /**
   * Applies `f` to each record, and gives all the records that it returns.
   *
   * @example lines.flatMap((line) => line.split(" "))
   */
  flatMap<U extends Inferred>(f: (record: T) => Iterable<U>): RDD<U> {
    return this.#transform("flatMap", narrow.flatMap, f);
  }

  /** Keeps the records for which `f` is true, with the type that it guards. */
  filter<U extends T>(f: (record: T) => record is U): RDD<U>;
  /** Keeps the records for which `f` is true. */
  filter<U, A = never>(this: Sync<U, A>, f: (record: T) => U | Promise<A>): RDD<T>;
  filter(f: (record: T) => unknown): RDD<T> {
    return this.#transform("filter", narrow.filter, f);
  }

  /** Makes each record the value of a pair, whose key is what `f` returns. */
  keyBy<K extends Inferred, A = never>(
    this: RDD<T> & Sync<K, A>,
    f: (record: T) => K | Promise<A>,
  ): RDD<[K, T]> {
    return this.#transform("keyBy", narrow.keyBy, f);
  }

  /**
   * Awaits `f` for each record, and keeps the order. Each task has up to `concurrency` calls
   * (default 16) under way at once. The options also give a rate limit for the whole application,
   * retries and a time-out. With `--resume`, a later run does not repeat a call that has succeeded.
   *
   * @example urls.mapAsync(async (url) => (await fetch(url)).status, { concurrency: 8 })
   * @example urls.mapAsync(async (url) => (await fetch(url)).text(), { rateLimit: "50/s", retries: 5 })
   */
  mapAsync<U extends Inferred>(
    f: (record: T) => PromiseLike<U> | U,
    options: MapAsyncOptions = {},
  ): RDD<U> {
    return this.#transform("mapAsync", mapAsync, f, options);
  }

  /**
   * Applies `f` once to each partition, whose records stream through it. Set `preservesPartitioning`
   * if it leaves the keys of pairs as they are.
   *
   * @example rdd.mapPartitions(function* (records) { for (const record of records) yield record; })
   */
  mapPartitions<U extends Inferred>(
    f: (records: IterableIterator<T>) => Records<U>,
    preservesPartitioning = false,
  ): RDD<U> {
    return this.#transform("mapPartitions", narrow.perPartition, f, preservesPartitioning);
  }

  /** Like `mapPartitions`, and `f` also gets the partition's index. */
  mapPartitionsWithIndex<U extends Inferred>(
    f: (index: number, records: IterableIterator<T>) => Records<U>,
    preservesPartitioning = false,
  ): RDD<U> {
    return this.#transform("mapPartitionsWithIndex", narrow.perPartition, f, preservesPartitioning);
  }

  /** Gathers each partition into one array, which has to fit in memory. */
  glom(): RDD<T[]> {
    return this.#narrow("glom", () => [steps.summary("gather")]);
  }

  /** Gathers the records into arrays of up to `size`, for bulk inserts and API calls. */
  batch(size: number): RDD<T[]> {
    return this.#narrow("batch", (call) => [steps.flow("batch", call.count("The size", size, 1))]);
  }

  /** Pairs each record with its position. An action first counts the partitions, in a job of its own. */
  zipWithIndex(): RDD<[T, number]> {
    return this.#transform("zipWithIndex", narrow.zipWithIndex);
  }

  /** Pairs each record with a unique number. There may be gaps, but nothing has to be counted. */
  zipWithUniqueId(): RDD<[T, number]> {
    const step = { ...steps.made("map", "withUniqueId"), measure: () => this.getNumPartitions() };
    return this.#narrow("zipWithUniqueId", () => [step]);
  }

  /**
   * Runs a command for each partition, with the records as lines on its input, and gives the lines
   * that it prints. A string is split at spaces, and no shell reads it.
   *
   * @example lines.pipe(["grep", "-F", "two words"])
   */
  pipe(command: string | readonly string[], options?: PipeOptions): RDD<string>;
  /** Runs a command for each partition, with `env` added to its environment. */
  pipe(command: string | readonly string[], env: Environment, options?: PipeOptions): RDD<string>;
  pipe(command: string | readonly string[], env?: object, options?: object): RDD<string> {
    return this.#transform("pipe", narrow.pipe, command, env, options);
  }

  /** Takes each record with a chance of `fraction` or, with replacement, that often on average. */
  sample(withReplacement: boolean, fraction: number, seed?: number): RDD<T> {
    return this.#transform("sample", sampling.sample, withReplacement, fraction, seed);
  }

  /**
   * Splits the records at random into one RDD for each weight.
   *
   * @example const [training, test] = rows.randomSplit([0.8, 0.2], 42);
   */
  randomSplit(weights: readonly number[], seed?: number): RDD<T>[] {
    const parts = sampling.randomSplit(this.#call("randomSplit"), this.#lineage, weights, seed);
    return parts.map((part) => new RDD(this.#owner, part));
  }

  // Transformations that move records between partitions, or take several RDDs.

  /** The records of both, duplicates included. */
  union<U = T>(other: RDD<U>): RDD<T | U> {
    return this.#binary("union", partitions.union, other);
  }

  /** The records that are in both, each once. */
  intersection(other: RDD<T>, partitioning?: Partitioning): RDD<T> {
    return this.#binary("intersection", joins.intersection, other, partitioning);
  }

  /** The records that are not in `other`, duplicates included. */
  subtract(other: RDD<T>, partitioning?: Partitioning): RDD<T> {
    return this.#binary("subtract", joins.subtract, other, partitioning);
  }

  /** Each record once. Records are equal by value. */
  distinct(numPartitions?: number): RDD<T> {
    return this.#transform("distinct", aggregation.distinct, numPartitions);
  }

  /**
   * Keeps the first record for each key that `f` returns, in the order of the input.
   *
   * @example users.distinctBy((user) => user.email.toLowerCase())
   */
  distinctBy<K, A = never>(
    this: RDD<T> & Sync<K, A>,
    f: (record: T) => K | Promise<A>,
    numPartitions?: number,
  ): RDD<T> {
    return this.#transform("distinctBy", aggregation.distinctBy, f, numPartitions);
  }

  /** Groups the records by what `f` returns. To total a group, `reduceByKey` is far cheaper. */
  groupBy<K extends Inferred, A = never>(
    this: RDD<T> & Sync<K, A>,
    f: (record: T) => K | Promise<A>,
    partitioning?: Partitioning,
  ): RDD<[K, T[]]> {
    return this.#transform("groupBy", aggregation.groupBy, f, partitioning);
  }

  /**
   * Sorts by what `f` returns: a number, bigint, string, Date, or an array of those.
   *
   * @example counts.sortBy(([word, count]) => [-count, word])
   */
  sortBy<K, A = never>(
    this: RDD<T> & Sync<K, A>,
    f: (record: T) => K | Promise<A>,
    ascending = true,
    numPartitions?: number,
  ): RDD<T> {
    return this.#transform("sortBy", partitions.sortBy, f, ascending, numPartitions);
  }

  /** Merges neighbouring partitions into at most `numPartitions`. With `shuffle`, it repartitions. */
  coalesce(numPartitions: number, shuffle = false): RDD<T> {
    return this.#transform("coalesce", partitions.coalesce, numPartitions, shuffle);
  }

  /** Shuffles the records evenly into exactly `numPartitions`. */
  repartition(numPartitions: number): RDD<T> {
    return this.#transform("repartition", partitions.repartition, numPartitions);
  }

  /** Every record of this RDD paired with every record of `other`. */
  cartesian<U>(other: RDD<U>): RDD<[T, U]> {
    return this.#binary("cartesian", partitions.cartesian, other);
  }

  /** Pairs records by position. Both must have as many partitions, and as many records in each. */
  zip<U>(other: RDD<U>): RDD<[T, U]> {
    return this.#binary("zip", partitions.zip, other);
  }

  /**
   * Applies `f` to the partitions that have the same index in this RDD and in the others.
   *
   * @example a.zipPartitions(b, (left, right) => [[...left].length + [...right].length])
   */
  zipPartitions<Others extends readonly [RDD<unknown>, ...RDD<unknown>[]], U extends Inferred>(
    ...args: [
      ...others: Others,
      f: (own: IterableIterator<T>, ...others: Partitions<Others>) => Records<U>,
    ]
  ): RDD<U>;
  /** The same, saying whether `f` leaves the keys of this RDD's pairs as they are. */
  zipPartitions<Others extends readonly [RDD<unknown>, ...RDD<unknown>[]], U extends Inferred>(
    ...args: [
      ...others: Others,
      preservesPartitioning: boolean,
      f: (own: IterableIterator<T>, ...others: Partitions<Others>) => Records<U>,
    ]
  ): RDD<U>;
  zipPartitions(...args: unknown[]): RDD<unknown> {
    return this.#transform("zipPartitions", partitions.zipPartitions, args);
  }

  // Transformations of [key, value] pairs. Keys are equal by value.

  /** The key of each pair. */
  keys<K>(this: RDD<Pair<K, unknown>>): RDD<K> {
    return this.#narrow("keys", () => [steps.fused("keys")]);
  }

  /** The value of each pair. */
  values<V>(this: RDD<Pair<unknown, V>>): RDD<V> {
    return this.#narrow("values", () => [steps.fused("values")]);
  }

  /** Applies `f` to each value. The keys stay where they are, so a later join may need no shuffle. */
  mapValues<K, V, U extends Inferred, A = never>(
    this: RDD<Pair<K, V>> & Sync<U, A>,
    f: (value: V) => U | Promise<A>,
  ): RDD<[K, U]> {
    return this.#transform("mapValues", narrow.mapValues, f);
  }

  /** Applies `f` to each value, and pairs the key with each record that it returns. */
  flatMapValues<K, V, U extends Inferred>(
    this: RDD<Pair<K, V>>,
    f: (value: V) => Iterable<U>,
  ): RDD<[K, U]> {
    return this.#transform("flatMapValues", narrow.flatMapValues, f);
  }

  /**
   * Merges each key's values with `f`, which must be associative.
   *
   * @example words.map((word) => [word, 1]).reduceByKey((a, b) => a + b)
   */
  reduceByKey<K, V extends Inferred>(
    this: RDD<Pair<K, V>>,
    f: (a: V, b: V) => NoInfer<V>,
    partitioning?: Partitioning,
  ): RDD<[K, V]> {
    return this.#combine("reduceByKey", aggregation.reducing(f), partitioning);
  }

  /** Like `reduceByKey`, starting from a copy of `zero` for each key in each partition. */
  foldByKey<K, V extends Inferred>(
    this: RDD<Pair<K, V>>,
    zero: NoInfer<V>,
    f: (a: V, b: V) => NoInfer<V>,
    partitioning?: Partitioning,
  ): RDD<[K, V]> {
    return this.#combine("foldByKey", { zero: [zero], ...aggregation.reducing(f) }, partitioning);
  }

  /**
   * Gathers each key's values in an array with `seqOp`, and merges partitions with `combOp`. For
   * items of another type than the values, annotate the first parameter of `seqOp`.
   *
   * @example visits.aggregateByKey([], (urls: string[], it) => [...urls, it.url], (a, b) => a.concat(b))
   */
  aggregateByKey<K, V, U extends readonly unknown[] = V[]>(
    this: RDD<Pair<K, V>>,
    zero: readonly never[],
    seqOp: (total: U, value: V) => NoInfer<U>,
    combOp: (a: U, b: U) => NoInfer<U>,
    partitioning?: Partitioning,
  ): RDD<[K, U]>;
  /**
   * Adds each key's values to a copy of `zero` with `seqOp`, and merges partitions with `combOp`.
   *
   * @example scores.aggregateByKey([0, 0], ([sum, n], x) => [sum + x, n + 1], (a, b) => [a[0] + b[0], a[1] + b[1]])
   */
  aggregateByKey<K, V, U>(
    this: RDD<Pair<K, V>>,
    zero: Total<U>,
    seqOp: (total: U, value: V) => Total<U>,
    combOp: (a: U, b: U) => Total<U>,
    partitioning?: Partitioning,
  ): RDD<[K, U]>;
  aggregateByKey(
    zero: unknown,
    seqOp: aggregation.Merge,
    combOp: aggregation.Merge,
    partitioning?: Partitioning,
  ): RDD<unknown> {
    const merges = { zero: [zero], mergeValue: seqOp, mergeCombiners: combOp } as const;
    return this.#combine("aggregateByKey", merges, partitioning);
  }

  /** Like `aggregateByKey`, starting from what `createCombiner` makes of a key's first value. */
  combineByKey<K, V, C extends Inferred>(
    this: RDD<Pair<K, V>>,
    createCombiner: (value: V) => C,
    mergeValue: (combined: C, value: V) => NoInfer<C>,
    mergeCombiners: (a: C, b: C) => NoInfer<C>,
    partitioning?: Partitioning,
  ): RDD<[K, C]> {
    const merges = { create: createCombiner, mergeValue, mergeCombiners };
    return this.#combine("combineByKey", merges, partitioning);
  }

  /** Gathers each key's values in an array, which has to fit in memory. */
  groupByKey<K, V>(this: RDD<Pair<K, V>>, partitioning?: Partitioning): RDD<[K, V[]]> {
    return this.#transform("groupByKey", aggregation.groupByKey, partitioning);
  }

  /** Estimates how many distinct values each key has, to within about `relativeSD`. */
  countApproxDistinctByKey<K>(
    this: RDD<Pair<K, unknown>>,
    relativeSD = 0.05,
    partitioning?: Partitioning,
  ): RDD<[K, number]> {
    return this.#transform(
      "countApproxDistinctByKey",
      aggregation.countApproxDistinctByKey,
      relativeSD,
      partitioning,
    );
  }

  /** Moves each pair to its key's partition. Cache the result, and joins with it shuffle it no more. */
  partitionBy<P extends Pair<unknown, unknown>>(this: RDD<P>, partitioning: Partitioning): RDD<P> {
    const call = this.#call("partitionBy");
    const moved = partitionBy(call, this.#lineage, partitioning, { kind: "concat" });
    return moved === this.#lineage ? this : new RDD(this.#owner, moved);
  }

  /** Sorts by key, across all partitions. Pairs with equal keys keep their order. */
  sortByKey<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    ascending = true,
    numPartitions?: number,
  ): RDD<P> {
    return this.#transform("sortByKey", partitions.sortByKey, ascending, numPartitions);
  }

  /** Moves each pair to its key's partition, and sorts each partition by key, in one shuffle. */
  repartitionAndSortWithinPartitions<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    partitioning: Partitioning,
  ): RDD<P> {
    const sort = { kind: "sort", ascending: true } as const;
    return this.#transform("repartitionAndSortWithinPartitions", partitionBy, partitioning, sort);
  }

  /** The pairs whose keys lie from `lower` to `upper`, both included. */
  filterByRange<P extends Pair<unknown, unknown>>(this: RDD<P>, lower: P[0], upper: P[0]): RDD<P> {
    const inRange = steps.made("filter", "keyInRange", lower, upper);
    return this.#narrow("filterByRange", () => [steps.fused("checkPair"), inRange], KEEP);
  }

  /** Like `sample`, with a fraction for each key. */
  sampleByKey<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    withReplacement: boolean,
    fractions: Fractions<P[0]>,
    seed?: number,
  ): RDD<P> {
    return this.#transform("sampleByKey", sampling.sampleByKey, withReplacement, fractions, seed);
  }

  /** Takes exactly each key's fraction of its pairs, rounded up. An action first counts them. */
  sampleByKeyExact<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    withReplacement: boolean,
    fractions: Fractions<P[0]>,
    seed?: number,
  ): RDD<P> {
    return this.#transform(
      "sampleByKeyExact",
      sampling.sampleByKeyExact,
      withReplacement,
      fractions,
      seed,
    );
  }

  // Joins of pairs.

  /**
   * Gives `[key, [value, otherValue]]` for every two pairs with equal keys.
   *
   * @example orders.join(customers).map(([id, [order, customer]]) => …)
   */
  join<K, V, W>(
    this: RDD<Pair<K, V>>,
    other: RDD<Pair<NoInfer<K>, W>>,
    partitioning?: Partitioning,
  ): RDD<[K, [V, W]]> {
    return this.#binary("join", joins.join, other, "inner", partitioning);
  }

  /** Like `join`, and a pair with no match in `other` is kept, with null beside its value. */
  leftOuterJoin<K, V, W>(
    this: RDD<Pair<K, V>>,
    other: RDD<Pair<NoInfer<K>, W>>,
    partitioning?: Partitioning,
  ): RDD<[K, [V, W | null]]> {
    return this.#binary("leftOuterJoin", joins.join, other, "left", partitioning);
  }

  /** Like `join`, and a pair of `other` with no match is kept, with null beside its value. */
  rightOuterJoin<K, V, W>(
    this: RDD<Pair<K, V>>,
    other: RDD<Pair<NoInfer<K>, W>>,
    partitioning?: Partitioning,
  ): RDD<[K, [V | null, W]]> {
    return this.#binary("rightOuterJoin", joins.join, other, "right", partitioning);
  }

  /** Like `join`, and every pair with no match is kept, with null for the missing side. */
  fullOuterJoin<K, V, W>(
    this: RDD<Pair<K, V>>,
    other: RDD<Pair<NoInfer<K>, W>>,
    partitioning?: Partitioning,
  ): RDD<[K, [V | null, W | null]]> {
    return this.#binary("fullOuterJoin", joins.join, other, "full", partitioning);
  }

  /** The pairs whose keys are not in `other`. */
  subtractByKey<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    other: RDD<Pair<P[0], unknown>>,
    partitioning?: Partitioning,
  ): RDD<P> {
    return this.#binary("subtractByKey", joins.subtractByKey, other, partitioning);
  }

  /** Gives `[key, [values, otherValues, …]]` for every key that any of the RDDs has. */
  cogroup<K, V, Others extends Keyed<K>>(
    this: RDD<Pair<K, V>>,
    ...others: Others
  ): RDD<[K, [V[], ...Groups<Others>]]>;
  /** The same, in the given partitions. */
  cogroup<K, V, Others extends Keyed<K>>(
    this: RDD<Pair<K, V>>,
    ...args: [...others: Others, partitioning: Partitioning]
  ): RDD<[K, [V[], ...Groups<Others>]]>;
  cogroup(...args: unknown[]): RDD<unknown> {
    return this.#transform("cogroup", joins.cogroup, args);
  }

  /** Another name for `cogroup`. */
  groupWith<K, V, Others extends Keyed<K>>(
    this: RDD<Pair<K, V>>,
    ...others: Others
  ): RDD<[K, [V[], ...Groups<Others>]]> {
    return this.#transform("groupWith", joins.cogroup, [...others]);
  }

  // Actions, which run a job and return a promise of its result.

  /** All records, in an array in the driver. For many, use `for await` or save them. */
  collect(): Promise<T[]> {
    return this.#act("collect", (action, lineage) => action.prepare(lineage).results<T>());
  }

  /**
   * Streams the records to the driver in order, no faster than they are taken.
   *
   * @example for await (const record of rdd.toLocalIterator()) console.log(record);
   */
  toLocalIterator(): AsyncIterableIterator<T> {
    return streaming.toLocalIterator(this.#call("toLocalIterator"), this.#lineage);
  }

  /** The same as `toLocalIterator()`, so that `for await` takes the RDD itself. */
  [Symbol.asyncIterator](): AsyncIterableIterator<T> {
    return this.toLocalIterator();
  }

  /** How many records there are. */
  count(): Promise<number> {
    return this.#act("count", numeric.total, "count");
  }

  /** The first `count` records. It computes no more partitions than it seems to need. */
  take(count: number): Promise<T[]> {
    return this.#act("take", fetching.take<T>, count);
  }

  /** The first record. It is an error if there is none. */
  first(): Promise<T> {
    return this.#act("first", fetching.first<T>);
  }

  /** Prints the first `count` records as a table, on standard output. */
  show(count = 20): Promise<void> {
    return this.#act("show", describing.show, count);
  }

  /**
   * Sums up each field in one pass: its types, count, nulls, distinct values, extremes and mean.
   *
   * @example console.table(await sc.parquet("orders").describe())
   */
  describe<U>(this: RDD<U>): Promise<describing.Description<U>[]> {
    return this.#act("describe", describing.describe) as Promise<describing.Description<U>[]>;
  }

  /** Whether there are no records. */
  isEmpty(): Promise<boolean> {
    return this.#act("isEmpty", fetching.isEmpty);
  }

  /**
   * The `count` largest records, the largest first.
   *
   * @example counts.top(10, (a, b) => a[1] - b[1])
   */
  top(count: number, comparator?: Comparator<T>): Promise<T[]> {
    return this.#act("top", fetching.takeExtremes<T>, count, "largest", comparator);
  }

  /** The `count` smallest records, the smallest first. */
  takeOrdered(count: number, comparator?: Comparator<T>): Promise<T[]> {
    return this.#act("takeOrdered", fetching.takeExtremes<T>, count, "smallest", comparator);
  }

  /** The largest record. It is an error if there is none. */
  max(comparator?: Comparator<T>): Promise<T> {
    return this.#act("max", fetching.extreme<T>, "largest", comparator);
  }

  /** The smallest record. It is an error if there is none. */
  min(comparator?: Comparator<T>): Promise<T> {
    return this.#act("min", fetching.extreme<T>, "smallest", comparator);
  }

  /** `count` records chosen at random, in random order. Without replacement, at most all of them. */
  takeSample(withReplacement: boolean, count: number, seed?: number): Promise<T[]> {
    return this.#act("takeSample", sampling.takeSample<T>, withReplacement, count, seed);
  }

  /** Merges all records with `f`, which must be associative. It is an error if there are none. */
  reduce(f: (a: T, b: T) => T): Promise<T> {
    return this.#act("reduce", reducing.reduce<T>, f);
  }

  /** Like `reduce`, starting from a copy of `zero` in each partition and once more in the driver. */
  fold(zero: T, f: (a: T, b: T) => T): Promise<T> {
    return this.#act("fold", reducing.aggregate<T>, zero, f, f);
  }

  /** Gathers each partition's records in an array with `seqOp`, and merges those with `combOp`. */
  aggregate<U extends readonly unknown[] = T[]>(
    zero: readonly never[],
    seqOp: (total: U, record: T) => NoInfer<U>,
    combOp: (a: U, b: U) => NoInfer<U>,
  ): Promise<U>;
  /** Adds each partition's records to a copy of `zero` with `seqOp`, and merges those with `combOp`. */
  aggregate<U>(zero: U, seqOp: (total: U, record: T) => U, combOp: (a: U, b: U) => U): Promise<U>;
  aggregate<U>(zero: U, seqOp: unknown, combOp: (a: U, b: U) => U): Promise<U> {
    return this.#act("aggregate", reducing.aggregate<U>, zero, seqOp, combOp);
  }

  /** Like `reduce`, merging in up to `depth` rounds, so that the driver gets only a few results. */
  treeReduce(f: (a: T, b: T) => T, depth = 2): Promise<T> {
    return this.#act("treeReduce", reducing.reduce<T>, f, depth);
  }

  /** Like `aggregate`, merging in up to `depth` rounds, so that the driver gets only a few results. */
  treeAggregate<U>(
    zero: U,
    seqOp: (total: U, record: T) => Total<U>,
    combOp: (a: U, b: U) => Total<U>,
    depth = 2,
  ): Promise<U> {
    return this.#act("treeAggregate", reducing.aggregate<U>, zero, seqOp, combOp, depth);
  }

  /** Calls `f` for each record, in the executors. If it returns a promise, that is awaited. */
  foreach(f: (record: T) => unknown): Promise<void> {
    return this.#act("foreach", effects.foreach, steps.flow("foreach", f));
  }

  /** Calls `f` once for each partition, in the executors. If it returns a promise, that is awaited. */
  foreachPartition(f: (records: IterableIterator<T>) => unknown): Promise<void> {
    return this.#act("foreachPartition", effects.foreach, steps.partition("foreachPartition", f));
  }

  /** How often each record occurs. The Map looks records up by value. */
  countByValue(): Promise<Map<T, number>> {
    return this.#act("countByValue", reducing.countByValue<T>);
  }

  /**
   * How many records there are for each key that `f` returns. The Map looks keys up by value.
   *
   * @example await requests.countBy((request) => request.status)
   */
  countBy<K extends Inferred, A = never>(
    this: RDD<T> & Sync<K, A>,
    f: (record: T) => K | Promise<A>,
  ): Promise<Map<K, number>> {
    return this.#act("countBy", reducing.countBy<K>, f);
  }

  /** Estimates how many distinct records there are, to within about `relativeSD`. */
  countApproxDistinct(relativeSD = 0.05): Promise<number> {
    return this.#act("countApproxDistinct", reducing.countApproxDistinct, relativeSD);
  }

  /** How many pairs each key has. The Map looks keys up by value. */
  countByKey<K>(this: RDD<Pair<K, unknown>>): Promise<Map<K, number>> {
    return this.#act("countByKey", reducing.countByKey<K>);
  }

  /** The pairs as a Map that looks keys up by value. Of several with one key, the last stays. */
  collectAsMap<K, V>(this: RDD<Pair<K, V>>): Promise<Map<K, V>> {
    return this.#act("collectAsMap", fetching.collectAsMap<K, V>);
  }

  /** Like `reduceByKey`, with no shuffle: the partitions' results are merged into a Map in the driver. */
  reduceByKeyLocally<K, V extends Inferred>(
    this: RDD<Pair<K, V>>,
    f: (a: V, b: V) => NoInfer<V>,
  ): Promise<Map<K, V>> {
    return this.#act("reduceByKeyLocally", reducing.reduceByKeyLocally<K, V>, f);
  }

  /** The values of one key. With a partitioner, only that key's partition is computed. */
  lookup<K, V>(this: RDD<Pair<K, V>>, key: NoInfer<K>): Promise<V[]> {
    return this.#act("lookup", fetching.lookup<V>, key);
  }

  // Actions on numbers.

  /** The total, which is 0 for no records. */
  sum(this: RDD<number>): Promise<number> {
    return this.#act("sum", numeric.total, "sum");
  }

  /** The count, mean, sum, extremes and spread, in one pass. */
  stats(this: RDD<number>): Promise<StatCounter> {
    return this.#act("stats", numeric.stats);
  }

  /** The mean. */
  mean(this: RDD<number>): Promise<number> {
    return this.#statistic("mean");
  }

  /** The variance of the records as a whole population. */
  variance(this: RDD<number>): Promise<number> {
    return this.#statistic("variance");
  }

  /** The standard deviation of the records as a whole population. */
  stdev(this: RDD<number>): Promise<number> {
    return this.#statistic("stdev");
  }

  /** The same as `variance`. */
  popVariance(this: RDD<number>): Promise<number> {
    return this.#statistic("popVariance", "variance");
  }

  /** The same as `stdev`. */
  popStdev(this: RDD<number>): Promise<number> {
    return this.#statistic("popStdev", "stdev");
  }

  /** The variance of the records as a sample, which divides by one less than their count. */
  sampleVariance(this: RDD<number>): Promise<number> {
    return this.#statistic("sampleVariance");
  }

  /** The standard deviation of the records as a sample. */
  sampleStdev(this: RDD<number>): Promise<number> {
    return this.#statistic("sampleStdev");
  }

  /**
   * For each probability, the least record that at least this share of the records does not exceed.
   * It is exact, and needs little memory. It is an error if there are no records.
   *
   * @example const [median, p99] = await latencies.quantiles([0.5, 0.99]);
   */
  quantiles<const P extends readonly number[]>(
    this: RDD<number>,
    probabilities: P,
  ): Promise<{ -readonly [I in keyof P]: number }>;
  quantiles(probabilities: readonly number[]): Promise<number[]> {
    return this.#act("quantiles", quantiles, probabilities);
  }

  /** Counts the records in even buckets from the smallest to the largest: `[edges, counts]`. */
  histogram(this: RDD<number>, bucketCount: number): Promise<[number[], number[]]>;
  /** Counts the records between these edges. A bucket holds its lower edge, and the last both. */
  histogram(this: RDD<number>, edges: readonly number[], evenBuckets?: boolean): Promise<number[]>;
  histogram(buckets: number | readonly number[]): Promise<unknown> {
    return this.#act("histogram", numeric.histogram, buckets as number | number[]);
  }

  // Actions that write files. Nothing appears at the path until all of it is there.

  /** Writes a line for each record, in a folder with a file for each partition. A pair is `word,3`. */
  saveAsTextFile<R = T>(
    this: RDD<R>,
    path: string,
    options?: WriteOptions<NoInfer<FieldName<R>>>,
  ): Promise<void> {
    return this.#act("saveAsTextFile", saving.save, "text", path, options);
  }

  /** Writes each record as a line of JSON. */
  saveAsJsonLines<R = T>(
    this: RDD<R>,
    path: string,
    options?: WriteOptions<NoInfer<FieldName<R>>>,
  ): Promise<void> {
    return this.#act("saveAsJsonLines", saving.save, "jsonLines", path, options);
  }

  /**
   * Writes objects or arrays as the rows of a table.
   *
   * @example await rows.saveAsCsv("totals.csv", { singleFile: true })
   */
  saveAsCsv<R = T>(
    this: RDD<R>,
    path: string,
    options?: CsvWriteOptions<NoInfer<FieldName<R>>>,
  ): Promise<void> {
    return this.#act("saveAsCsv", saving.save, "csv", path, options);
  }

  /** Writes objects as Parquet. Columns keep the types of the input, and new ones are inferred. */
  saveAsParquet<const Schema extends ParquetSchema, R = T>(
    this: RDD<R>,
    path: string,
    options?: ParquetWriteOptions<Schema & NoInfer<SchemaFor<T, Schema>>, NoInfer<FieldName<R>>>,
  ): Promise<void> {
    return this.#act("saveAsParquet", saving.save, "parquet", path, options);
  }

  static {
    refuseExtraArguments(this.prototype);
    refuseArrayUse(this.prototype);
  }

  /** @internal */
  [Symbol.iterator](): never {
    const fix = "Use for await, or await rdd.collect().";
    return this.#call("iteration").fail(`An RDD's records are not in the driver. ${fix}`);
  }

  /** @internal */
  [inspect.custom](): string {
    return this.toString();
  }

  /** @internal */
  [TRAVEL](): Travel {
    return { refuse: { what: "an RDD", fix: DRIVER_ONLY } };
  }

  /** @internal */
  [INTERNALS](): { readonly engine: Engine; readonly lineage: Lineage } {
    return { engine: this.#engine, lineage: this.#lineage };
  }

  #call(name: string): Call {
    return new Call(this.#engine, name);
  }

  #transform<U, Args extends unknown[]>(
    name: string,
    operator: (call: Call, parent: Lineage, ...args: Args) => Lineage,
    ...args: NoInfer<Args>
  ): RDD<U> {
    const call = this.#call(name);
    return new RDD(this.#owner, operator(call, this.#lineage, ...args), call);
  }

  #act<Result, Args extends unknown[]>(
    name: string,
    operator: (action: Action, lineage: Lineage, ...args: Args) => Promise<Result>,
    ...args: NoInfer<Args>
  ): Promise<Result> {
    const begin = (): Call => {
      const mistake = this.#madeBy?.mistakeIfRead;
      if (mistake && !IGNORE_RECORDS.includes(name)) this.#madeBy!.fail(mistake);
      return this.#call(name);
    };
    return runAction(begin, (action) => operator(action, this.#lineage, ...args));
  }

  #narrow<U>(name: string, make: (call: Call) => MeasuredStep[], options?: NarrowOptions): RDD<U> {
    return this.#transform(name, (call, parent) => call.narrow(parent, make(call), options));
  }

  #binary<U, Args extends unknown[]>(
    name: string,
    operator: (call: Call, parents: Lineage[], ...args: Args) => Lineage,
    other: unknown,
    ...args: NoInfer<Args>
  ): RDD<U> {
    return this.#transform(name, (call) =>
      operator(call, lineagesOf(call, [this, other]), ...args),
    );
  }

  #combine<U>(name: string, merges: aggregation.Combiner, partitioning?: Partitioning): RDD<U> {
    return this.#transform(name, aggregation.combine, merges, partitioning);
  }

  #statistic(name: string, field = name as keyof StatCounter): Promise<number> {
    return this.#act(
      name,
      async (action, lineage) => (await numeric.stats(action, lineage))[field],
    );
  }

  #persist(name: string, level: StorageLevel): this {
    persistence.persist(this.#call(name), this.#lineage, level);
    if (level !== StorageLevel.NONE) this.#owner.persistent.set(this.id, new WeakRef(this));
    this.#owner.keptAlive.set(this.#lineage, this);
    return this;
  }
}
