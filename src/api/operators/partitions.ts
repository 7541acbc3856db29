/** Operators that put whole partitions together, or deal their records out anew. */
import { type Dependency, type Lineage, withSteps } from "../../plan/lineage.ts";
import { Measurement } from "../../plan/measurement.ts";
import { checkPartitionCount, HashPartitioner } from "../../plan/partitioner.ts";
import { SamplingPartitioner } from "../../plan/range-bounds.ts";
import { steps } from "../../plan/steps.ts";
import type { Call } from "../engine/call.ts";
import { isPartitionedBy, shuffled } from "./partitioning.ts";

function narrowOn(parents: readonly Lineage[]): Dependency[] {
  return parents.map((parent) => ({ kind: "narrow", parent }));
}

export function union(call: Call, all: readonly Lineage[]): Lineage {
  const parents = all.filter((parent) => parent.numPartitions > 0);
  const dependencies = narrowOn(parents);
  const partitioner = parents[0]?.partitioner;
  if (partitioner && parents.every((parent) => isPartitionedBy(parent, partitioner))) {
    const operation = { kind: "head", head: { kind: "concat" } } as const;
    return call.node({
      className: "PartitionerAwareUnionRDD",
      dependencies,
      operation,
      partitioner,
    });
  }
  const count = parents.reduce((sum, parent) => sum + parent.numPartitions, 0);
  checkPartitionCount(call.site, count);
  return call.node({
    className: "UnionRDD",
    dependencies,
    operation: { kind: "union" },
    countPartitions: () => count,
  });
}

export function coalesce(call: Call, parent: Lineage, most: number): Lineage {
  const groups = (): number => Math.min(most, parent.numPartitions);
  const mapping = () =>
    ({ kind: "groups", parents: parent.numPartitions, groups: groups() }) as const;
  return call.node({
    className: "CoalescedRDD",
    dependencies: [{ kind: "narrow", parent, mapping }],
    operation: { kind: "head", head: { kind: "concat" } },
    countPartitions: groups,
  });
}

export function repartition(call: Call, parent: Lineage, count: number): Lineage {
  const dealt = call.narrow(parent, [steps.made("keyBy", "roundRobin", count)]);
  const moved = shuffled(call, { kind: "concat" }, dealt, new HashPartitioner(count));
  const shown = call.narrow(moved, [], { className: "CoalescedRDD" });
  return call.narrow(shown, [steps.fused("values")]);
}

export function sortByKey(
  call: Call,
  parent: Lineage,
  ascending: boolean,
  given?: number,
): Lineage {
  call.flag("ascending", ascending);
  const count = given === undefined ? Math.max(1, parent.numPartitions) : call.partitions(given);
  const partitioner = new SamplingPartitioner(count, parent, ascending, call.site);
  return shuffled(call, { kind: "sort", ascending }, parent, partitioner);
}

export function cartesian(call: Call, left: Lineage, right: Lineage): Lineage {
  return call.node({
    className: "CartesianRDD",
    dependencies: [
      {
        kind: "narrow",
        parent: left,
        mapping: () => ({ kind: "quotient", by: right.numPartitions }),
      },
      {
        kind: "narrow",
        parent: right,
        mapping: () => ({ kind: "remainder", by: right.numPartitions }),
      },
    ],
    operation: { kind: "head", head: { kind: "cartesian" } },
    countPartitions: () => {
      checkPartitionCount(call.site, left.numPartitions * right.numPartitions);
      return left.numPartitions * right.numPartitions;
    },
  });
}

/** Without a function, it pairs the records. */
export function zip(
  call: Call,
  parents: readonly Lineage[],
  f?: unknown,
  keepsPartitioner = false,
): Lineage {
  return call.node({
    className: `ZippedPartitionsRDD${parents.length}`,
    dependencies: narrowOn(parents),
    operation: {
      kind: "head",
      head: { kind: "zip", name: f ? "mapPartitions" : "zip" },
      args: f ? [f] : [],
    },
    partitioner: keepsPartitioner ? parents[0].partitioner : undefined,
    countPartitions: () => {
      const counts = parents.map((parent) => parent.numPartitions);
      if (new Set(counts).size === 1) return counts[0];
      return call.fail(
        `Can't zip RDDs with unequal numbers of partitions: List(${counts.join(", ")})`,
      );
    },
  });
}

export function zipWithIndex(call: Call, parent: Lineage): Lineage {
  const firstIndexes = (counts: number[]): number[] => {
    let next = 0;
    return counts.map((count) => (next += count) - count);
  };
  const counting = withSteps(parent, call.site, [steps.summary("count")]);
  const measure =
    parent.numPartitions > 1 ? new Measurement(counting, firstIndexes, true) : () => [0];
  const step = { ...steps.made("map", "withIndex"), measure };
  return call.narrow(parent, [step], { className: "ZippedWithIndexRDD" });
}
