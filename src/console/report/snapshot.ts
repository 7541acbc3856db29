import type { RddInfo, TaskEndReason } from "../../events/events.ts";
import type { Redact } from "../../events/redaction.ts";
import { StatusStore } from "../../events/status-store.ts";
import {
  stageFraction,
  workingTime,
  type JobStatus,
  type StageStatus,
  type TaskStatus,
} from "../../events/status.ts";
import { sizesOf, stateInJob, totalsOf } from "../../events/totals.ts";
import {
  packTask,
  type PackedTask,
  type ReportData,
  type ReportJob,
  type ReportRdd,
  type ReportStage,
  type ReportTask,
  type TaskOutcome,
} from "./report-data.ts";

/** Each of thousands of failed tasks may carry a long error. A job's own error is kept whole. */
const LONGEST_TASK_ERROR = 2000;

/** Each job of an iterative program lists all earlier stages again, as skipped ones. */
export function storeForReport(): StatusStore {
  return new StatusStore({ stages: 20_000 });
}

const asItIs: Redact = (text) => text;

/** The store must have seen the application's start. `redact` is applied to the texts of errors. */
export function snapshot(status: StatusStore, redact = asItIs): ReportData {
  const lastTime = status.application!.endTime ?? lastTimeIn(status);
  return {
    ...reportSummary(status, lastTime, redact),
    isLive: false,
    jobs: status.jobs().map((job) => reportJob(job, status, redact)),
    stages: status.attemptsByStage().map((stage) => reportStage(stage, lastTime, 0, redact)),
    rdds: reportRdds(status.stages()),
  };
}

/** The part of a report that does not grow with the run. */
export function reportSummary(
  status: StatusStore,
  lastTime: number,
  redact = asItIs,
): Omit<ReportData, "isLive" | "jobs" | "stages" | "rdds"> {
  const { failure, ...application } = status.application!;
  const error = failure?.error && redact(failure.error);
  return {
    application: { ...application, failure: failure && { ...failure, error } },
    lastTime,
    totals: totalsOf(status.stages()),
    executors: status.executors().map((executor) => ({
      ...executor,
      runningTasks: [...executor.runningTasks.values()].map(({ stageId, info }) => ({
        stageId,
        partitionId: info.partitionId,
      })),
    })),
    // JSON has no NaN or Infinity.
    accumulators: status.accumulators().filter(({ value }) => Number.isFinite(value)),
    storage: status.caches.all(),
    forgotten: status.forgotten,
  };
}

export function reportRdds(stages: readonly StageStatus[]): ReportRdd[] {
  const latest = new Map(stages.flatMap(({ info }) => info.rddInfos).map((rdd) => [rdd.id, rdd]));
  return [...latest.values()].map(({ storageLevel: _level, ...rdd }) => rdd);
}

function lastTimeIn(status: StatusStore): number {
  const jobTimes = status.jobs().map((job) => job.completionTime ?? job.submissionTime);
  const stageTimes = status.stages().map(({ info }) => info.submissionTime ?? 0);
  const tasks = status.stages().flatMap(allTasks);
  const taskTimes = tasks.map(({ info }) => info.finishTime ?? info.launchTime);
  const times = [status.application!.startTime, ...jobTimes, ...stageTimes, ...taskTimes];
  return times.reduce((a, b) => Math.max(a, b));
}

function allTasks(stage: StageStatus): TaskStatus[] {
  return [...stage.endedTasks, ...stage.runningTasks.values()];
}

export function reportJob(job: JobStatus, status: StatusStore, redact = asItIs): ReportJob {
  const skippedStageIds = job.stageIds.filter((stageId) => {
    const stage = status.stage(stageId);
    return stage && stateInJob(stage, job) === "skipped";
  });
  const description = job.description && redact(job.description);
  const failureReason = job.failureReason && redact(job.failureReason);
  return { ...job, description, failureReason, skippedStageIds };
}

/** It leaves out the first `knownTasks` of the tasks that have ended. */
export function reportStage(
  attempts: readonly StageStatus[],
  lastTime: number,
  knownTasks: number,
  redact = asItIs,
): ReportStage {
  const { info: first, resumed } = attempts[0];
  const latest = attempts.at(-1)!;
  const { info, state } = latest;
  const submissionTime = first.submissionTime ?? info.submissionTime;
  const pack = (task: TaskStatus): PackedTask =>
    packTask(reportTask(task, submissionTime ?? 0, info.completionTime ?? lastTime, redact));
  return {
    stageId: info.stageId,
    name: info.name,
    state,
    attempts: attempts.length,
    numTasks:
      first.numTasks + (first.submissionTime === undefined ? 0 : (resumed?.reusedTasks ?? 0)),
    resumed,
    parentIds: info.parentIds,
    rddIds: inFlowOrder(info.rddInfos),
    submissionTime,
    completionTime: info.completionTime,
    failureReason: info.failureReason && redact(info.failureReason),
    totals: totalsOf(attempts),
    workingTime: attempts.reduce((sum, attempt) => sum + workingTime(attempt, lastTime), 0),
    fraction: stageFraction(latest),
    persistedRddIds: latest.persistedRddIds,
    cacheHitRddIds: latest.cacheHitRddIds,
    tasks: attempts
      .flatMap(({ endedTasks }) => endedTasks)
      .slice(knownTasks)
      .map(pack),
    runningTasks: attempts.flatMap(({ runningTasks }) => [...runningTasks.values()]).map(pack),
  };
}

/** Depth first from the stage's own RDD, with each RDD after its parents. */
function inFlowOrder(rdds: readonly RddInfo[]): number[] {
  const unseen = new Map(rdds.map((rdd) => [rdd.id, rdd]));
  const ordered: number[] = [];
  const toVisit = rdds.map(({ id }) => ({ id, isReady: false })).reverse();
  for (let next = toVisit.pop(); next; next = toVisit.pop()) {
    const { id, isReady } = next;
    if (isReady) ordered.push(id);
    const rdd = unseen.get(id);
    if (!rdd) continue;
    unseen.delete(id);
    toVisit.push({ id, isReady: true });
    for (const parent of rdd.parentIds.toReversed()) toVisit.push({ id: parent, isReady: false });
  }
  return ordered;
}

function reportTask(
  task: TaskStatus,
  stageStart: number,
  stageEnd: number,
  redact: Redact,
): ReportTask {
  const { info, metrics, reason } = task;
  const duration = Math.max(0, Math.round((info.finishTime ?? stageEnd) - info.launchTime));
  return {
    partitionId: info.partitionId,
    attemptNumber: info.attemptNumber,
    executorId: info.executorId,
    start: Math.max(0, Math.round(info.launchTime - stageStart)),
    duration,
    runTime: Math.round(metrics.executorRunTime),
    outcome: outcomeOf(reason),
    error: redact(errorOf(reason)).slice(0, LONGEST_TASK_ERROR),
    ...sizesOf(metrics),
  };
}

function outcomeOf(reason: TaskEndReason | undefined): TaskOutcome {
  if (reason === undefined) return "unfinished";
  if (reason.kind === "Success") return "done";
  return reason.kind === "TaskKilled" ? "killed" : "failed";
}

function errorOf(reason: TaskEndReason | undefined): string {
  if (reason === undefined || reason.kind === "Success") return "";
  const stack = reason.kind === "ExceptionFailure" ? reason.stack : "";
  return `${reason.description}\n${stack}`.trimEnd();
}
