/** Joins Spark's events with what Node has reported, and posts them as a local run would. */
import {
  addMetrics,
  emptyTaskMetrics,
  type SparkEvents,
  type StageInfo,
  type TaskEndReason,
  type TaskInfo,
  type TaskMetrics,
} from "../../events/events.ts";
import { type ReceivedFailure, receiveFailure } from "../../executor/failure.ts";
import type { FailedTask } from "../../executor/task.ts";
import { stageNodes } from "../../plan/stages.ts";
import { jobAborted, JobFailure } from "../../common/job-failure.ts";
import type { BackendEnvironment, Job } from "../backend.ts";
import { OUT_OF_MEMORY, outOfMemoryText } from "../out-of-memory.ts";
import { type WarnOnce, warningOnce } from "../warn-once.ts";
import type { JvmFailure } from "./messages.ts";
import { fromBody } from "./work.ts";

/** How many lines of a crashed Node process's stderr are shown. */
const LAST_LINES = 12;

/** `key` identifies the stage's last RDD. */
export type SparkStage = Omit<StageInfo, "rddInfos" | "shuffleDepId"> & { readonly key: string };

export interface SparkTask {
  readonly stageId: number;
  readonly stageAttemptId: number;
  readonly task: Omit<TaskInfo, "failed" | "killed">;
}

export interface SparkTaskEnd extends SparkTask {
  readonly taskType: SparkEvents["onTaskEnd"]["taskType"];
  readonly finishTime: number;
  /** The name of Spark's class for it. */
  readonly reason: string;
  readonly description?: string;
}

/** Has a body if the task threw, `lastWords` (stderr) if Node exited, and neither for a JVM error. */
export interface FailureNote {
  readonly taskId: number;
  readonly description: string;
  readonly lastWords?: string;
  readonly memory?: number;
}

type StageContents = Pick<StageInfo, "rddInfos" | "shuffleDepId" | "name">;

export class EventTranslator {
  private readonly stages = new Map<number, StageContents>();
  private readonly running = new Map<number, SparkEvents["onTaskStart"]>();
  private readonly metrics = new Map<number, TaskMetrics>();
  private readonly failures = new Map<number, FailureNote & { thrown?: ReceivedFailure }>();
  /** Each failed task's description. Unlike a FailureNote, it can name the stage. */
  private readonly descriptions = new Map<number, string>();
  private warnOnce!: WarnOnce;

  constructor(private readonly environment: Pick<BackendEnvironment, "bus" | "classes">) {
    this.noJobsLeft();
  }

  jobStarted(job: Job, jobId: number, time: number, given: readonly SparkStage[]): void {
    const { plan, properties } = job;
    const stages = given.toSorted((a, b) => a.stageId - b.stageId);
    for (const { stageId, key, name } of stages) {
      const [kind, id] = key.split(" ");
      const shuffle = kind === "shuffle" ? plan.shuffles.get(Number(id)) : undefined;
      const shuffleDepId = kind === "shuffle" ? Number(id) : undefined;
      const last = plan.nodes.get(kind === "result" ? plan.finalNodeId : (shuffle?.nodeId ?? -1));
      const rddInfos = last ? stageNodes(plan, last).flatMap((node) => node.rdds) : [];
      this.stages.set(stageId, { name, rddInfos, shuffleDepId });
    }
    const stageInfos = stages.map((stage) => this.infoOf(stage));
    const stageIds = stages.map(({ stageId }) => stageId);
    this.environment.bus.post("onJobStart", { jobId, time, stageInfos, stageIds, properties });
  }

  stageChanged(name: "onStageSubmitted" | "onStageCompleted", stage: SparkStage): void {
    this.environment.bus.post(name, { stageInfo: this.infoOf(stage) });
  }

  taskStarted({ stageId, stageAttemptId, task }: SparkTask): void {
    const event = { stageId, stageAttemptId, taskInfo: { ...task, failed: false, killed: false } };
    this.running.set(task.taskId, event);
    this.environment.bus.post("onTaskStart", event);
  }

  taskProgressed(taskId: number, fraction: number | undefined, taskMetrics: TaskMetrics): void {
    const event = this.running.get(taskId);
    if (event) this.environment.bus.post("onTaskProgress", { ...event, fraction, taskMetrics });
  }

  addMetrics(taskId: number, metrics: TaskMetrics): void {
    if (!this.metrics.has(taskId)) this.metrics.set(taskId, emptyTaskMetrics());
    addMetrics(this.metrics.get(taskId)!, metrics);
  }

