import { CachedRdds } from "./cached-rdds.ts";
import {
  addMetrics,
  emptyTaskMetrics,
  type SparkEvents,
  type SparkListener,
  type StageInfo,
  type TaskMetrics,
} from "./events.ts";
import type {
  AccumulatorStatus,
  ApplicationStatus,
  ExecutorStatus,
  JobStatus,
  StageStatus,
  TaskStatus,
} from "./status.ts";

/** How many of each the store keeps. The oldest go first, and never one that is still running. */
const DEFAULT_RETENTION = {
  jobs: 1000,
  stages: 2000,
  tasks: 50_000,
  executors: 1000,
  accumulators: 100,
};

const FAILED_STAGE = /Job aborted due to stage failure: (?:Task \d+ in stage|\w+Stage) (\d+)/;

export type Retention = typeof DEFAULT_RETENTION;

/** Folds the events of a run into its present state, in bounded memory. Views only read it. */
export class StatusStore implements SparkListener {
  application: ApplicationStatus | undefined;
  /** What was dropped to stay within the retention, so that a view can say so. */
  readonly forgotten = { jobs: 0, stages: 0, tasks: 0 };
  readonly caches = new CachedRdds();

  private readonly jobsById = new Map<number, JobStatus>();
  private readonly attemptsByStageId = new Map<number, StageStatus[]>();
  private readonly executorsById = new Map<string, ExecutorStatus>();
  private readonly accumulatorsById = new Map<number, AccumulatorStatus>();
  private readonly runningJobs = new Set<JobStatus>();
  private readonly runningStages = new Set<StageStatus>();
  private readonly retention: Retention;
  private keptTasks = 0;

  constructor(retention: Partial<Retention> = {}) {
    this.retention = { ...DEFAULT_RETENTION, ...retention };
  }

  jobs(): JobStatus[] {
    return [...this.jobsById.values()];
  }

  activeJobs(): JobStatus[] {
    return [...this.runningJobs];
  }

  attemptsByStage(): StageStatus[][] {
    return [...this.attemptsByStageId.values()];
  }

  stages(): StageStatus[] {
    return this.attemptsByStage().flat();
  }

  /** Lowest id first. */
  activeStages(): StageStatus[] {
    return [...this.runningStages].sort((a, b) => a.info.stageId - b.info.stageId);
  }

  /** One attempt of a stage; by default its latest. */
  stage(stageId: number, attemptNumber?: number): StageStatus | undefined {
    const attempts = this.attemptsByStageId.get(stageId);
    if (attemptNumber === undefined) return attempts?.at(-1);
    return attempts?.find(({ info }) => info.attemptNumber === attemptNumber);
  }

  executors(): ExecutorStatus[] {
    return [...this.executorsById.values()];
  }

  /** The named ones, with what running tasks have added so far. */
  accumulators(): AccumulatorStatus[] {
    const running = this.activeStages().flatMap(({ runningTasks }) => [...runningTasks.values()]);
    return [...this.accumulatorsById.values()].map(({ id, name, value }) => ({
      id,
      name,
      value: running.reduce((sum, { metrics }) => sum + (metrics.accumulators?.[id] ?? 0), value),
    }));
  }

  onApplicationStart({ time, ...application }: SparkEvents["onApplicationStart"]): void {
    this.application = { ...application, startTime: time };
  }

  onApplicationEnd({ time }: SparkEvents["onApplicationEnd"]): void {
    if (this.application) this.application.endTime = time;
  }

  onDriverFailure(failure: SparkEvents["onDriverFailure"]): void {
    if (this.application) this.application.failure ??= failure;
  }

  onJobStart({ jobId, time, stageIds, stageInfos, properties }: SparkEvents["onJobStart"]): void {
    const job: JobStatus = {
      jobId,
      name: properties["callSite.short"] ?? `Job ${jobId}`,
      group: properties["spark.jobGroup.id"],
      description: properties["spark.job.description"],
      stageIds,
      submissionTime: time,
      state: "running",
    };
    this.jobsById.set(jobId, job);
    this.runningJobs.add(job);
    for (const info of stageInfos) if (!this.stage(info.stageId)) this.addStage(info);
  }

  onJobEnd({ jobId, time, jobResult }: SparkEvents["onJobEnd"]): void {
    const job = this.jobsById.get(jobId);
    if (!job) return;
    this.runningJobs.delete(job);
    job.completionTime = time;
    if (jobResult.kind === "JobFailed") job.failureReason = jobResult.exception.message;
    job.state = job.failureReason === undefined ? "succeeded" : endedBy(job.failureReason);

    const needed = new Set(this.activeJobs().flatMap(({ stageIds }) => stageIds));
    for (const stageId of job.stageIds) {
      const stage = this.stage(stageId);
      if (stage?.state !== "pending" || needed.has(stageId)) continue;
      stage.state = job.state === "succeeded" ? "skipped" : "unreached";
    }
    this.forgetOldJobs();
    this.forgetOldStages(needed);
  }

