/** Operators on the keys of several RDDs. They show Spark's nodes, and run as a hash join. */
import { isOnEverySide, keepFirst } from "../../operators/reducers.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { ByOwnKeyPartitioner, HashPartitioner } from "../../plan/partitioner.ts";
import { SamplingPartitioner } from "../../plan/range-bounds.ts";
import { steps } from "../../plan/steps.ts";
import { type Call, KEEP } from "../engine/call.ts";
import type { Partitioning } from "../types.ts";
import { reducing, withNull } from "./aggregation.ts";
import { byKey, isPartitionedBy, partitionerFor } from "./partitioning.ts";

/** For a side of which only the keys matter, however often one is repeated. */
const ONE_PER_KEY = reducing(keepFirst);

export function cogroup(call: Call, parents: readonly Lineage[], given?: Partitioning): Lineage {
  const partitioner = partitionerFor(call, given, parents);
  return call.narrow(
    byKey(call, "CoGroupedRDD", { kind: "group" }, parents, partitioner),
    [],
    KEEP,
  );
}

export function join(
  call: Call,
  type: "inner" | "left" | "right" | "full",
  parents: readonly [Lineage, Lineage],
  given?: Partitioning,
): Lineage {
  const partitioner = partitionerFor(call, given, parents);
  const joined = byKey(call, "CoGroupedRDD", { kind: "join", type }, parents, partitioner);
  return call.narrow(call.narrow(joined, [], KEEP), [], KEEP);
}

export function intersection(
  call: Call,
  parents: readonly Lineage[],
  given?: Partitioning,
): Lineage {
  const sides = parents.map((parent) => withNull(call, parent));
  const partitioner = partitionerFor(call, given, sides);
  const thinned = sides.map(() => ONE_PER_KEY);
  const groups = byKey(call, "CoGroupedRDD", { kind: "group" }, sides, partitioner, thinned);
  const shared = call.narrow(
    call.narrow(groups, [], KEEP),
    [steps.fused("filter", isOnEverySide)],
    KEEP,
  );
  return call.narrow(shared, [steps.fused("keys")]);
}

export function subtractByKey(
  call: Call,
  parents: readonly [Lineage, Lineage],
  given?: Partitioning,
): Lineage {
  const partitioner = partitionerFor(call, given ?? ownPartitioning(parents), parents);
  const head = { kind: "join", type: "anti" } as const;
  return byKey(call, "SubtractedRDD", head, parents, partitioner, [undefined, ONE_PER_KEY]);
}

export function subtract(
  call: Call,
  parents: readonly [Lineage, Lineage],
  given?: Partitioning,
): Lineage {
  const [left, right] = parents;
  let partitioner = partitionerFor(call, given ?? ownPartitioning(parents), parents);
  if (isPartitionedBy(left, partitioner)) {
    // Whole pairs become keys here, and the partitioner knows only the pairs' own keys.
    partitioner =
      partitioner instanceof SamplingPartitioner
        ? new HashPartitioner(partitioner.numPartitions)
        : new ByOwnKeyPartitioner(partitioner);
  }
  const rest = subtractByKey(call, [withNull(call, left), withNull(call, right)], partitioner);
  return call.narrow(rest, [steps.fused("keys")]);
}

function ownPartitioning([left, right]: readonly Lineage[]): Partitioning {
  if (left.numPartitions === 0) return new HashPartitioner(right.numPartitions);
  return left.partitioner ?? left.numPartitions;
}
