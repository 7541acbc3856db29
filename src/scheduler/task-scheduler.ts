/**
 * Gives tasks to executors, first stage first, and tries them again when they fail.
 *
 * A task goes to the executor that holds its cached input. If that one is busy, the task waits for
 * it until the locality wait is over, and then takes any other. It also waits while another task
 * computes a cached partition that it needs, so that no partition is computed twice.
 */
import { emptyTaskMetrics, type TaskMetrics } from "../events/events.ts";
import type { ListenerBus, Logger } from "../events/listener-bus.ts";
import { planReads, type PlannedRead } from "../plan/reads.ts";
import type { Loss } from "../storage/locations.ts";
import type { Clock } from "../common/clock.ts";
import { jobAborted } from "../common/job-failure.ts";
import type { CacheTracker } from "./cache-tracker.ts";
import { IdleWatch } from "./idle-watch.ts";
import type { MapOutputTracker } from "./map-output-tracker.ts";
import type { Reuse } from "./reuse.ts";
import { Slots } from "./slots.ts";
import { HOST, reasonOf, taskEndEvent, taskEvent, taskName } from "./task-events.ts";
import type { TaskSet } from "./task-set.ts";
import {
  DRIVER,
  type Executors,
  type Task,
  type TaskFailure,
  type TaskOutcome,
  type TaskSuccess,
} from "./task.ts";

/** For faults that are not the user's: a lost executor, or a file that is lost again and again. */
export const MAX_ATTEMPTS_AFTER_FAULTS = 4;

/** How many pending tasks are searched for one that can start. */
const LOOKAHEAD = 64;

export interface SchedulerEnvironment {
  readonly slots: number;
  /** Attempts for a task whose own code fails. */
  readonly maxFailures: number;
  readonly localityWait: number;
  readonly executors: Executors;
  readonly clock: Clock;
  readonly bus: ListenerBus;
  readonly reuse?: Reuse;
}

/** The calls back to the DAG scheduler. */
export interface TaskSetOwner {
  taskSucceeded(set: TaskSet, task: Task, success: TaskSuccess): void;
  /** `loss` is absent if another stage's task found the shuffle lost. */
  inputMissing(set: TaskSet, reason: string, loss?: Loss): void;
  taskSetFailed(set: TaskSet, error: Error): void;
}

interface Choice {
  readonly position: number;
  readonly reads: PlannedRead[];
  readonly executorId: string;
}

export class TaskScheduler {
  private readonly sets = new Set<TaskSet>();
  private readonly setOf = new Map<Task, TaskSet>();
  private readonly slots: Slots;
  private readonly log: Logger;
  private readonly idleWatch: IdleWatch;
  private nextTaskId = 0;
  private cancelWake: (() => void) | undefined;

  constructor(
    private readonly environment: SchedulerEnvironment,
    private readonly mapOutputs: MapOutputTracker,
    private readonly caches: CacheTracker,
    private readonly owner: TaskSetOwner,
  ) {
    this.slots = new Slots(environment.slots, environment.executors, environment.bus);
    this.log = environment.bus.logger("TaskSetManager");
    this.idleWatch = new IdleWatch(environment.slots, environment.clock, this.log);
  }

  get isIdle(): boolean {
    return this.sets.size === 0 && this.setOf.size === 0 && this.slots.areEmpty;
  }

  submit(set: TaskSet, outputs: readonly number[]): void {
    set.begin(outputs);
    this.sets.add(set);
    this.environment.bus
      .logger("TaskSchedulerImpl")
      .info(`Adding task set ${set.name} with ${outputs.length} tasks resource profile 0`);
  }

  /** Kills its running tasks. Their executors stay busy until they have really ended. */
  remove(set: TaskSet, description: string): void {
    const { bus, executors } = this.environment;
    this.sets.delete(set);
    for (const task of [...set.running.values()]) {
      this.setOf.delete(task);
      set.running.delete(task.output);
      this.slots.setPaused(task, false);
      executors.kill(task);
      const reason = { kind: "TaskKilled", description } as const;
      bus.post("onTaskEnd", taskEndEvent(task, reason, emptyTaskMetrics(), bus.now()));
    }
  }

  taskProgressed(task: Task, fraction: number | undefined, taskMetrics: TaskMetrics): void {
    if (!this.setOf.has(task)) return;
    this.environment.bus.post("onTaskProgress", { ...taskEvent(task), fraction, taskMetrics });
  }

  setPaused(task: Task, isPaused: boolean): void {
    this.slots.setPaused(task, isPaused && this.setOf.has(task));
  }

  executorLost(executorId: string, reason: string): void {
    this.slots.remove(executorId, reason);
  }

  taskEnded(task: Task, outcome: TaskOutcome): void {
    const { bus } = this.environment;
    this.slots.vacate(task);
    const set = this.setOf.get(task);
    if (set === undefined) return;
    this.setOf.delete(task);
    set.running.delete(task.output);
    bus.post("onTaskEnd", taskEndEvent(task, reasonOf(outcome), outcome.metrics, bus.now()));
    if (outcome.kind !== "Success") return this.taskFailed(set, task, outcome);
    if (task.stageAttemptNumber === set.stage.info.attemptNumber) set.succeeded++;
    this.log.info(
      `Finished ${taskName(task)} in ${bus.now() - task.launchTime} ms on ${HOST} ` +
        `(executor ${task.executorId}) (${set.succeeded}/${set.stage.info.numTasks})`,
    );
    this.owner.taskSucceeded(set, task, outcome);
  }