  onStageResumed({ stageId, reusedTasks, reasons }: SparkEvents["onStageResumed"]): void {
    const stage = this.stage(stageId, 0);
    if (!stage) return;
    stage.resumed = { reusedTasks, reasons };
    if (stage.info.submissionTime === undefined && reusedTasks >= stage.info.numTasks) {
      stage.state = "reused";
      this.skipPendingAncestors(stage.info);
    }
  }

  onStageSubmitted({ stageInfo }: SparkEvents["onStageSubmitted"]): void {
    const stage =
      this.stage(stageInfo.stageId, stageInfo.attemptNumber) ?? this.addStage(stageInfo);
    stage.info = stageInfo;
    stage.state = "active";
    this.runningStages.add(stage);
    this.noteCaches(stage);
    this.skipPendingAncestors(stageInfo);
  }

  onStageCompleted({ stageInfo }: SparkEvents["onStageCompleted"]): void {
    const stage = this.stage(stageInfo.stageId, stageInfo.attemptNumber);
    if (!stage) return;
    stage.info = stageInfo;
    const { stageId, failureReason } = stageInfo;
    stage.state = failureReason === undefined ? "complete" : stageEndedBy(failureReason, stageId);
    // An RDD that is persisted for a second time is known as such only by its new blocks.
    const persisted = this.caches.persistedIn(stageInfo).map(({ id }) => id);
    stage.persistedRddIds = [...new Set([...stage.persistedRddIds, ...persisted])];
    if (stage.state === "complete") this.caches.stageSucceeded(stageInfo);
    this.runningStages.delete(stage);
  }

  onTaskStart({ stageId, stageAttemptId, taskInfo }: SparkEvents["onTaskStart"]): void {
    const task: TaskStatus = { stageId, info: taskInfo, metrics: emptyTaskMetrics() };
    const stage = this.stage(stageId, stageAttemptId);
    if (stage?.runningTasks.size === 0) startWork(stage, taskInfo.launchTime);
    stage?.runningTasks.set(taskInfo.taskId, task);
    if (stage && taskInfo.attemptNumber > 0) stage.retriedTasks++;
    this.executorsById.get(taskInfo.executorId)?.runningTasks.set(taskInfo.taskId, task);
  }

  onTaskProgress(event: SparkEvents["onTaskProgress"]): void {
    const stage = this.stage(event.stageId, event.stageAttemptId);
    const task = stage?.runningTasks.get(event.taskInfo.taskId);
    if (!stage || !task) return;
    task.fraction = event.fraction;
    replaceMetrics(stage, task, event.taskMetrics);
  }

  onTaskEnd(event: SparkEvents["onTaskEnd"]): void {
    const { stageId, taskInfo: info, reason } = event;
    const succeeded = reason.kind === "Success";
    const killed = reason.kind === "TaskKilled";
    const executor = this.executorsById.get(info.executorId);
    if (executor) {
      executor.runningTasks.delete(info.taskId);
      if (succeeded) executor.finishedTasks++;
      else if (!killed) executor.failedTasks++;
    }

    const stage = this.stage(stageId, event.stageAttemptId);
    if (!stage) return;
    // An event log may hold a task's end without its start.
    const started = stage.runningTasks.get(info.taskId);
    const task: TaskStatus = started ?? { stageId, info, metrics: emptyTaskMetrics() };
    task.info = info;
    task.reason = reason;
    replaceMetrics(stage, task, event.taskMetrics);
    if (!succeeded && !killed) discountFailedAttempt(stage, task);
    if (stage.runningTasks.size === 0) startWork(stage, info.launchTime);
    workUntil(stage, info.finishTime ?? info.launchTime);
    stage.runningTasks.delete(info.taskId);
    stage.endedTasks.push(task);
    if (succeeded) stage.finishedTasks++;
    else if (killed) stage.killedTasks++;
    else stage.failedTasks++;
    if (++this.keptTasks > this.retention.tasks) this.forgetOldTasks();
  }

  onAccumulatorUpdated(accumulator: SparkEvents["onAccumulatorUpdated"]): void {
    const { accumulatorsById } = this;
    accumulatorsById.set(accumulator.id, accumulator);
    if (accumulatorsById.size > this.retention.accumulators) {
      accumulatorsById.delete([...accumulatorsById.keys()][0]);
    }
  }

  onExecutorAdded({ executorId, time }: SparkEvents["onExecutorAdded"]): void {
    this.executorsById.set(executorId, {
      executorId,
      addTime: time,
      runningTasks: new Map(),
      finishedTasks: 0,
      failedTasks: 0,
    });
    for (const [id, executor] of this.executorsById) {
      if (this.executorsById.size <= this.retention.executors) break;
      if (executor.removeTime !== undefined) this.executorsById.delete(id);
    }
  }

  onExecutorRemoved({ executorId, time, reason }: SparkEvents["onExecutorRemoved"]): void {
    const executor = this.executorsById.get(executorId);
    if (!executor) return;
    executor.removeTime = time;
    executor.removeReason = reason;
  }

