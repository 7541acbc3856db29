import { createRequire } from "node:module";
import { SYSTEM_CLOCK } from "../../common/clock.ts";
import { emptyTaskMetrics } from "../../events/events.ts";
import { receiveFailure } from "../../executor/failure.ts";
import { FileSystems, s3SettingsIn } from "../../io/fs/file-systems.ts";
import { Spooler } from "../../io/fs/spool.ts";
import type { MaterializationId, StoredSize } from "../../plan/plan.ts";
import type { Block } from "../../records/codec/format.ts";
import type { ResumeFolder } from "../../resume/folder.ts";
import type { Resume } from "../../resume/resume.ts";
import { DagScheduler } from "../../scheduler/dag-scheduler.ts";
import type { ActiveJob } from "../../scheduler/job.ts";
import type { Stage } from "../../scheduler/stage.ts";
import type { Task, TaskOutcome } from "../../scheduler/task.ts";
import { AddedFiles } from "../added-files.ts";
import type { Backend, BackendEnvironment, Job, Results } from "../backend.ts";
import { DiskPressure } from "../disk-pressure.ts";
import { defaultMaxRecordBytes, localExecutors } from "../machine.ts";
import type { Master } from "../master.ts";
import { outOfMemoryText } from "../out-of-memory.ts";
import { driverTerminals } from "../relay-output.ts";
import { ResultStream } from "../result-stream.ts";
import { OwedCloses } from "../shutdown/owed-closes.ts";
import { TaskChannels } from "../task-channels.ts";
import { type WarnOnce, warningOnce } from "../warn-once.ts";
import { ExecutorPool, type PoolListener, type PoolOptions } from "./executor-pool.ts";
import { KeptResultsFeed } from "./kept-results.ts";
import { ScratchFiles } from "./scratch-files.ts";
import { filesFolder, pathOf, prefixOf, spillFolder } from "../../storage/layout.ts";
import type { ExecutorMessage, TaskEnding } from "./protocol.ts";
import { createScratch, removeLater, removeNow } from "../scratch.ts";

const require = createRequire(import.meta.url);

/** A run without `--resume` never loads it. */
const resuming = (): typeof import("../../resume/resume.ts") => require("../../resume/resume.ts");

interface RunningJob {
  readonly job: Job;
  readonly results: ResultStream;
  readonly kept: KeptResultsFeed;
  readonly paused: Set<Task>;
}

/** Runs jobs on this machine: connects the schedulers, which do no I/O, to executors and files. */
export class LocalBackend implements Backend, PoolListener {
  readonly applicationId = `local-${Date.now()}`;
  readonly defaultParallelism: number;
  readonly fileSystems: FileSystems;
  readonly addedFiles: AddedFiles;
  readonly channels: TaskChannels;
  readonly resume: Resume | undefined;
  private readonly options: PoolOptions;
  private readonly scheduler: DagScheduler;
  private readonly pool: ExecutorPool;
  private readonly files: ScratchFiles;
  private readonly owedCloses = new OwedCloses<ActiveJob>();
  private readonly running = new WeakMap<ActiveJob, RunningJob>();
  private readonly totals = new WeakMap<object, number>();
  private readonly warnOnce: WarnOnce;
  private readonly pressure = new DiskPressure();

  constructor(
    master: Extract<Master, { kind: "local" }>,
    private readonly environment: BackendEnvironment,
  ) {
    const { bus, settings } = environment;
    const { executorEnv, inProcess, closeTimeout, forceSpillRecords, optimizerMinInput } = settings;
    const { count, memory } = localExecutors(master, settings.executorMemory);
    const maxRecordBytes = settings.maxRecordSize ?? defaultMaxRecordBytes(memory);
    const scratch = createScratch(settings.localDir);
    const folder = lockResumeFolder(settings.resumeDir, scratch);
    const { warn } = bus.logger("SparkContext");
    const spooler = new Spooler({ scratchDir: () => scratch, warn });
    const terminals = driverTerminals();
    const setup = {
      scratch,
      outputs: folder?.run,
      resume: folder && { salt: folder.salt, data: folder.data },
      memory,
      maxRecordBytes,
      isRecordLimitSet: settings.maxRecordSize !== undefined,
      forceSpillRecords,
      optimizerMinInput,
      terminals,
      s3Settings: s3SettingsIn(environment.properties),
    };
    this.options = { setup, executorEnv, inProcess, closeTimeout };
    this.defaultParallelism = settings.defaultParallelism ?? count;
    this.addedFiles = new AddedFiles(filesFolder(scratch));
    this.fileSystems = new FileSystems({ spooler, s3Settings: () => setup.s3Settings });
    this.warnOnce = warningOnce(bus.logger("Executor"));
    this.channels = new TaskChannels(scratch);
    this.pool = new ExecutorPool(this.options, this, this.channels);
    this.scheduler = new DagScheduler({
      slots: inProcess ? 1 : count,
      maxFailures: master.maxFailures,
      localityWait: settings.localityWait,
      executors: this.pool,
      clock: SYSTEM_CLOCK,
      bus,
      reuse: folder && { find: (stage, outputs) => this.resume!.finder.find(stage, outputs) },
    });
    this.files = new ScratchFiles(setup, this.scheduler, environment.classes);
    this.resume = folder && this.resumeFrom(folder);
  }

