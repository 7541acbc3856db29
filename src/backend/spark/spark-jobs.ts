import { join } from "node:path";
import { JobFailure } from "../../common/job-failure.ts";
import type { TaskMetrics } from "../../events/events.ts";
import type { MaterializationId } from "../../plan/plan.ts";
import type { ChannelMessage } from "../../task/driver-channel.ts";
import type { BackendEnvironment, Job } from "../backend.ts";
import { DiskPressure } from "../disk-pressure.ts";
import { resultSizeError } from "../result-size.ts";
import type { Shutdown } from "../shutdown/shut-down.ts";
import { TaskChannels } from "../task-channels.ts";
import { type WarnOnce, warningOnce } from "../warn-once.ts";
import { jobSecrets } from "./job-secrets.ts";
import type { Link } from "./link.ts";
import type { JvmFailure, Message } from "./messages.ts";
import { NodeCloses } from "./node-closes.ts";
import { Outputs } from "./outputs.ts";
import type { RddGraph } from "./rdd-graph.ts";
import {
  EventTranslator,
  type FailureNote,
  type SparkStage,
  type SparkTask,
  type SparkTaskEnd,
} from "./spark-events.ts";
import { SubmittedJob } from "./submitted-job.ts";
import { fromBody, keyOf, type Success, toBody } from "./work.ts";

/** As long as Spark waits before it warns that a job has no resources. */
const FIRST_REMINDER_MS = 15_000;
const LATER_REMINDER_MS = 60_000;

export type BridgeEvent =
  | { type: "jobStarted"; job: number; jobId: number; time: number; stages: SparkStage[] }
  | ({ type: "jobEnded"; job: number } & JvmFailure)
  | { type: "stageSubmitted" | "stageCompleted"; stage: SparkStage }
  | ({ type: "taskStarted" } & SparkTask)
  | ({ type: "taskEnded" } & SparkTaskEnd)
  | { type: "executorAdded"; executorId: string; time: number; cores: number }
  | { type: "executorRemoved"; executorId: string; time: number; reason: string }
  | { type: "allClosed" }
  | ({ type: "closed"; node: string } & Shutdown)
  | { type: "nodeLost"; node: string; reason: string }
  // The remaining events come from tasks.
  | { type: "results"; job: number; taskId: number; partition: number; isLast?: true }
  | { type: "reports" }
  | ({ type: "failed"; job: number; isFinal?: boolean } & FailureNote)
  | { type: "channel"; taskId: number; executorId: string }
  | { type: "progress"; taskId: number; fraction?: number; metrics: TaskMetrics }
  | { type: "warning"; key: string; message: string }
  | { type: "output"; stream: "stdout" | "stderr" };

/** Cancels a Spark job whose results would mix two versions of a shuffle. */
export class InputChanged extends JobFailure {
  constructor(callSite: string) {
    super(
      `Job aborted due to stage failure: the input of ${callSite} gave other records when it was computed ` +
        "again after a loss, and the job could not start over. Make its functions deterministic, or " +
        "checkpoint the RDD before the shuffle.",
    );
  }
}

/** Submits jobs to Spark, and tracks them until they end. */
export class SparkJobs {
  readonly outputs: Outputs;
  readonly closes: NodeCloses;
  private readonly events: EventTranslator;
  private readonly running = new Map<number, { submitted: SubmittedJob; finish(): void }>();
  private readonly cores = new Map<string, number>();
  private readonly warnOnce: WarnOnce;
  /** Each job's result partitions whose reports were counted. A restart must not count them again. */
  private readonly counted = new WeakMap<Job, Set<number>>();
  private readonly channels: TaskChannels;
  private readonly pressure = new DiskPressure();
  private reminder: NodeJS.Timeout | undefined;
  private nextId = 0;

  constructor(
    private readonly environment: BackendEnvironment,
    private readonly link: Link,
    private readonly graph: RddGraph,
    private readonly scratch: string,
  ) {
    this.channels = new TaskChannels(scratch);
    this.outputs = new Outputs(environment.bus);
    this.warnOnce = warningOnce(environment.bus.logger("Executor"));
    this.closes = new NodeCloses(link, this.warnOnce, (job, error) => {
      for (const { submitted } of this.running.values()) {
        if (submitted.job === job) this.cancel(submitted, error);
      }
    });
    this.events = new EventTranslator(environment);
  }

  /** How many tasks can run at once. */
  get slots(): number {
    const total = [...this.cores.values()].reduce((sum, cores) => sum + cores, 0);
    return Math.max(2, total);
  }

