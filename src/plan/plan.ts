/** The physical plan of a job: plain data, which a backend can send anywhere. */
import type { Code } from "../closure/format/code.ts";
import type { RddInfo, StorageLevelInfo } from "../events/events.ts";
import type { InputSpec } from "../io/formats/table.ts";
import type { SkippedFiles } from "../io/input.ts";
import type { InputPartition } from "../io/splits.ts";
import type { Block } from "../records/codec/format.ts";
import type { StepKind } from "./steps.ts";

export interface Plan {
  readonly finalNodeId: number;
  readonly nodes: ReadonlyMap<number, PlanNode>;
  readonly shuffles: ReadonlyMap<number, ShufflePlan>;
  /** The classes whose instances may be among the records. */
  readonly classes: Code;
  /** The staging folder of each `saveTo` path. */
  readonly sideFolders?: ReadonlyMap<string, string>;
}

/** A fused pipeline: a head that makes records from the inputs, and the steps that follow it. */
export interface PlanNode {
  readonly id: number;
  readonly numPartitions: number;
  readonly inputs: readonly Input[];
  readonly head: Head;
  readonly callSite: string;
  readonly steps: readonly Step[];
  /** Revives to the arguments of the head, and then those of each step. Absent if there are none. */
  readonly code?: Code;
  /** What each partition reads, for a head that reads files. */
  readonly splits?: readonly InputPartition[];
  /** The input's files that `splits` leaves out. */
  readonly skipped?: SkippedFiles;
  /** Where its partitions are stored, if it is cached or checkpointed. */
  readonly cache?: CachePlan;
  /** False if its records are certain to be produced synchronously. */
  readonly mayBeAsync: boolean;
  /** Whether a keyed head must give the same order when it spills. See order.ts. */
  readonly keepsOrder?: boolean;
  /** The RDDs that were fused into it, the last one first. */
  readonly rdds: readonly RddInfo[];
}

export type Head =
  | { readonly kind: "files"; readonly spec: InputSpec }
  | {
      readonly kind: "range";
      readonly start: number;
      readonly step: number;
      readonly count: number;
    }
  /** The records of every parent partition, one after the other. */
  | { readonly kind: "concat" }
  /** Its argument is an `Aggregator`. */
  | { readonly kind: "combine" }
  | { readonly kind: "group" }
  | { readonly kind: "join"; readonly type: "inner" | "left" | "right" | "full" | "anti" }
  | { readonly kind: "sort"; readonly ascending: boolean }
  | { readonly kind: "cartesian" }
  | { readonly kind: "zip"; readonly name: "zip" | "mapPartitions" }
  /** Has no inputs: its records are read from the node's `cache`. */
  | { readonly kind: "checkpoint" };

export type Step = StepKind & {
  readonly callSite: string;
  /** What the driver measured for it, such as the first index of each partition. */
  readonly measured?: unknown;
};

/** Combines a key's values, starting from `create(first)`, `zero`, or else the first value. */
export interface Aggregator {
  readonly create?: (value: never) => unknown;
  readonly zero?: readonly [unknown];
  readonly mergeValue: (combined: never, value: never) => unknown;
  readonly mergeCombiners?: (a: never, b: never) => unknown;
}

export type Input =
  | { readonly kind: "narrow"; readonly nodeId: number; readonly mapping: PartitionMapping }
  | { readonly kind: "shuffle"; readonly shuffleId: number }
  /** Blocks that the driver has published: the slices of `parallelize`. */
  | { readonly kind: "published"; readonly id: number };

/** Which partitions of a parent each partition of its child reads. */
export type PartitionMapping =
  | { readonly kind: "same" }
  /** A union: the parent's partitions lie from `start` on. */
  | { readonly kind: "range"; readonly start: number; readonly length: number }
  /** A coalesce: `parents` partitions, gathered into `groups` runs of neighbours. */
  | { readonly kind: "groups"; readonly parents: number; readonly groups: number }
  /** The two sides of a cartesian product. */
  | { readonly kind: "quotient" | "remainder"; readonly by: number };

export function parentPartitions(mapping: PartitionMapping, partition: number): number[] {
  switch (mapping.kind) {
    case "same":
      return [partition];
    case "range": {
      const offset = partition - mapping.start;
      return offset >= 0 && offset < mapping.length ? [offset] : [];
    }
    case "groups": {
      const [start, end] = sliceBounds(mapping.parents, mapping.groups, partition);
      return Array.from({ length: end - start }, (_, i) => start + i);
    }
    case "quotient":
      return [Math.floor(partition / mapping.by)];
    case "remainder":
      return [partition % mapping.by];
  }
}

/** Where one of `slices` even slices of `length` items starts and ends, as Spark cuts them. */
export function sliceBounds(length: number, slices: number, slice: number): [number, number] {
  const boundary = (at: number): number => Number((BigInt(at) * BigInt(length)) / BigInt(slices));
  return [boundary(slice), boundary(slice + 1)];
}

/** A cache or a checkpoint. */
export interface CachePlan {
  readonly id: number;
  readonly rddId: number;
  readonly level: StorageLevelInfo;
  readonly isCheckpoint: boolean;
  /** Where a reliable checkpoint goes. Anything else goes in the scratch folder. */
  readonly directory?: string;
}

export interface StoredSize {
  readonly partitions: number;
  readonly memoryBytes: number;
  readonly diskBytes: number;
}

export interface ShufflePlan {
  readonly id: number;
  /** The node whose pairs are shuffled. */
  readonly nodeId: number;
  readonly placement: PlacementPlan;
  readonly callSite: string;
  /** Revives to `[aggregator, partitioner]`, for a map-side combine and a custom partitioner. */
  readonly code?: Code;
}

export type PlacementPlan = { readonly numPartitions: number } & (
  | { readonly kind: "hash" | "custom" }
  | { readonly kind: "range"; readonly bounds: readonly Block[]; readonly ascending: boolean }
);

/** Names data that a backend keeps between jobs. */
export interface MaterializationId {
  readonly kind: "shuffle" | "cache" | "published" | "broadcast";
  readonly id: number;
}