  publish(materialization: MaterializationId, slices: readonly (readonly Block[])[]): void {
    this.files.publish(materialization, slices);
  }

  storedSize(cacheId: number): StoredSize {
    return this.scheduler.caches.size(cacheId);
  }

  hasOutput({ kind, id }: MaterializationId): boolean {
    const { mapOutputs, caches } = this.scheduler;
    return kind === "shuffle" ? mapOutputs.wasComplete(id) : caches.cache(id) !== undefined;
  }

  unloadBroadcast(id: number): void {
    this.pool.release({ kind: "broadcast", id });
  }

  release(materialization: MaterializationId): void {
    this.files.release(materialization);
    this.scheduler.release(materialization);
    if (materialization.kind !== "published") this.pool.release(materialization);
  }

  runJob(job: Job): AsyncIterable<Results> {
    const { scheduler, environment } = this;
    const { plan, partitions, callSite, properties, signal } = job;
    this.pressure.relieve();
    const results = new ResultStream(job.delivery, environment.settings.maxResultSize, {
      onRoom: () => this.makeUseOfRoom(running),
      fail: (error) => scheduler.cancelJob(active, error),
      abandon: () => scheduler.abandonJob(active),
    });
    const kept = new KeptResultsFeed(results, (error) => {
      results.end(error);
      scheduler.cancelJob(active, error);
    });
    const running: RunningJob = { job, results, kept, paused: new Set() };
    const cancel = (): void => {
      results.end(signal.reason as Error);
      scheduler.cancelJob(active, signal.reason as Error);
    };
    const active = scheduler.createJob({
      plan,
      partitions,
      callSite,
      properties,
      mayRunInDriver:
        environment.settings.localExecution && !!job.mayRunInDriver && partitions.length === 1,
      listener: {
        mayStart: (index) => results.mayStart(index),
        taskSucceeded: (task) => results.succeed(task.output, task.id, this.totals.get(task)!),
        startOver: () => results.startOver() && kept.clear(),
        jobEnded: (error, isFinished) => {
          this.resume?.jobEnded(
            active,
            job,
            error ? "failed" : isFinished ? "finished" : "abandoned",
          );
          if (error) this.owedCloses.forgive(active);
          results.end(error);
        },
      },
    });
    this.running.set(active, running);
    signal.addEventListener("abort", cancel);
    scheduler.submitJob(active);
    return this.untilQuiet(results);
  }

  async stop(): Promise<void> {
    const { closeTimeout, setup } = this.options;
    const isInTime = await this.pool.stop();
    await this.channels.close();
    await this.files.removed;
    await removeLater(setup.scratch);
    if (!isInTime) {
      this.owedCloses.closed("", [
        `An executor was killed, because a close of perExecutor or other code that the job left running had kept it busy for ${closeTimeout / 1000} s. If it needs longer, raise spark.vonk.closeTimeout.`,
      ]);
    }
    let isOrderly = false;
    try {
      this.owedCloses.throwIfFailed();
      isOrderly = true;
    } finally {
      this.resume?.close(isOrderly);
    }
  }

  stopNow(): void {
    this.pool.killAll();
    removeNow(this.options.setup.scratch);
    this.resume?.close(false);
  }

  /** A failed job's output is deleted next, so its killed tasks must have stopped writing. */
  private async *untilQuiet(results: ResultStream): AsyncGenerator<Results> {
    try {
      yield* results;
    } catch (error) {
      await this.pool.killedTasksEnded();
      throw error;
    }
  }

  describe(task: Task): ReturnType<PoolListener["describe"]> {
    const orders = this.resume?.keeper.launch(task);
    const limit = this.limitOf(task.stage);
    return { reads: task.reads.map((read) => this.files.locate(read)), limit, orders };
  }

  mustSpare({ executorId, stage }: Task): boolean {
    return this.owedCloses.of(executorId).some((job) => job !== stage.firstJob);
  }

