/** Operators that bring a key's values together. */
import { positionOf } from "../../operators/positions.ts";
import {
  addToSketch,
  estimateDistinct,
  keepEarlier,
  keepFirst,
  mergeSketches,
} from "../../operators/reducers.ts";
import { emptySketch } from "../../operators/sketch.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { HashPartitioner } from "../../plan/partitioner.ts";
import type { Aggregator } from "../../plan/plan.ts";
import { BoundsPartitioner } from "../../plan/range-bounds.ts";
import { steps } from "../../plan/steps.ts";
import { type Call, KEEP } from "../engine/call.ts";
import type { Partitioning } from "../types.ts";
import { keyBy } from "./narrow.ts";
import { byKey, isPartitionedBy, partitionBy, partitionerFor, shuffleOn } from "./partitioning.ts";
import { sortByKey } from "./partitions.ts";

export type Merge = Aggregator["mergeValue"];
export type Combiner = Aggregator & { readonly mergeCombiners: Merge };

/** Spark's own lower bound on the accuracy of an approximate count. */
const LEAST_RELATIVE_SD = 0.000017;

/** The primitive behind every reduce by key. Values are combined before the shuffle, and after it. */
export function combine(
  call: Call,
  parent: Lineage,
  merges: Combiner,
  given?: Partitioning,
): Lineage {
  if ("create" in merges) call.fn(merges.create);
  const mergeValue = call.reducer(merges.mergeValue);
  const mergeCombiners = call.reducer(merges.mergeCombiners);
  const aggregator = { ...merges, mergeValue, mergeCombiners };
  const partitioner = partitionerFor(call, given, [parent]);
  if (isPartitionedBy(parent, partitioner)) return combineInPlace(call, parent, aggregator);
  const dependency = shuffleOn(call, parent, partitioner, aggregator);
  const args = [reducing(mergeCombiners)];
  return call.head("ShuffledRDD", { kind: "combine" }, [dependency], { args, partitioner });
}

export function reducing(f: Merge): Combiner {
  return { mergeValue: f, mergeCombiners: f };
}

/** Combines each key's values within each partition, with no shuffle. */
export function combineInPlace(call: Call, parent: Lineage, aggregator: Aggregator): Lineage {
  const options = { args: [aggregator], partitioner: parent.partitioner };
  return call.head("MapPartitionsRDD", { kind: "combine" }, [{ kind: "narrow", parent }], options);
}

export function countApproxDistinctByKey(
  call: Call,
  parent: Lineage,
  relativeSD: number,
  given?: Partitioning,
): Lineage {
  const zero = emptySketch(checkAccuracy(call, relativeSD));
  const merges: Combiner = { zero: [zero], mergeValue: addToSketch, mergeCombiners: mergeSketches };
  const sketches = combine(call, parent, merges, given);
  return call.narrow(sketches, [steps.fused("mapValues", estimateDistinct)], KEEP);
}

export function checkAccuracy(call: Call, relativeSD: number): number {
  const isValid = Number.isFinite(relativeSD) && relativeSD > LEAST_RELATIVE_SD;
  call.require(isValid, `The accuracy must be greater than ${LEAST_RELATIVE_SD}`, relativeSD);
  return relativeSD;
}

export function groupBy(call: Call, parent: Lineage, f: unknown, given?: Partitioning): Lineage {
  const partitioner = partitionerFor(call, given, [parent]);
  return groupByKey(call, keyBy(call, parent, f), partitioner);
}

export function groupByKey(call: Call, parent: Lineage, given?: Partitioning): Lineage {
  const partitioner = partitionerFor(call, given, [parent]);
  const className = isPartitionedBy(parent, partitioner) ? "MapPartitionsRDD" : "ShuffledRDD";
  return byKey(call, className, { kind: "group" }, [parent], partitioner);
}

export function distinct(call: Call, parent: Lineage, numPartitions: number | undefined): Lineage {
  const count = numPartitions === undefined ? parent.numPartitions : call.partitions(numPartitions);
  // Equal pairs have equal keys, so with a partitioner they are in the same partition already.
  const keepsPartitioner = parent.partitioner?.numPartitions === count;
  const pairs = call.narrow(parent, [steps.fused("withNull")], { keepsPartitioner });
  const partitioner = pairs.partitioner ?? new HashPartitioner(count);
  const unique = combine(call, pairs, reducing(keepFirst), partitioner);
  return call.narrow(unique, [steps.fused("keys")], { keepsPartitioner });
}

/** One shuffle finds each key's first record, and another puts those back in the input's order. */
export function distinctBy(call: Call, parent: Lineage, f: unknown, given?: number): Lineage {
  const inputs = Math.max(1, parent.numPartitions);
  const count = given === undefined ? inputs : call.partitions(given);
  const keyed = call.narrow(keyBy(call, parent, f), [steps.made("mapValues", "withPosition")]);
  const firsts = combine(call, keyed, reducing(keepEarlier), given);
  const byPosition = call.narrow(firsts, [steps.fused("values")]);
  // Whole partitions of the input can be dealt out with no job to sample them.
  const bounds = (): number[] =>
    Array.from({ length: count - 1 }, (_, i) =>
      positionOf(Math.floor(((i + 1) * inputs) / count), -1),
    );
  const sort = { kind: "sort", ascending: true } as const;
  const sorted =
    count > inputs
      ? sortByKey(call, byPosition, true, count)
      : partitionBy(call, byPosition, new BoundsPartitioner(count, bounds(), true), sort);
  return call.narrow(sorted, [steps.fused("values")]);
}
