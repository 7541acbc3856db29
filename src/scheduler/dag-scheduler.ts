/**
 * Runs jobs as stages, in Spark's way and with its names.
 *
 * A job ends in a result stage, and is cut into shuffle-map stages wherever it shuffles. A stage
 * whose parents have all their output is *running*, with a task for each partition that is missing.
 * Any other is *waiting*, and its missing parents are submitted first. When output is lost, the
 * stage that needs it goes back to waiting, and only what was lost is computed again.
 *
 * With `--resume`, the outputs that an earlier run has left count as done before any task starts.
 *
 * It does no I/O. Each public method is an event, and events are handled one at a time.
 */
import type { TaskMetrics } from "../events/events.ts";
import type { ListenerBus, Logger } from "../events/listener-bus.ts";
import type { MaterializationId } from "../plan/plan.ts";
import { shufflesReadBy } from "../plan/stages.ts";
import type { Loss } from "../storage/locations.ts";
import { jobAborted } from "../common/job-failure.ts";
import { CacheTracker } from "./cache-tracker.ts";
import { Derivations } from "./derivations.ts";
import type { ActiveJob, JobRequest } from "./job.ts";
import { MapOutputTracker } from "./map-output-tracker.ts";
import type { ReusedTask } from "./reuse.ts";
import { StageGraph } from "./stage-graph.ts";
import type { Stage } from "./stage.ts";
import {
  MAX_ATTEMPTS_AFTER_FAULTS,
  type SchedulerEnvironment,
  TaskScheduler,
} from "./task-scheduler.ts";
import { TaskSet } from "./task-set.ts";
import type { Task, TaskOutcome, TaskSuccess } from "./task.ts";

interface JobState {
  /** The result stage is last. */
  readonly stages: readonly Stage[];
  readonly unfinished: Set<number>;
  /** The outputs whose task reports, such as accumulator updates, have been applied. */
  readonly counted: Set<number>;
}

const MAX_LISTED = 15;

export class DagScheduler {
  readonly mapOutputs = new MapOutputTracker();
  readonly caches: CacheTracker;
  private readonly derivations = new Derivations();
  private readonly graph: StageGraph;
  private readonly tasks: TaskScheduler;
  private readonly jobs = new Map<ActiveJob, JobState>();
  private readonly waiting = new Set<Stage>();
  private readonly running = new Set<Stage>();
  private readonly taskSets = new Map<Stage, TaskSet>();
  private readonly events: (() => void)[] = [];
  private readonly bus: ListenerBus;
  private readonly log: Logger;
  private nextJobId = 0;

  constructor(private readonly environment: SchedulerEnvironment) {
    const { clock, bus } = environment;
    this.bus = bus;
    this.log = bus.logger("DAGScheduler");
    this.caches = new CacheTracker(bus);
    this.graph = new StageGraph(this.mapOutputs, this.caches, this.log);
    const after: typeof clock.after = (ms, callback) =>
      clock.after(ms, () => this.handle(callback));
    this.tasks = new TaskScheduler(
      { ...environment, clock: { now: () => clock.now(), after } },
      this.mapOutputs,
      this.caches,
      {
        taskSucceeded: (set, task, success) => this.taskSucceeded(set, task, success),
        inputMissing: (set, reason, loss) => this.inputMissing(set.stage, reason, loss),
        taskSetFailed: (set, error) => this.abortStage(set.stage, error),
      },
    );
  }

  /** Whether no job, stage or task is left in its bookkeeping. */
  get isIdle(): boolean {
    const kept = this.jobs.size + this.waiting.size + this.running.size + this.taskSets.size;
    return kept === 0 && this.graph.isEmpty && this.tasks.isIdle;
  }

  createJob(request: JobRequest): ActiveJob {
    return { ...request, id: this.nextJobId++, submissionTime: this.bus.now() };
  }

  submitJob(job: ActiveJob): void {
    this.handle(() => this.jobSubmitted(job));
  }

  cancelJob(job: ActiveJob, error: Error): void {
    this.handle(() => this.endJob(job, error));
  }

  /** Ends a job whose remaining results are not needed. */
  abandonJob(job: ActiveJob): void {
    this.handle(() => this.endJob(job, undefined));
  }