  submit(job: Job, partitions: readonly number[]): SubmittedJob {
    const { link, graph } = this;
    if (link.error) throw link.error;
    this.pressure.relieve();
    const id = this.nextId++;
    const spillPath = join(this.scratch, `results-${id}`);
    const submitted = new SubmittedJob(id, job, spillPath, this.environment.settings.ioEncryption);
    const { rdds, bodies } = graph.define(job, partitions, `result ${id}`);
    this.outputs.expect(job.plan, (node) => graph.isStored(node));
    const { secrets } = this.environment.bus;
    const labels = jobSecrets(job.properties, secrets);
    const redact = secrets.redactor();
    const named = rdds.map((rdd) =>
      "name" in rdd ? { ...rdd, name: redact(`${rdd.name}`) } : rdd,
    );
    link.send({ type: "job", job: id, rdds: named, partitions, ...labels }, bodies);

    const cancel = (): void => this.cancel(submitted, job.signal.reason as Error);
    const release = link.hold();
    job.signal.addEventListener("abort", cancel);
    const finish = (): void => {
      job.signal.removeEventListener("abort", cancel);
      release();
    };
    this.running.set(id, { submitted, finish });
    this.remindIfStarved(FIRST_REMINDER_MS);
    return submitted;
  }

  abandon(submitted: SubmittedJob): void {
    this.cancel(submitted, "abandoned");
  }

  /** Fails every running job, because the bridge has ended. */
  failAll(error: Error): void {
    for (const id of [...this.running.keys()]) this.end(id, error);
    this.closes.noneLeft("ended with the Spark application");
  }

  receive({ head: event, bodies }: Message<BridgeEvent>): void {
    const { events, channels } = this;
    const { bus } = this.environment;
    switch (event.type) {
      case "jobStarted": {
        const submitted = this.running.get(event.job)?.submitted;
        if (submitted === undefined) return;
        submitted.jobId = event.jobId;
        return events.jobStarted(submitted.job, event.jobId, event.time, event.stages);
      }
      case "jobEnded":
        return this.end(event.job, event.error === undefined ? undefined : events.errorOf(event));
      case "stageSubmitted":
        return events.stageChanged("onStageSubmitted", event.stage);
      case "stageCompleted":
        return events.stageChanged("onStageCompleted", event.stage);
      case "taskStarted":
        return events.taskStarted(event);
      case "taskEnded":
        channels.taskEnded(event.task.taskId);
        return events.taskEnded(event);
      case "executorAdded":
        this.cores.set(event.executorId, event.cores);
        return bus.post("onExecutorAdded", { executorId: event.executorId, time: event.time });
      case "executorRemoved": {
        const { executorId, time, reason } = event;
        this.cores.delete(executorId);
        this.outputs.executorLost(executorId);
        this.closes.executorLost(executorId, reason);
        this.remindIfStarved(FIRST_REMINDER_MS);
        return bus.post("onExecutorRemoved", { executorId, time, reason });
      }
      case "allClosed":
        return this.closes.noneLeft("stopped answering");
      case "closed":
        return this.closes.closed(event.node, event);
      case "nodeLost":
        return this.closes.lost(event.node, event.reason);
      case "results":
        return this.addResults(event, bodies);
      case "reports":
        return this.count(bodies.map((body) => fromBody<Success>(body)));
      case "failed": {
        events.taskFailed(event, bodies[0]);
        const submitted = this.running.get(event.job)?.submitted;
        if (submitted && event.isFinal) this.cancel(submitted, events.finalErrorOf(event.taskId));
        return;
      }
      case "channel": {
        const { taskId, executorId } = event;
        return channels.receive(taskId, fromBody<ChannelMessage>(bodies[0]), (reply) =>
          this.link.send({ type: "reply", taskId, executorId }, [toBody(reply)]),
        );
      }
      case "progress":
        return events.taskProgressed(event.taskId, event.fraction, event.metrics);
      case "output":
        return void process[event.stream].write(bodies[0]);
      case "warning":
        return this.warnOnce(event.message, event.key);
    }
  }

  private addResults(event: BridgeEvent & { type: "results" }, bodies: Message["bodies"]): void {
    const { job, taskId, partition, isLast = false } = event;
    const submitted = this.running.get(job)?.submitted;
    if (submitted === undefined || submitted.cancellation) return;
    try {
      submitted.add(taskId, partition, bodies, isLast);
    } catch (error) {
      return this.cancel(submitted, error as Error);
    }
    const { maxResultSize } = this.environment.settings;
    const error = resultSizeError(submitted.job.delivery, submitted.bytes, maxResultSize);
    if (error) this.cancel(submitted, error);
  }