  onBlockUpdated(block: SparkEvents["onBlockUpdated"]): void {
    this.caches.update(block);
  }

  onUnpersistRDD({ rddId }: SparkEvents["onUnpersistRDD"]): void {
    this.caches.release(rddId);
  }

  private addStage(info: StageInfo): StageStatus {
    const stage: StageStatus = {
      info,
      state: "pending",
      runningTasks: new Map(),
      endedTasks: [],
      finishedTasks: 0,
      failedTasks: 0,
      killedTasks: 0,
      retriedTasks: 0,
      metrics: emptyTaskMetrics(),
      workedTime: 0,
      workedUntil: 0,
      persistedRddIds: [],
      cacheHitRddIds: [],
    };
    this.noteCaches(stage);
    const earlier = this.attemptsByStageId.get(info.stageId) ?? [];
    this.attemptsByStageId.set(info.stageId, [...earlier, stage]);
    return stage;
  }

  private noteCaches(stage: StageStatus): void {
    const persisted = this.caches.persistedIn(stage.info);
    stage.persistedRddIds = persisted.map(({ id }) => id);
    stage.cacheHitRddIds = persisted.filter((it) => this.caches.isComplete(it)).map(({ id }) => id);
  }

  /** A stage starts only when its input is there, so ancestors that have not run are not needed. */
  private skipPendingAncestors(info: StageInfo): void {
    const toVisit = [...info.parentIds];
    for (const stageId of toVisit) {
      const stage = this.stage(stageId);
      if (stage?.state !== "pending") continue;
      stage.state = "skipped";
      toVisit.push(...stage.info.parentIds);
    }
  }

  private forgetOldJobs(): void {
    for (const [jobId, job] of this.jobsById) {
      if (this.jobsById.size <= this.retention.jobs) break;
      if (job.state === "running") continue;
      this.jobsById.delete(jobId);
      this.forgotten.jobs++;
    }
  }

  private forgetOldStages(needed: ReadonlySet<number>): void {
    for (const [stageId, attempts] of this.attemptsByStageId) {
      if (this.attemptsByStageId.size <= this.retention.stages) break;
      if (needed.has(stageId)) continue;
      for (const stage of attempts) {
        this.forgetTasksOf(stage, stage.endedTasks.length);
        this.runningStages.delete(stage);
      }
      this.attemptsByStageId.delete(stageId);
      this.forgotten.stages++;
    }
  }

  /** Drops a tenth at once, so that the walk over the stages is rare. */
  private forgetOldTasks(): void {
    const target = Math.floor(this.retention.tasks * 0.9);
    for (const stage of this.stages()) {
      if (this.keptTasks <= target) break;
      this.forgetTasksOf(stage, Math.min(stage.endedTasks.length, this.keptTasks - target));
    }
  }

  private forgetTasksOf(stage: StageStatus, count: number): void {
    stage.endedTasks = stage.endedTasks.slice(count);
    this.keptTasks -= count;
    this.forgotten.tasks += count;
  }
}

/** Spark's events and logs mark a cancellation only in their text. Spark 4 puts an error code first. */
function endedBy(failureReason: string): "failed" | "cancelled" {
  return /^(\[\w+\] )?Job (\d+ )?cancelled\b/.test(failureReason) ? "cancelled" : "failed";
}

/** When a stage fails, the others of its job are stopped with the same reason, which names it. */
function stageEndedBy(failureReason: string, stageId: number): "failed" | "cancelled" {
  const [, culprit] = FAILED_STAGE.exec(failureReason) ?? [];
  return culprit === undefined || Number(culprit) === stageId
    ? endedBy(failureReason)
    : "cancelled";
}

function startWork(stage: StageStatus, time: number): void {
  stage.workedUntil = Math.max(stage.workedUntil, time);
}

/** A killed task may end long after its stage. */
function workUntil(stage: StageStatus, time: number): void {
  const until = Math.min(time, stage.info.completionTime ?? time);
  stage.workedTime += Math.max(0, until - stage.workedUntil);
  stage.workedUntil = Math.max(stage.workedUntil, until);
}

/** The next attempt reads and writes the same records. Its spills and calls were a cost all the same. */
function discountFailedAttempt(stage: StageStatus, { metrics }: TaskStatus): void {
  addMetrics(
    stage.metrics,
    { ...metrics, diskBytesSpilled: 0, executorRunTime: 0, callMetrics: undefined },
    -1,
  );
}

/** A task reports its totals so far, so its stage gains the difference from its last report. */
function replaceMetrics(stage: StageStatus, task: TaskStatus, latest: TaskMetrics): void {
  addMetrics(stage.metrics, task.metrics, -1);
  // A copy, since a task that runs inside the driver goes on changing its own object.
  task.metrics = emptyTaskMetrics();
  addMetrics(task.metrics, latest);
  addMetrics(stage.metrics, latest);
}
