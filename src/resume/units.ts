/**
 * Names the units of work. A task is one unit, and each partition that it caches is another, so
 * that a cache outlives a change to what follows it. A unit's key covers the fingerprints of its
 * nodes, its input files, and the *origins* of the stored outputs that it reads.
 */
import { cached } from "../closure/analysis/values.ts";
import type { Plan, PlanNode, ShufflePlan } from "../plan/plan.ts";
import type { ComputedPartition, MaterializedPartition, PlannedRead } from "../plan/reads.ts";
import { parentsFirst } from "../plan/walk.ts";
import type { Stage } from "../scheduler/stage.ts";
import { Uses } from "./code-fingerprints.ts";
import { digestOf } from "./digest.ts";
import type { Part, PlanFingerprints } from "./plan-fingerprints.ts";

/** Stands for stored records: which unit made them, and with what checksum. */
export interface Origin {
  readonly origin: string;
  readonly classIds: readonly string[];
}

export interface Unit {
  readonly key: string;
  /** The partitions that it computes, each after those that it reads. */
  readonly members: readonly ComputedPartition[];
  readonly shuffle: ShufflePlan | undefined;
  readonly uses: Uses;
}

/** What one task reads, as far as that is known. */
export interface TaskReads {
  readonly stage: Stage;
  readonly output: number;
  readonly partition: number;
  readonly reads: readonly PlannedRead[];
  /** The places of the reads that are computed and then cached, each after those that it reads. */
  readonly cachedReads: readonly number[];
  /** By the place of a read. */
  readonly origins: Map<number, Origin>;
  readonly inputs: readonly (readonly Part[])[];
}

/** How a task's own unit ends. */
interface Ending {
  readonly shuffle: ShufflePlan | undefined;
  readonly limit: unknown;
}

/** The job that brings saved parts to one layout writes into the run's own staging folder. */
export function isKept({ node }: Stage): boolean {
  return !node.steps.some((step) => step.kind === "save" && step.spec.rewriteTo !== undefined);
}

export class Units {
  /** For each fingerprint, the outputs that have it, in the order in which they were met. */
  private readonly occurrences = new Map<string, Map<string, number>>();
  private readonly surroundings = new WeakMap<Plan, Map<string, { uses: Uses; parts: Part[] }>>();

  constructor(
    private readonly prints: PlanFingerprints,
    private readonly salt: string,
    private readonly run: {
      originOf(read: MaterializedPartition): Origin;
      /** Whether a task that computes this node caches it. */
      isCached(node: PlanNode): boolean;
      limitOf(stage: Stage): unknown;
    },
  ) {}

  readsOf(stage: Stage, output: number, reads: readonly PlannedRead[]): TaskReads {
    const computed = reads.map((read) => (read.kind === "compute" ? read : undefined));
    const origins = new Map<number, Origin>();
    for (const [at, read] of reads.entries())
      if (read.kind !== "compute") origins.set(at, this.run.originOf(read));
    const order = parentsFirst(0, (at) => computed[at]?.inputs ?? []);
    return {
      stage,
      output,
      partition: stage.partitionOf(output),
      reads,
      origins,
      cachedReads: order.filter((at) => computed[at] && this.run.isCached(computed[at].node)),
      inputs: computed.map((read) => (read ? this.prints.inputsOf(stage.plan, read) : [])),
    };
  }

  /** What all of a task's code uses, in whichever unit. */
  usesOf({ stage, reads, origins }: TaskReads): Uses {
    const nodes = reads.flatMap((read) => (read.kind === "compute" ? read.node : []));
    const classIds = new Set([...origins.values()].flatMap((it) => it.classIds));
    return this.surroundingsOf(stage.plan, nodes, stage.shuffle, [...classIds].sort()).uses;
  }

  ofTask(task: TaskReads): Unit | undefined {
    const { shuffle, firstJob } = task.stage;
    const output = `${shuffle ? `shuffle ${shuffle.id}` : `job ${firstJob.id}`} ${task.output}`;
    return this.of(task, 0, output, { shuffle, limit: this.run.limitOf(task.stage) });
  }

  /** `at` is one of the task's `cachedReads`. */
  ofCache(task: TaskReads, at: number): Unit | undefined {
    const { node, partition } = task.reads[at] as ComputedPartition;
    return this.of(task, at, `cache ${node.cache!.id} ${partition}`);
  }

  /** Undefined while it reads something that has yet to be computed. */
  private of(task: TaskReads, root: number, output: string, ending?: Ending): Unit | undefined {
    const { stage, reads, origins, inputs } = task;
    const stored = new Set(task.cachedReads.filter((at) => at !== root || ending));
    const computed = (at: number): ComputedPartition | undefined =>
      reads[at].kind === "compute" && !stored.has(at) ? reads[at] : undefined;
    const order = parentsFirst(root, (at) => computed(at)?.inputs ?? []);
    const numbers = new Map(order.map((at, number) => [at, number]));
    const classIds = new Set<string>();
    const description: unknown[] = [];
    for (const at of order) {
      const read = computed(at);
      if (read) {
        const parents = read.inputs.map((input) => numbers.get(input));
        const { digest } = this.prints.ofNode(read.node);
        const files = inputs[at].map((part) => part.digest);
        description.push([digest, parents, files, this.prints.positionOf(read)]);
        continue;
      }
      const origin = origins.get(at);
      if (origin === undefined) return undefined;
      for (const id of origin.classIds) classIds.add(id);
      description.push([origin.origin, reads[at].kind === "shuffle" && reads[at].partition]);
    }
    const members = order.flatMap((at) => computed(at) ?? []);
    const shuffle = ending?.shuffle;
    const { uses, parts } = this.surroundingsOf(
      stage.plan,
      members.map(({ node }) => node),
      shuffle,
      [...classIds].sort(),
    );
    const { accumulators } = uses;
    const fingerprint = digestOf(
      this.salt,
      description,
      ending && [shuffle && this.prints.ofShuffle(shuffle).digest, ending.limit],
      parts.map(({ digest }) => digest),
      // Which of the functions add to the same accumulator.
      accumulators.map((id) => accumulators.indexOf(id)),
    );
    return { key: this.keyOf(fingerprint, output), members, shuffle, uses };
  }

  /**
   * `output` says what the work makes in this run. Equal work for two outputs, such as a `foreach`
   * that is called twice, gets two keys.
   */
  keyOf(fingerprint: string, output: string): string {
    const outputs = cached(this.occurrences, fingerprint, () => new Map<string, number>());
    return digestOf(
      this.salt,
      fingerprint,
      cached(outputs, output, () => outputs.size),
    );
  }

  /** Most tasks of a stage have the same. */
  surroundingsOf(
    plan: Plan,
    members: readonly PlanNode[],
    shuffle: ShufflePlan | undefined,
    classIds: readonly string[],
  ): { uses: Uses; parts: Part[] } {
    const nodes = [...new Set(members)];
    const name = [nodes.map(({ id }) => id), shuffle?.id, classIds].join(" ");
    if (!this.surroundings.has(plan)) this.surroundings.set(plan, new Map());
    return cached(this.surroundings.get(plan)!, name, () => {
      const uses = new Uses();
      for (const node of nodes) uses.addAll(this.prints.ofNode(node).uses);
      if (shuffle) uses.addAll(this.prints.ofShuffle(shuffle).uses);
      return { uses, parts: this.prints.surroundingsOf(plan, uses, classIds) };
    });
  }
}