  /** Takes one task's reports: one for each partition that it cached, then one for its own output. */
  private count(successes: readonly Success[]): void {
    const own = successes.at(-1)!;
    const areNew = successes.map((success) => this.outputs.add(success));
    const counts = areNew.at(-1) && this.isFirstResult(own);
    if (this.outputs.hasChanged(own)) this.outputChanged(own.made as MaterializationId);
    const owner = this.ownerOf(own);
    for (const success of successes) {
      const { job, taskId, made, bytes, metrics, report } = success;
      this.events.addMetrics(taskId, metrics);
      if (made.kind !== "result") this.pressure.wrote(bytes);
      if (report.owesClose && this.running.has(job)) this.closes.add(success, owner!);
      if (counts) owner?.onTaskReport(report);
    }
  }

  /** A map stage outlives the job that began it, if another job needs the same shuffle. */
  private ownerOf({ job, made }: Success): Job | undefined {
    const own = this.running.get(job)?.submitted.job;
    if (own || made.kind !== "shuffle") return own;
    const jobs = [...this.running.values()].map(({ submitted }) => submitted.job);
    return jobs.find(({ plan }) => plan.shuffles.has(made.id));
  }

  private isFirstResult({ job, made, partition }: Success): boolean {
    const owner = this.running.get(job)?.submitted.job;
    if (made.kind !== "result" || owner === undefined) return true;
    const counted = this.counted.get(owner) ?? new Set<number>();
    const isFirst = !counted.has(partition);
    this.counted.set(owner, counted.add(partition));
    return isFirst;
  }

  /**
   * Records may now be in other partitions, so nothing that was made from the old ones can stay.
   * Spark sends a task's report before it lets any task read that task's output.
   */
  private outputChanged(changed: MaterializationId): void {
    for (const materialization of [changed, ...this.graph.derivations.from(changed)]) {
      if (this.outputs.isFinishedCheckpoint(materialization)) continue;
      this.outputs.discard(materialization);
      if (this.graph.discard(materialization))
        this.link.send({ type: "discard", key: keyOf(materialization) });
    }
    for (const { submitted } of this.running.values()) {
      const shuffle = submitted.job.plan.shuffles.get(changed.id);
      if (shuffle) this.cancel(submitted, new InputChanged(shuffle.callSite));
    }
  }

  private cancel(submitted: SubmittedJob, why: NonNullable<SubmittedJob["cancellation"]>): void {
    if (submitted.ending || submitted.cancellation) return;
    submitted.cancellation = why;
    this.link.send({ type: "cancel", job: submitted.id });
  }

  private end(id: number, failure: Error | undefined): void {
    const running = this.running.get(id);
    if (running === undefined) return;
    const { submitted, finish } = running;
    const { cancellation, jobId, job } = submitted;
    const exception = cancellation === "abandoned" ? undefined : (cancellation ?? failure);
    this.running.delete(id);
    finish();
    if (exception && !(exception instanceof InputChanged)) this.closes.owed.forgive(job);
    submitted.end(exception);
    if (this.running.size === 0) {
      this.events.noJobsLeft();
      clearTimeout(this.reminder);
      this.reminder = undefined;
    }
    if (jobId === undefined) return;
    const { bus } = this.environment;
    const jobResult = exception
      ? ({ kind: "JobFailed", exception } as const)
      : ({ kind: "JobSucceeded" } as const);
    bus.post("onJobEnd", { jobId, time: bus.now(), jobResult });
  }

  private remindIfStarved(milliseconds: number): void {
    if (this.cores.size > 0 || this.running.size === 0) return;
    this.reminder ??= setTimeout(() => {
      this.reminder = undefined;
      if (this.cores.size > 0) return;
      this.environment.bus
        .logger("TaskSchedulerImpl")
        .warn(
          `The job is waiting, because ${this.environment.settings.master} has given it no executor. ` +
            "Check in the cluster's UI that workers are alive and have free cores and memory, or ask " +
            "for less with --executor-memory and --executor-cores. Workers must also be able to " +
            "reach this machine: see spark.driver.host.",
        );
      this.remindIfStarved(LATER_REMINDER_MS);
    }, milliseconds).unref();
  }
}
