import {
  addToSketch,
  emptySketch,
  estimateDistinct,
  mergeSketches,
} from "../../operators/sketch.ts";
import type { Partitioner } from "../../plan/partitioner.ts";
import { steps } from "../../plan/steps.ts";
import { type Call, KEEP } from "../engine/call.ts";
import { combineByKey, groupByKey, reducing } from "../operators/aggregation.ts";
import { isPartitionedBy, partitionerFor, shuffled } from "../operators/partitioning.ts";
import { sortByKey } from "../operators/partitions.ts";
import { type Fractions, sampleByKey, sampleByKeyExact } from "../operators/sampling.ts";
import type { RDD } from "../rdd.ts";
import type { Inferred, Pair, Partitioning, Total } from "../types.ts";
import { WideFunctions } from "./wide.ts";

/** Transformations of an RDD of `[key, value]` pairs. Keys are equal by value. */
export abstract class PairRDDFunctions<out T> extends WideFunctions<T> {
  /** The key of each pair. */
  keys<K>(this: RDD<Pair<K, unknown>>): RDD<K> {
    return this.step("keys", () => steps.fused("keys"));
  }

  /** The value of each pair. */
  values<V>(this: RDD<Pair<unknown, V>>): RDD<V> {
    return this.step("values", () => steps.fused("values"));
  }

  /** Applies `f` to each value. The keys stay where they are, so a later join may need no shuffle. */
  mapValues<K, V, U extends Inferred>(this: RDD<Pair<K, V>>, f: (value: V) => U): RDD<[K, U]> {
    return this.step("mapValues", (call) => steps.fused("mapValues", call.fn(f)), KEEP);
  }

  /** Applies `f` to each value, and pairs the key with each record that it returns. */
  flatMapValues<K, V, U extends Inferred>(
    this: RDD<Pair<K, V>>,
    f: (value: V) => Iterable<U>,
  ): RDD<[K, U]> {
    return this.step("flatMapValues", (call) => steps.fused("flatMapValues", call.fn(f)), KEEP);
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
    return this.transform("reduceByKey", (call) =>
      combineByKey(call, this.lineage, reducing(f), partitioning),
    );
  }

