/** A task's life as listeners and the log hear of it, in Spark's words. */
import type { SparkEvents, TaskEndReason, TaskMetrics } from "../events/events.ts";
import type { Task, TaskOutcome } from "./task.ts";

export const HOST = "localhost";

/** Such as `task 1.0 in stage 0.0 (TID 1)`. */
export function taskName({ index, attemptNumber, stage, stageAttemptNumber, id }: Task): string {
  return `task ${index}.${attemptNumber} in stage ${stage.id}.${stageAttemptNumber} (TID ${id})`;
}

export function lostTaskText(task: Task, description: string): string {
  return `Lost ${taskName(task)} (${HOST} executor ${task.executorId}): ${description}`;
}

export function taskEvent(task: Task): SparkEvents["onTaskStart"] {
  const { id: taskId, index, attemptNumber, partition: partitionId, executorId, launchTime } = task;
  const identity = { taskId, index, attemptNumber, partitionId };
  return {
    stageId: task.stage.id,
    stageAttemptId: task.stageAttemptNumber,
    taskInfo: { ...identity, executorId, host: HOST, launchTime, failed: false, killed: false },
  };
}

export function taskEndEvent(
  task: Task,
  reason: TaskEndReason,
  taskMetrics: TaskMetrics,
  finishTime: number,
): SparkEvents["onTaskEnd"] {
  const event = taskEvent(task);
  const killed = reason.kind === "TaskKilled";
  const failed = !killed && reason.kind !== "Success";
  return {
    ...event,
    taskInfo: { ...event.taskInfo, finishTime, failed, killed },
    taskType: task.stage.shuffle ? "ShuffleMapTask" : "ResultTask",
    reason,
    taskMetrics,
  };
}

export function reasonOf(outcome: TaskOutcome): TaskEndReason {
  if (outcome.kind === "Success") return { kind: "Success" };
  const { kind, description } = outcome;
  if (kind === "ExceptionFailure") return { kind, description, stack: outcome.stack };
  if (kind === "ExecutorLostFailure") return { kind, description };
  return { kind, description, shuffleId: outcome.loss.kind === "shuffle" ? outcome.loss.id : -1 };
}
