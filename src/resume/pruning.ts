/**
 * Decides which entries a run has replaced. That a run did not use an entry is not enough: it may
 * have been a trial with `take`, have read other input, or have failed before it got there.
 */
import type { TaskDescription } from "../executor/task.ts";
import type { Plan, PlanNode } from "../plan/plan.ts";
import { stageNodes } from "../plan/stages.ts";
import type { ActiveJob } from "../scheduler/job.ts";
import type { Stage } from "../scheduler/stage.ts";
import type { Place } from "./entries.ts";
import type { Places } from "./places.ts";

export interface EndedJob {
  readonly limit?: TaskDescription["limit"];
  readonly isMeasurement?: boolean;
}

export class Pruning {
  /** Whether the last action computed all of its RDD. */
  private endedWhole = false;
  private readonly stages = new WeakMap<ActiveJob, Map<Stage, Place>>();
  /** The places in which the run has written entries, and those in which it has all that it needs. */
  private readonly written = new Set<string>();
  private readonly filled = new Set<string>();
  /** The inputs that whole actions have read, each with a kind of entry that they replace. */
  private readonly covered = new Set<string>();

  constructor(
    private readonly places: Places,
    private readonly isComplete: (node: PlanNode) => boolean,
  ) {}

  reached(stage: Stage, place: Place): void {
    const stages = this.stages.get(stage.firstJob) ?? new Map<Stage, Place>();
    this.stages.set(stage.firstJob, stages.set(stage, place));
  }

  wrote({ scope, shape }: Place): void {
    this.written.add(`${scope} ${shape}`);
  }

  /** `isFinished` unless the job failed, or its reader left early. */
  jobEnded(active: ActiveJob, job: EndedJob, isFinished: boolean): void {
    const { plan, partitions } = active;
    const { numPartitions } = plan.nodes.get(plan.finalNodeId)!;
    const isWhole = job.limit
      ? job.limit.countsRest && partitions.at(-1) === numPartitions - 1
      : partitions.length === numPartitions;
    this.endedWhole = isFinished && isWhole && !job.isMeasurement;
    if (!isFinished) return;
    for (const [stage, place] of this.stages.get(active) ?? []) {
      const caches = stageNodes(plan, stage.node).filter(this.isComplete);
      const filled = caches.map((node) => this.places.ofNode(plan, node));
      if (stage.shuffle || isWhole || job.limit) filled.push(place);
      for (const { scope, shape } of filled) this.filled.add(`${scope} ${shape}`);
      if (this.endedWhole && !stage.shuffle) this.cover(plan, place.kind);
    }
  }

  /** Whether the run has computed other outputs for the very same steps. */
  readonly isRedone = ({ scope, shape }: Place): boolean =>
    this.written.has(`${scope} ${shape}`) && this.filled.has(`${scope} ${shape}`);

  /**
   * Whether the run has gone through the same input to its end, by whatever steps. A run that only
   * counts it, and then takes a few records, is a trial.
   */
  readonly isCovered = ({ scope, kind }: Place): boolean => {
    const covers = (it: Place["kind"]): boolean => this.covered.has(`${scope} ${it}`);
    return covers(kind) && (this.endedWhole || covers("save") || covers("foreach"));
  };

  private cover(plan: Plan, kind: Place["kind"]): void {
    for (const node of plan.nodes.values()) {
      const { scope } = this.places.ofNode(plan, node);
      this.covered.add(`${scope} records`).add(`${scope} ${kind}`);
    }
  }
}