  taskEnded(task: Task, outcome: TaskOutcome): void {
    this.handle(() => this.tasks.taskEnded(task, outcome));
  }

  taskProgressed(task: Task, fraction: number | undefined, metrics: TaskMetrics): void {
    this.handle(() => this.tasks.taskProgressed(task, fraction, metrics));
  }

  taskPaused(task: Task, isPaused: boolean): void {
    this.handle(() => this.tasks.setPaused(task, isPaused));
  }

  /** An executor's files outlive it, so only its running task is lost, with the outcome in `ended`. */
  executorLost(executorId: string, reason: string, ended?: [Task, TaskOutcome]): void {
    this.handle(() => {
      this.tasks.executorLost(executorId, reason);
      if (ended) this.tasks.taskEnded(...ended);
    });
  }

  /** A job's listener has room for more results, so tasks that were held back may start. */
  resultsTaken(): void {
    this.handle(() => {});
  }

  release(materialization: MaterializationId): void {
    this.derivations.remove(materialization);
    if (materialization.kind === "shuffle") this.mapOutputs.unregister(materialization.id);
    if (materialization.kind === "cache") this.caches.release(materialization.id);
  }

  /** A listener may submit or cancel a job during an event, so events are queued. */
  private handle(event: () => void): void {
    if (this.events.push(event) > 1) return;
    try {
      for (const next of this.events) {
        next();
        this.tasks.dispatch();
      }
    } finally {
      this.events.length = 0;
    }
  }

  private jobSubmitted(job: ActiveJob): void {
    const stages = this.graph.add(job);
    const final = stages.at(-1)!;
    this.jobs.set(job, { stages, unfinished: new Set(job.partitions.keys()), counted: new Set() });
    this.log.info(`Got job ${job.id} (${job.callSite}) with ${final.numOutputs} output partitions`);
    this.log.info(`Final stage: ${final} (${job.callSite})`);
    this.log.info(`Parents of final stage: List(${listed(final.parents)})`);
    this.log.info(`Missing parents: List(${listed(this.graph.missingParents(final))})`);
    this.bus.post("onJobStart", {
      jobId: job.id,
      time: job.submissionTime,
      stageInfos: stages.map((stage) => stage.info),
      stageIds: stages.map((stage) => stage.id),
      properties: job.properties,
    });
    if (final.numOutputs === 0) this.endJob(job, undefined);
    else this.submitStage(final);
  }

  private submitStage(first: Stage): void {
    const stack = [first];
    for (let stage; (stage = stack.pop());) {
      if (this.waiting.has(stage) || this.running.has(stage)) continue;
      // It was on the stack twice, and has been reused since.
      if (stage.shuffle && this.mapOutputs.isComplete(stage.shuffle.id)) continue;
      const missing = this.graph.missingParents(stage);
      this.log.info(`Missing parents found for ${stage}: List(${listed(missing)})`);
      if (missing.length === 0) this.submitMissingTasks(stage);
      else this.waiting.add(stage);
      for (const parent of missing.reverse()) stack.push(parent);
    }
  }

  private submitMissingTasks(stage: Stage): void {
    const { firstJob, info } = stage;
    const runsInDriver = !stage.shuffle && firstJob.mayRunInDriver && stage.parents.length === 0;
    const set = this.taskSets.get(stage) ?? new TaskSet(stage, runsInDriver);
    const missing = (): number[] =>
      this.missingOutputs(stage).filter((output) => !set.running.has(output));
    this.taskSets.set(stage, set);
    this.noteDerivations(stage);
    const { reused = [], losses = [] } = this.environment.reuse?.find(stage, missing()) ?? {};
    for (const { id, files } of losses)
      for (const { partition, taskId } of files) this.mapOutputs.lose(id, partition, taskId);
    if (losses.length > 0) return this.submitStage(stage);
    for (const task of reused) this.outputMade(stage, task);
    const outputs = missing();
    // As an event of its own, since a loop can have thousands of reused stages in a row.
    if (reused.length > 0 && outputs.length + set.running.size === 0)
      return this.handle(() => this.stageCompleted(stage));
    this.running.add(stage);
    stage.info = {
      ...info,
      attemptNumber: info.submissionTime === undefined ? 0 : info.attemptNumber + 1,
      numTasks: outputs.length,
      submissionTime: this.bus.now(),
      completionTime: undefined,
      failureReason: undefined,
    };
    this.log.info(`Submitting ${stage} (${stage.rddText}), which has no missing parents`);
    this.bus.post("onStageSubmitted", { stageInfo: stage.info });
    const first = outputs.slice(0, MAX_LISTED).map((output) => stage.partitionOf(output));
    this.log.info(
      `Submitting ${outputs.length} missing tasks from ${stage} (${stage.rddText}) ` +
        `(first ${MAX_LISTED} tasks are for partitions Vector(${first.join(", ")}))`,
    );
    this.tasks.submit(set, outputs);
  }

