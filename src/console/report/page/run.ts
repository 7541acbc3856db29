import { STATE_WORDS, type StageState } from "../../../events/status.ts";
import { findingsOf, type Finding } from "../findings.ts";
import type { ReportData, ReportJob, ReportRdd, ReportStage } from "../report-data.ts";

/** What was still running or waiting when the run ended never finished. */
const WORDS_AT_END = { ...STATE_WORDS, active: "unfinished", pending: "not run" };

/** For each state of a job, the state of a stage that looks the same, and its sign. */
export const JOB_STATES = {
  succeeded: { kind: "complete", sign: "✓" },
  failed: { kind: "failed", sign: "✗" },
  cancelled: { kind: "cancelled", sign: "■" },
  running: { kind: "active", sign: "●" },
};

/** An update leaves most stages as they are. */
const knownFindings = new WeakMap<ReportStage, Finding[]>();

export class Run {
  private readonly stages: ReadonlyMap<number, ReportStage>;
  readonly rdds: ReadonlyMap<number, ReportRdd>;
  /** Whether the page is live, and the run still goes on. */
  readonly isRunning: boolean;
  /** The job whose error ended the run. */
  readonly fatalJob: ReportJob | undefined;

  constructor(
    readonly data: ReportData,
    readonly isCutOff: boolean,
  ) {
    const { stages, rdds, jobs, isLive, application } = data;
    this.stages = new Map(stages.map((stage) => [stage.stageId, stage]));
    this.rdds = new Map(rdds.map((rdd) => [rdd.id, rdd]));
    this.isRunning = isLive && !isCutOff && application.endTime === undefined;
    const error = application.failure?.error;
    this.fatalJob = jobs.findLast(
      ({ failureReason }) => failureReason && error?.includes(failureReason),
    );
  }

  /** Lowest id first, which puts parents before their children. */
  stagesOf(job: ReportJob): ReportStage[] {
    return job.stageIds.toSorted((a, b) => a - b).flatMap((id) => this.stages.get(id) ?? []);
  }

  rddsOf(stage: ReportStage): ReportRdd[] {
    return stage.rddIds.flatMap((id) => this.rdds.get(id) ?? []);
  }

  findingsOf(stage: ReportStage): Finding[] {
    if (!knownFindings.has(stage)) knownFindings.set(stage, findingsOf(stage));
    return knownFindings.get(stage)!;
  }

  stateOf(stage: ReportStage, job: ReportJob): StageState {
    return job.skippedStageIds.includes(stage.stageId) ? "skipped" : stage.state;
  }

  hasRun(stage: ReportStage, job: ReportJob): boolean {
    return stage.submissionTime !== undefined && this.stateOf(stage, job) !== "skipped";
  }

  stageWord(stage: ReportStage, job: ReportJob): string {
    const state = this.stateOf(stage, job);
    if (!this.isRunning) return WORDS_AT_END[state];
    return state === "active" && stage.workingTime === 0 ? "queued" : STATE_WORDS[state];
  }

  jobWord({ state }: ReportJob): string {
    return state === "running" && !this.isRunning ? "unfinished" : state;
  }

  /** The first job that had to run the stage. */
  jobThatRan(stageId: number): ReportJob | undefined {
    return this.data.jobs.find(
      (job) => job.stageIds.includes(stageId) && !job.skippedStageIds.includes(stageId),
    );
  }

  /** The latest stage, of any job, that wrote the output for which this stage was skipped. */
  producerOf(skipped: ReportStage, job: ReportJob): ReportStage | undefined {
    return this.data.stages.findLast(
      (stage) =>
        stage.state === "complete" &&
        stage.completionTime! <= (job.completionTime ?? Infinity) &&
        stage.totals.shuffleWriteRecords > 0 &&
        stage.rddIds.at(-1) === skipped.rddIds.at(-1),
    );
  }

  /** From its submission to its end, with any wait for a core. */
  elapsed({ submissionTime, completionTime }: ReportJob | ReportStage): number {
    if (submissionTime === undefined) return 0;
    return (completionTime ?? this.data.lastTime) - submissionTime;
  }

  /** The job to show first: the one that is running, that ended the run, or that worked longest. */
  mostTellingJob(): ReportJob | undefined {
    const { jobs, application } = this.data;
    const latest = (isWanted: (job: ReportJob) => boolean): ReportJob | undefined =>
      jobs.findLast(isWanted) ?? jobs.at(-1);
    if (this.isRunning) return latest(({ state }) => state === "running");
    if (application.failure?.error) return this.fatalJob ?? latest((job) => job.state !== "failed");
    if (application.failure) return jobs.at(-1);
    const workingTime = (job: ReportJob): number =>
      this.stagesRunBy(job).reduce((sum, stage) => sum + stage.workingTime, 0);
    return jobs.findLast(({ state }) => state === "failed") ?? largest(jobs, workingTime);
  }

  mostTellingStage(job: ReportJob): ReportStage | undefined {
    const stages = this.stagesRunBy(job);
    return (
      stages.find(({ state }) => state === "failed") ??
      stages.find(({ state, runningTasks }) => state === "active" && runningTasks.length > 0) ??
      largest(stages, ({ workingTime }) => workingTime) ??
      this.stagesOf(job).at(-1)
    );
  }

  private stagesRunBy(job: ReportJob): ReportStage[] {
    const skipped = new Set(job.skippedStageIds);
    return this.stagesOf(job).filter(({ stageId }) => !skipped.has(stageId));
  }
}

function largest<Item>(items: readonly Item[], size: (item: Item) => number): Item | undefined {
  const sizes = items.map(size);
  return items[sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b), 0))];
}

export function linkTo(job: ReportJob, stageId?: number): string {
  return stageId === undefined ? `#job=${job.jobId}` : `#job=${job.jobId}&stage=${stageId}`;
}
