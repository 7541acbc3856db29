import type { StageInfo } from "../events/events.ts";
import type { Plan, PlanNode, ShufflePlan } from "../plan/plan.ts";
import { stageNodes } from "../plan/stages.ts";
import type { ActiveJob } from "./job.ts";

/**
 * Tasks that all run the same pipeline, each on its own partition. A shuffle-map stage writes a
 * shuffle, and may serve several jobs. A result stage sends one job's results to the driver.
 */
export class Stage {
  readonly node: PlanNode;
  /** The jobs that have it among their stages. */
  readonly jobs = new Set<ActiveJob>();
  /** The latest attempt, or the stage as it is before any. */
  info: StageInfo;

  constructor(
    readonly id: number,
    /** The job that it was made for, which may have ended since. */
    readonly firstJob: ActiveJob,
    /** What it writes. A result stage has none. */
    readonly shuffle: ShufflePlan | undefined,
    readonly parents: readonly Stage[],
  ) {
    this.node = this.plan.nodes.get(shuffle?.nodeId ?? this.plan.finalNodeId)!;
    const rddInfos = stageNodes(this.plan, this.node).flatMap((node) => node.rdds);
    this.info = {
      stageId: id,
      attemptNumber: 0,
      name: shuffle ? (rddInfos[0]?.callSite ?? shuffle.callSite) : firstJob.callSite,
      numTasks: this.numOutputs,
      parentIds: parents.map((parent) => parent.id),
      rddInfos,
      shuffleDepId: shuffle?.id,
    };
  }

  get plan(): Plan {
    return this.firstJob.plan;
  }

  get numOutputs(): number {
    return this.shuffle ? this.node.numPartitions : this.firstJob.partitions.length;
  }

  partitionOf(output: number): number {
    return this.shuffle ? output : this.firstJob.partitions[output];
  }

  /** Its last RDD, such as `ShuffledRDD[4] at reduceByKey at job.ts:12`. */
  get rddText(): string {
    const [rdd] = this.info.rddInfos;
    if (rdd === undefined) return this.info.name;
    const name = rdd.name === rdd.className ? "" : `${rdd.name} `;
    return `${name}${rdd.className}[${rdd.id}] at ${rdd.callSite}`;
  }

  toString(): string {
    return `${this.shuffle ? "ShuffleMapStage" : "ResultStage"} ${this.id}`;
  }
}