  /** Like `reduceByKey`, starting from a copy of `zero` for each key in each partition. */
  foldByKey<K, V extends Inferred>(
    this: RDD<Pair<K, V>>,
    zero: NoInfer<V>,
    f: (a: V, b: V) => NoInfer<V>,
    partitioning?: Partitioning,
  ): RDD<[K, V]> {
    return this.transform("foldByKey", (call) =>
      combineByKey(call, this.lineage, { zero: [zero], ...reducing(f) }, partitioning),
    );
  }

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
  ): RDD<[K, U]> {
    return this.transform("aggregateByKey", (call) =>
      combineByKey(
        call,
        this.lineage,
        { zero: [zero], mergeValue: seqOp, mergeCombiners: combOp },
        partitioning,
      ),
    );
  }

  /** Like `aggregateByKey`, starting from what `createCombiner` makes of a key's first value. */
  combineByKey<K, V, C extends Inferred>(
    this: RDD<Pair<K, V>>,
    createCombiner: (value: V) => C,
    mergeValue: (combined: C, value: V) => NoInfer<C>,
    mergeCombiners: (a: C, b: C) => NoInfer<C>,
    partitioning?: Partitioning,
  ): RDD<[K, C]> {
    return this.transform("combineByKey", (call) =>
      combineByKey(
        call,
        this.lineage,
        { create: call.fn(createCombiner), mergeValue, mergeCombiners },
        partitioning,
      ),
    );
  }

  /** Gathers each key's values in an array, which has to fit in memory. */
  groupByKey<K, V>(this: RDD<Pair<K, V>>, partitioning?: Partitioning): RDD<[K, V[]]> {
    return this.transform("groupByKey", (call) =>
      groupByKey(call, this.lineage, partitionerFor(call, partitioning, [this.lineage])),
    );
  }

  /** Estimates how many distinct values each key has, to within about `relativeSD`. */
  countApproxDistinctByKey<K>(
    this: RDD<Pair<K, unknown>>,
    relativeSD = 0.05,
    partitioning?: Partitioning,
  ): RDD<[K, number]> {
    return this.transform("countApproxDistinctByKey", (call) => {
      const zero = [emptySketch(checkAccuracy(call, relativeSD))] as const;
      const aggregator = { zero, mergeValue: addToSketch, mergeCombiners: mergeSketches };
      const sketches = combineByKey(call, this.lineage, aggregator, partitioning);
      return call.narrow(sketches, [steps.fused("mapValues", estimateDistinct)], KEEP);
    });
  }

  /** Moves each pair to its key's partition. Cache the result, and joins with it shuffle it no more. */
  partitionBy<P extends Pair<unknown, unknown>>(this: RDD<P>, partitioning: Partitioning): RDD<P> {
    const call = this.engine.call("partitionBy");
    const partitioner = givenPartitioner(call, partitioning, this);
    if (isPartitionedBy(this.lineage, partitioner)) return this;
    return this.context.wrap(shuffled(call, { kind: "concat" }, this.lineage, partitioner));
  }

  /** Sorts by key, across all partitions. Pairs with equal keys keep their order. */
  sortByKey<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    ascending = true,
    numPartitions?: number,
  ): RDD<P> {
    return this.transform("sortByKey", (call) =>
      sortByKey(call, this.lineage, ascending, numPartitions),
    );
  }

  /** Moves each pair to its key's partition, and sorts each partition by key, in one shuffle. */
  repartitionAndSortWithinPartitions<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    partitioning: Partitioning,
  ): RDD<P> {
    return this.transform("repartitionAndSortWithinPartitions", (call) =>
      shuffled(
        call,
        { kind: "sort", ascending: true },
        this.lineage,
        givenPartitioner(call, partitioning, this),
      ),
    );
  }

  /** The pairs whose keys lie from `lower` to `upper`, both included. */
  filterByRange<P extends Pair<unknown, unknown>>(this: RDD<P>, lower: P[0], upper: P[0]): RDD<P> {
    const inRange = [steps.fused("checkPair"), steps.made("filter", "keyInRange", lower, upper)];
    return this.transform("filterByRange", (call) => call.narrow(this.lineage, inRange, KEEP));
  }

  /** Like `sample`, with a fraction for each key. */
  sampleByKey<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    withReplacement: boolean,
    fractions: Fractions<P[0]>,
    seed?: number,
  ): RDD<P> {
    return this.transform("sampleByKey", (call) =>
      sampleByKey(call, this.lineage, withReplacement, fractions, seed),
    );
  }

  /** Takes exactly each key's fraction of its pairs, rounded up. An action first counts them. */
  sampleByKeyExact<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    withReplacement: boolean,
    fractions: Fractions<P[0]>,
    seed?: number,
  ): RDD<P> {
    return this.transform("sampleByKeyExact", (call) =>
      sampleByKeyExact(call, this.lineage, withReplacement, fractions, seed),
    );
  }
}

function givenPartitioner(call: Call, given: Partitioning, { lineage }: RDD<unknown>): Partitioner {
  call.require(given !== undefined, "Expected a Partitioner or a number of partitions", given);
  return partitionerFor(call, given, [lineage]);
}

/** Spark's own bound. Below it, a sketch is larger than a count is worth. */
const LEAST_RELATIVE_SD = 0.000017;

export function checkAccuracy(call: Call, relativeSD: number): number {
  const isValid = Number.isFinite(relativeSD) && relativeSD > LEAST_RELATIVE_SD;
  call.require(isValid, `The accuracy must be greater than ${LEAST_RELATIVE_SD}`, relativeSD);
  return relativeSD;
}