  taskFailed(note: FailureNote, body: Uint8Array | undefined): void {
    if (body === undefined) return void this.failures.set(note.taskId, note);
    const { bus, classes } = this.environment;
    const failure = fromBody<FailedTask>(body);
    const thrown = receiveFailure(failure, classes, bus.secrets);
    this.failures.set(note.taskId, { ...note, description: thrown.description, thrown });
    this.addMetrics(note.taskId, failure.metrics);
  }

  taskEnded(ended: SparkTaskEnd): void {
    const { stageId, stageAttemptId, task, taskType, finishTime } = ended;
    const reason = this.reasonOf(ended);
    const killed = reason.kind === "TaskKilled";
    const failed = !killed && reason.kind !== "Success";
    const taskMetrics = this.metrics.get(task.taskId) ?? emptyTaskMetrics();
    this.metrics.delete(task.taskId);
    this.running.delete(task.taskId);
    const taskInfo = { ...task, finishTime, failed, killed };
    this.environment.bus.post("onTaskEnd", {
      stageId,
      stageAttemptId,
      taskInfo,
      taskType,
      reason,
      taskMetrics,
    });
    if (!failed) return;
    this.descriptions.set(task.taskId, reason.description);
    this.warnOnce(
      `Lost task ${task.index}.${task.attemptNumber} in stage ${stageId}.${stageAttemptId} ` +
        `(TID ${task.taskId}) (${task.host} executor ${task.executorId}): ${reason.description}`,
      `${stageId} ${reason.kind === "FetchFailed" ? "" : reason.description}`,
    );
  }

  /** Spark's own message, with what the task threw in place of the JVM's stack. */
  errorOf({ error = "", kind }: JvmFailure): JobFailure {
    const [, start, taskId] =
      /^(.*most recent failure: Lost task .*?\(TID (\d+)\).*?\)): /.exec(error) ?? [];
    const note = this.failures.get(Number(taskId));
    if (note === undefined) {
      const advice =
        kind === "stackOverflow"
          ? " The chain of cached RDDs is too long for the JVM: checkpoint() now and then."
          : "";
      return new JobFailure(firstLine(error) + advice);
    }
    const { thrown } = note;
    const message = `${start}: ${this.descriptions.get(note.taskId) ?? note.description}`;
    if (thrown === undefined) return new JobFailure(message);
    return new JobFailure(`${message}\n${thrown.stack}`, { cause: thrown.cause });
  }

  /** For a task that threw, and that Spark must not try again. */
  finalErrorOf(taskId: number): JobFailure {
    const { description, stack, cause } = this.failures.get(taskId)!.thrown!;
    return jobAborted(`A task failed (TID ${taskId}): ${description}\n${stack}`, { cause });
  }

  /** Jobs share stages, so nothing is forgotten while any job runs. */
  noJobsLeft(): void {
    for (const map of [this.stages, this.metrics, this.failures, this.descriptions]) map.clear();
    this.warnOnce = warningOnce(this.environment.bus.logger("TaskSetManager"));
  }

  private infoOf({ key: _key, ...stage }: SparkStage): StageInfo {
    const failureReason = stage.failureReason && firstLine(stage.failureReason);
    return { ...stage, failureReason, rddInfos: [], ...this.stages.get(stage.stageId) };
  }

  private reasonOf(ended: SparkTaskEnd): TaskEndReason {
    const { reason: kind, description: text = "", task, stageId, taskType } = ended;
    const note = this.failures.get(task.taskId);
    const description = note?.description ?? firstLine(text);
    if (kind === "Success") return { kind };
    if (kind === "TaskKilled" || kind === "ExecutorLostFailure") return { kind, description };
    if (kind === "Resubmitted") return { kind: "ExecutorLostFailure", description };
    if (kind === "FetchFailed")
      return {
        kind,
        description: "FetchFailed: a shuffle's output was lost, and is computed again",
        shuffleId: -1,
      };
    if (note?.lastWords === undefined)
      return { kind: "ExceptionFailure", description, stack: note?.thrown?.stack ?? "" };
    const stage = `${taskType.replace("Task", "Stage")} ${stageId} (${this.stages.get(stageId)?.name})`;
    const lastWords = note.lastWords.trim().split("\n").slice(-LAST_LINES).join("\n    ");
    return {
      kind: "ExecutorLostFailure",
      description: OUT_OF_MEMORY.test(note.lastWords)
        ? outOfMemoryText(stage, note.memory!)
        : `ExecutorLostFailure: ${description}${lastWords && `. Its last words:\n    ${lastWords}`}`,
    };
  }
}

function firstLine(text: string): string {
  return text.trim().split("\n", 1)[0];
}