  onMessage(message: ExecutorMessage, executorId: string, task: Task | undefined): void {
    if (message.type === "output") return void process[message.stream].write(message.chunk);
    if (message.type === "warning") return this.warnOnce(message.message, message.key);
    if (message.type === "closed") {
      for (const warning of message.warnings) this.warnOnce(warning);
      this.resume?.keeper.closed(executorId, message.errors.length === 0);
      return this.owedCloses.closed(executorId, message.errors);
    }
    if (task === undefined) return;
    if (message.type === "ended")
      return this.scheduler.taskEnded(task, this.outcome(task, message));
    if (message.type === "cached") return this.resume!.keeper.keepCached(task, message);
    if (message.type === "progress") {
      return this.scheduler.taskProgressed(task, message.fraction, message.metrics);
    }
    const { results, paused } = this.jobOf(task);
    results.add(task.output, task.id, message.block);
    if (!message.waits) return;
    const mustPause = !results.hasRoomFor(task.output);
    this.pool.setPaused(task, mustPause);
    if (!mustPause) return;
    paused.add(task);
    this.scheduler.taskPaused(task, true);
  }

  onKilledTaskEnded(task: Task): void {
    this.scheduler.taskEnded(task, lostWithExecutor("It was killed", true));
  }

  onExit(executorId: string, reason: string, isOutOfMemory: boolean, task?: Task): void {
    const { scratch, memory } = this.options.setup;
    void removeLater(spillFolder(scratch, executorId));
    for (const { job, error } of this.owedCloses.lost(executorId, reason)) {
      this.scheduler.cancelJob(job, error);
    }
    if (task === undefined) return this.scheduler.executorLost(executorId, `It ${reason}`);
    const description = isOutOfMemory
      ? outOfMemoryText(`${task.stage} (${task.stage.info.name})`, memory)
      : `ExecutorLostFailure: executor ${executorId} ${reason}`;
    const outcome = lostWithExecutor(description, isOutOfMemory);
    this.scheduler.executorLost(executorId, description, [task, outcome]);
  }

  private resumeFrom(folder: ResumeFolder): Resume {
    const { mapOutputs, caches } = this.scheduler;
    const { setup } = this.options;
    return new (resuming().Resume)(folder, this.environment, {
      mapOutputs,
      caches,
      addedFiles: this.addedFiles.directory,
      pathOf: (id, partition, taskId, directory) =>
        pathOf(prefixOf(setup, id, directory), partition, taskId),
      publishedBlocks: (id, partition) => this.files.publishedBlocks(id, partition),
      limitOf: (stage) => this.limitOf(stage),
      report: (stage, report) => this.jobOf({ stage }).job.onTaskReport(report),
      warnOnce: this.warnOnce,
      deliver: (stage, output, results) => this.jobOf({ stage }).kept.add(output, results),
    });
  }

  private limitOf(stage: Stage): Job["limit"] {
    return stage.shuffle ? undefined : this.jobOf({ stage }).job.limit;
  }

  private makeUseOfRoom({ results, kept, paused }: RunningJob): void {
    kept.feed();
    for (const task of paused) {
      if (!results.hasRoomFor(task.output)) continue;
      paused.delete(task);
      this.pool.setPaused(task, false);
      this.scheduler.taskPaused(task, false);
    }
    this.scheduler.resultsTaken();
  }

  private outcome(task: Task, ending: TaskEnding): TaskOutcome {
    const { result, mapOutput, stored, loss, record } = ending;
    const { metrics } = result;
    const isDestroyed = loss?.kind === "broadcast" && !this.files.isPublished(loss);
    if (loss && !isDestroyed) {
      const description = this.files.describe(loss);
      try {
        const lost = this.files.assess(loss);
        this.resume?.finder.forget(lost);
        return { kind: "FetchFailed", description, loss: lost, metrics };
      } catch (cause) {
        return { kind: "ExceptionFailure", description: String(cause), stack: "", cause, metrics };
      }
    }
    if (result.kind === "ExceptionFailure") {
      const { bus, classes } = this.environment;
      return { ...result, ...receiveFailure(result, classes, bus.secrets) };
    }
    for (const written of [mapOutput, ...stored]) this.pressure.wrote(written?.bytes ?? 0);
    if (result.report.owesClose) this.owedCloses.add(task.executorId, task.stage.firstJob);
    this.totals.set(task, result.resultRecords);
    const report = record
      ? this.resume!.keeper.keep(task, { ...result, record, mapOutput, stored })
      : result.report;
    const count = (): void => this.jobOf(task).job.onTaskReport(report);
    return { kind: "Success", metrics, mapOutput, stored, count };
  }

  private jobOf({ stage }: Pick<Task, "stage">): RunningJob {
    return this.running.get(stage.firstJob)!;
  }
}

function lockResumeFolder(path: string | undefined, scratch: string): ResumeFolder | undefined {
  try {
    return path === undefined ? undefined : new (resuming().ResumeFolder)(path);
  } catch (error) {
    removeNow(scratch);
    throw error;
  }
}

function lostWithExecutor(description: string, isFinal: boolean): TaskOutcome {
  return { kind: "ExecutorLostFailure", description, isFinal, metrics: emptyTaskMetrics() };
}