  private missingOutputs({ shuffle, firstJob }: Stage): number[] {
    if (shuffle) return this.mapOutputs.missing(shuffle.id);
    return [...this.jobs.get(firstJob)!.unfinished].sort((a, b) => a - b);
  }

  private noteDerivations(stage: Stage): void {
    const nodes = this.graph.nodesNeeded(stage);
    const caches = (isComplete: boolean): MaterializationId[] =>
      nodes
        .filter((node) => node.cache && this.caches.isComplete(node) === isComplete)
        .map((node) => ({ kind: "cache", id: node.cache!.id }));
    const shuffles = (ids: number[]): MaterializationId[] =>
      ids.map((id) => ({ kind: "shuffle", id }));
    this.derivations.add(
      [...shuffles(shufflesReadBy(nodes)), ...caches(true)],
      [...shuffles(stage.shuffle ? [stage.shuffle.id] : []), ...caches(false)],
    );
  }

  private taskSucceeded(set: TaskSet, task: Task, success: TaskSuccess): void {
    const { stage, output, executorId } = task;
    for (const { cacheId, partition, ...written } of success.stored) {
      const read = task.reads.find((it) => it.kind === "compute" && it.node.cache?.id === cacheId);
      if (read?.kind === "compute")
        this.caches.add(read.node, partition, { ...written, executorId });
    }
    const deliver = (): void => stage.firstJob.listener.taskSucceeded(task);
    this.outputMade(stage, { ...success, output, deliver });
    if (set.isDone && this.running.has(stage)) this.stageFinished(set);
  }

  private outputMade(stage: Stage, { output, mapOutput, count, deliver }: ReusedTask): void {
    if (stage.shuffle) {
      const earlier = this.mapOutputs.add(stage.shuffle.id, output, mapOutput!);
      if (earlier === undefined) count();
      else if (earlier.digest !== mapOutput!.digest) this.outputChanged(stage);
    } else {
      const { unfinished, counted } = this.jobs.get(stage.firstJob)!;
      if (!counted.has(output)) count();
      counted.add(output);
      unfinished.delete(output);
      deliver!();
    }
  }

  private stageFinished(set: TaskSet): void {
    const { stage } = set;
    this.bus
      .logger("TaskSchedulerImpl")
      .info(`Removed TaskSet ${set.name} whose tasks have all completed, from pool`);
    this.endAttempt(stage, undefined);
    this.tasks.remove(set, "Its stage has finished");
    this.stageCompleted(stage);
  }

  private stageCompleted(stage: Stage): void {
    if (stage.jobs.size === 0) return;
    if (this.missingOutputs(stage).length > 0) return this.submitStage(stage);
    if (!stage.shuffle) return this.endJob(stage.firstJob, undefined);
    this.log.info("looking for newly runnable stages");
    this.log.info(`running: HashSet(${listed(this.running)})`);
    this.log.info(`waiting: HashSet(${listed(this.waiting)})`);
    for (const child of [...this.waiting].filter(({ parents }) => parents.includes(stage))) {
      this.waiting.delete(child);
      this.submitStage(child);
    }
  }

  private endAttempt(stage: Stage, failureReason: string | undefined): void {
    if (!this.running.delete(stage)) return;
    this.taskSets.get(stage)!.isSuspended = true;
    const { name, submissionTime } = stage.info;
    const completionTime = this.bus.now();
    const took = `in ${completionTime - submissionTime!} ms`;
    const ending = failureReason ? `failed ${took} due to ${failureReason}` : `finished ${took}`;
    stage.info = { ...stage.info, completionTime, failureReason };
    this.log.info(`${stage} (${name}) ${ending}`);
    this.bus.post("onStageCompleted", { stageInfo: stage.info });
  }

