import type { Input } from "../io/input.ts";
import type { Partitioner } from "./partitioner.ts";
import type { Aggregator, Head, PartitionMapping, CachePlan } from "./plan.ts";
import { hasEffects, type LineageStep } from "./steps.ts";
import { parentsFirst } from "./walk.ts";

export type Dependency = NarrowDependency | ShuffleDependency;

/** Each partition reads a few of the parent's, in the same task. */
export interface NarrowDependency {
  readonly kind: "narrow";
  readonly parent: Lineage;
  /** A function, since counting partitions may list files. Default: one to one. */
  readonly mapping?: () => PartitionMapping;
}

/** Each partition reads a part of every partition of the parent, which ends a stage. */
export interface ShuffleDependency {
  readonly kind: "shuffle";
  readonly parent: Lineage;
  readonly partitioner: Partitioner;
  readonly callSite: string;
  /** Combines a key's values before they are written. */
  readonly aggregator?: Aggregator;
}

/** A step may need a value from the driver: the result of a `Measurement`, or of a function. */
export interface MeasuredStep extends LineageStep {
  readonly measure?: { readonly lineage: Lineage } | (() => unknown);
  /** In place of `measure`, for a value that takes what functions have captured when the action is called. */
  readonly prepare?: (action: object) => Promise<unknown>;
}

export type Operation =
  /** Steps on the only parent's records. A node without steps is there to match Spark's lineage. */
  | { readonly kind: "steps"; readonly steps: readonly MeasuredStep[] }
  /** The parents' partitions, side by side. */
  | { readonly kind: "union" }
  | ({ readonly kind: "head"; readonly head: Head } & HeadDetails);

interface HeadDetails {
  readonly args?: readonly unknown[];
  readonly input?: Input;
  readonly published?: { readonly id: number };
  /** For `parallelize`: the properties of the first record. */
  readonly columns?: readonly string[];
  readonly checkpoint?: CachePlan;
}

export type HeadOptions = HeadDetails & Pick<LineageDefinition, "partitioner" | "countPartitions">;

/** The API call that made an RDD. One call may make several. */
export interface CallSite {
  readonly id: number;
  readonly name: string;
  /** Such as `map at job.ts:12`. */
  readonly site: string;
}

export interface LineageDefinition {
  readonly className: string;
  readonly dependencies: readonly Dependency[];
  readonly operation: Operation;
  readonly partitioner?: Partitioner;
  /** Called after the parents are counted. Default: the partitioner's count, or the first parent's. */
  readonly countPartitions?: () => number;
}

/** The id of a node that vonk adds to the user's RDD for one job. Logs and reports omit it. */
export const HIDDEN = -1;

/**
 * What defines an RDD, as in Spark: its partitions, its dependencies, how a partition is computed
 * from them, and how its keys are partitioned. It computes nothing.
 */
export class Lineage {
  readonly className: string;
  readonly partitioner: Partitioner | undefined;
  /** Whether its own steps call the outside world, which must not happen twice in one action. */
  readonly hasEffects: boolean;
  /** Whether it, or any RDD that it is made from, has such steps. */
  readonly descendsFromEffects: boolean;
  private partitionCount: number | undefined;
  /** Set once `fileInputs` is asked, so that a loop of actions walks each RDD only once. */
  private inputs: readonly Input[] | undefined;

  constructor(
    readonly id: number,
    readonly call: CallSite,
    private definition: LineageDefinition,
  ) {
    this.className = definition.className;
    this.partitioner = definition.partitioner;
    this.hasEffects = this.steps.some(hasEffects);
    this.descendsFromEffects =
      this.hasEffects || this.dependencies.some(({ parent }) => parent.descendsFromEffects);
  }

  get dependencies(): readonly Dependency[] {
    return this.definition.dependencies;
  }

  get operation(): Operation {
    return this.definition.operation;
  }

  get steps(): readonly MeasuredStep[] {
    return this.operation.kind === "steps" ? this.operation.steps : [];
  }

  get parents(): Lineage[] {
    return this.dependencies.map((dependency) => dependency.parent);
  }

  get numPartitions(): number {
    if (this.partitionCount === undefined) {
      const uncounted = (node: Lineage): Lineage[] =>
        node.parents.filter((parent) => parent.partitionCount === undefined);
      for (const node of parentsFirst<Lineage>(this, uncounted)) {
        node.partitionCount =
          node.definition.countPartitions?.() ??
          (node.partitioner ?? node.parents[0]).numPartitions;
      }
    }
    return this.partitionCount!;
  }

  /** The checkpoint that this node reads, if it stands for one. */
  get readsCheckpoint(): CachePlan | undefined {
    return this.operation.kind === "head" ? this.operation.checkpoint : undefined;
  }

  /** The files that its records come from. */
  fileInputs(): readonly Input[] {
    const nodes = parentsFirst<Lineage>(this, (node) => (node.inputs ? [] : node.parents));
    const all = nodes.flatMap(
      ({ inputs, operation }) => inputs ?? (operation.kind === "head" ? operation.input : []) ?? [],
    );
    return (this.inputs ??= [...new Set(all)]);
  }

  /**
   * Replaces its ancestors by a checkpoint of its own records. Only `Materializations` calls this.
   * The references must really go, or a long loop would keep every earlier shuffle alive.
   */
  truncate(checkpoint: Lineage): void {
    this.inputs = this.fileInputs();
    this.definition = stepsOn(checkpoint, []);
  }

  toString(): string {
    return `${this.className}[${this.id}] at ${this.call.site}`;
  }
}

/** `parent` with the steps of an action on top. */
export function withSteps(parent: Lineage, site: string, steps: readonly MeasuredStep[]): Lineage {
  return new Lineage(HIDDEN, { id: HIDDEN, name: "", site }, stepsOn(parent, steps));
}

export function stepsOn(parent: Lineage, steps: readonly MeasuredStep[]): LineageDefinition {
  return {
    className: "MapPartitionsRDD",
    dependencies: [{ kind: "narrow", parent }],
    operation: { kind: "steps", steps },
  };
}