  private taskFailed(set: TaskSet, task: Task, failure: TaskFailure): void {
    const lost = `Lost ${taskName(task)} (${HOST} executor ${task.executorId}): ${failure.description}`;
    const failures = set.countFailure(task.output, failure.kind);
    const attempts = this.attemptsAfter(failure);
    // The last attempt's error is about to be thrown, and need not be shown twice.
    const isFirstReport = failures < attempts && !set.reported.has(failure.description);
    set.reported.add(failure.description);
    this.log[isFirstReport ? "warn" : "info"](lost);
    if (failures < attempts) {
      set.retry(task.output);
      if (failure.kind === "FetchFailed") {
        this.owner.inputMissing(set, failure.description, failure.loss);
      }
      return;
    }
    const summary = `Task ${task.index} in stage ${set.name} failed ${failures} times`;
    this.log[attempts > 1 ? "error" : "info"](`${summary}; aborting job`);
    const isThrown = failure.kind === "ExceptionFailure";
    const message =
      `${summary}, most recent failure: ${lost}` + (isThrown ? `\n${failure.stack}` : "");
    const error = jobAborted(message, isThrown ? { cause: failure.cause } : undefined);
    this.owner.taskSetFailed(set, error);
  }

  private attemptsAfter(failure: TaskFailure): number {
    const { maxFailures } = this.environment;
    if (failure.kind === "ExceptionFailure") return failure.isFinal ? 1 : maxFailures;
    if (failure.kind === "ExecutorLostFailure") {
      return failure.isFinal ? 1 : Math.max(maxFailures, MAX_ATTEMPTS_AFTER_FAULTS);
    }
    // A reducer may meet many damaged files, one after the other. Losses are limited for each file instead.
    return failure.loss.kind === "shuffle" ? Infinity : MAX_ATTEMPTS_AFTER_FAULTS * 4;
  }

  /** Starts every task that can start. */
  dispatch(): void {
    this.cancelWake?.();
    this.cancelWake = undefined;
    for (const set of this.sets) {
      for (let choice; (choice = this.choose(set));) {
        const absent = choice.reads.find(
          (read) => read.kind === "shuffle" && !this.mapOutputs.isComplete(read.id),
        );
        if (absent) this.owner.inputMissing(set, "Its input has to be computed again");
        else this.launch(set, choice);
      }
    }
    const running = [...this.setOf.keys()];
    this.idleWatch.observe(running.some((task) => this.slots.isPaused(task)) ? [] : running);
  }

  private choose(set: TaskSet): Choice | undefined {
    const { stage, pending } = set;
    if (set.isSuspended || !this.sets.has(set)) return undefined;
    const inDriver = set.runsInDriver && !this.slots.taskOn(DRIVER);
    if (!inDriver && !this.slots.hasRoom) return undefined;
    const isCached = (id: number, partition: number): boolean => !!this.caches.get(id, partition);
    let nonLocal: Omit<Choice, "executorId"> | undefined;
    const end = Math.max(0, pending.length - LOOKAHEAD);
    for (let position = pending.length - 1; position >= end; position--) {
      const output = pending[position];
      if (!stage.shuffle && !stage.firstJob.listener.mayStart(output)) break;
      const reads = planReads(stage.plan, stage.node, stage.partitionOf(output), isCached);
      if (reads.some((read) => this.isBeingStored(read))) continue;
      const preferred = inDriver ? DRIVER : this.preferredExecutor(reads);
      if (preferred === undefined) return { position, reads, executorId: this.slots.anyExecutor() };
      if (!this.slots.taskOn(preferred)) {
        set.waitingSince = undefined;
        return { position, reads, executorId: preferred };
      }
      nonLocal ??= { position, reads };
    }
    if (nonLocal === undefined || this.waitsForLocality(set)) return undefined;
    return { ...nonLocal, executorId: this.slots.anyExecutor() };
  }

  private waitsForLocality(set: TaskSet): boolean {
    const { clock, localityWait } = this.environment;
    const left = (set.waitingSince ??= clock.now()) + localityWait - clock.now();
    if (left > 0) this.cancelWake ??= clock.after(left, () => this.dispatch());
    return left > 0;
  }

  private preferredExecutor(reads: readonly PlannedRead[]): string | undefined {
    for (const read of reads) {
      if (read.kind !== "cache" || !this.caches.cache(read.id)!.level.useMemory) continue;
      const { executorId } = this.caches.get(read.id, read.partition)!;
      const task = this.slots.taskOn(executorId);
      const isUnavailable =
        executorId === DRIVER || (task !== undefined && this.slots.isPaused(task));
      if (this.slots.exists(executorId) && !isUnavailable) return executorId;
    }
    return undefined;
  }

  private isBeingStored(read: PlannedRead): boolean {
    if (read.kind !== "compute" || !this.caches.wants(read.node)) return false;
    const isSame = (other: PlannedRead): boolean =>
      other.kind === "compute" &&
      other.partition === read.partition &&
      other.node.cache?.id === read.node.cache!.id;
    return [...this.setOf.keys()].some(
      (task) => !this.slots.isPaused(task) && task.reads.some(isSame),
    );
  }

  private launch(set: TaskSet, { position, reads, executorId }: Choice): void {
    const { bus, executors } = this.environment;
    const { stage } = set;
    const attempt = set.take(position);
    const task: Task = {
      ...attempt,
      id: this.nextTaskId++,
      stage,
      stageAttemptNumber: stage.info.attemptNumber,
      partition: stage.partitionOf(attempt.output),
      reads,
      executorId,
      launchTime: bus.now(),
    };
    set.running.set(task.output, task);
    this.setOf.set(task, set);
    this.slots.occupy(task);
    this.log.info(
      `Starting ${taskName(task)} (${HOST}, executor ${executorId}, partition ${task.partition})`,
    );
    bus.post("onTaskStart", taskEvent(task));
    executors.launch(task);
  }
}