  private inputMissing(stage: Stage, reason: string, loss: Loss | undefined): void {
    for (const { partition, taskId } of loss?.files ?? []) {
      if (loss?.kind === "cache") this.caches.lose(loss.id, partition, taskId);
      if (loss?.kind !== "shuffle") continue;
      const times = this.mapOutputs.lose(loss.id, partition, taskId);
      if (times < MAX_ATTEMPTS_AFTER_FAULTS) continue;
      const advice = "Set spark.local.dir to a folder that nothing else clears, on a sound disk.";
      const message = `${stage} lost the same input ${times} times. ${reason}. ${advice}`;
      return this.abortStage(stage, jobAborted(message));
    }
    if (this.graph.missingParents(stage).length === 0) return;
    this.endAttempt(stage, reason);
    this.submitStage(stage);
  }

  /** Records may now be in other partitions, so all that was derived from the old output is dropped. */
  private outputChanged(changed: Stage): void {
    const source = { kind: "shuffle", id: changed.shuffle!.id } as const;
    for (const { kind, id } of this.derivations.from(source)) {
      if (kind === "shuffle") this.mapOutputs.loseAll(id);
      else this.caches.loseAll(id);
    }
    const reason = `${changed} (${changed.info.name}) gave other records when it was computed again`;
    const affected = new Set([changed]);
    for (const job of changed.jobs) {
      for (const stage of this.jobs.get(job)!.stages) {
        if (stage.parents.some((parent) => affected.has(parent))) affected.add(stage);
      }
    }
    for (const stage of [...affected].slice(1)) this.startOver(stage, reason);
  }

  private startOver(stage: Stage, reason: string): void {
    const set = this.taskSets.get(stage);
    if (set === undefined) return;
    const { firstJob } = stage;
    if (!stage.shuffle && !firstJob.listener.startOver()) {
      const advice = "Make its functions deterministic, or checkpoint the RDD before the shuffle.";
      const message = `${reason}, and results from the old ones have been used. ${advice}`;
      return this.abortStage(stage, jobAborted(message));
    }
    for (const output of stage.shuffle ? [] : firstJob.partitions.keys()) {
      this.jobs.get(firstJob)!.unfinished.add(output);
    }
    this.tasks.remove(set, reason);
    if (!this.running.has(stage)) return;
    this.endAttempt(stage, reason);
    this.submitStage(stage);
  }

  private abortStage(stage: Stage, error: Error): void {
    for (const job of [...stage.jobs]) this.endJob(job, error);
  }

  private endJob(job: ActiveJob, error: Error | undefined): void {
    const state = this.jobs.get(job);
    if (state === undefined) return;
    this.jobs.delete(job);
    job.listener.jobEnded(error, state.unfinished.size === 0);
    const reason = error?.message.split("\n", 1)[0];
    for (const stage of state.stages) {
      if (!this.graph.leave(stage, job)) continue;
      const set = this.taskSets.get(stage);
      if (set) this.tasks.remove(set, reason ?? "No more results are needed");
      if (set) this.environment.executors.forget(stage);
      if (stage.shuffle) this.mapOutputs.resetLosses(stage.shuffle.id);
      this.endAttempt(stage, reason);
      this.taskSets.delete(stage);
      this.waiting.delete(stage);
    }
    const time = this.bus.now();
    const took = `took ${time - job.submissionTime} ms`;
    this.log.info(`Job ${job.id} ${error ? "failed" : "finished"}: ${job.callSite}, ${took}`);
    this.bus.post("onJobEnd", {
      jobId: job.id,
      time,
      jobResult: error ? { kind: "JobFailed", exception: error } : { kind: "JobSucceeded" },
    });
  }
}

/** A long lineage has thousands of waiting stages, and would list them all after each one. */
function listed(stages: Iterable<Stage>): string {
  const names = [];
  for (const stage of stages) {
    if (names.push(names.length < MAX_LISTED ? String(stage) : "…") > MAX_LISTED) break;
  }
  return names.join(", ");
}
