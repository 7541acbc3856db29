/** Plans an action's jobs, and runs them on the backend. */
import { getHeapStatistics } from "node:v8";
import type { Delivery, Job, Results } from "../../backend/backend.ts";
import { callerLocation } from "../../closure/analysis/frames.ts";
import type { Code } from "../../closure/format/code.ts";
import { redactError } from "../../events/redacted-errors.ts";
import type { SideFolder } from "../../io/side-output/folder.ts";
import { debugString } from "../../plan/debug-string.ts";
import { complete, type Draft, draftsOf } from "../../plan/draft.ts";
import { type Lineage, type MeasuredStep, withSteps } from "../../plan/lineage.ts";
import { ActionScope } from "../../plan/materializations.ts";
import type { Plan } from "../../plan/plan.ts";
import { type StepKind, steps } from "../../plan/steps.ts";
import { decodeRecords } from "../../records/codec/blocks.ts";
import type { Block } from "../../records/codec/format.ts";
import { SparkException } from "../../common/errors.ts";
import { JobFailure } from "../../common/job-failure.ts";
import { BadRecords } from "./bad-records.ts";
import type { Call } from "./call.ts";
import { FailedCalls } from "./failed-calls.ts";
import { holdResults } from "./journals.ts";
import type { ActionHandle } from "./job-control.ts";

/** Past this fraction of its heap, the driver refuses more results instead of crashing. */
const HEAP_HIGH_WATER = 0.85;
/** A save may open one file of each, to find the types of collected records. */
const MOST_COLLECTED_INPUTS = 16;

export interface JobOptions extends Pick<Job, "limit" | "mayRunInDriver" | "isMeasurement"> {
  /** Default: all. */
  readonly partitions?: readonly number[];
  /** Default: `latest`, which suits an action that changes nothing until it has all results. */
  readonly delivery?: Delivery;
}

/**
 * Runs an action, whose promise throws if it is used without `await`. Otherwise `rdd.count() + 1`
 * would be the text "[object Promise]1", and `rdd.count() > 0` false.
 */
export function runAction<T>(begin: () => Call, body: (action: Action) => Promise<T>): Promise<T> {
  let call: Call | undefined;
  // It is async so that an error from `begin` rejects the promise too.
  const run = async (): Promise<T> => await new Action((call = begin())).run(body);
  const refuse = (): never => {
    throw new SparkException(
      `${call?.site ?? "The action"} gives a promise, which ${callerLocation()} uses as a value. ` +
        "Put await before the call, and async before the function that it is in.",
    );
  };
  const method = { value: refuse, configurable: true };
  const field = { get: refuse, configurable: true };
  const uses = {
    [Symbol.toPrimitive]: method,
    toJSON: method,
    length: field,
    size: field,
    0: field,
  };
  return Object.defineProperties(run(), uses);
}

/** One call of an action, which may run several jobs. */
export class Action {
  readonly handle: ActionHandle;
  readonly badRecords: BadRecords;
  readonly failedCalls = new FailedCalls();
  readonly scope = new ActionScope();
  /** The last draft of each of its jobs. */
  readonly drafts: Draft[] = [];
  /** Those that its jobs write to, until they are committed or it fails. */
  readonly sideFolders = new Set<SideFolder>();

  constructor(readonly call: Call) {
    this.handle = call.engine.control.open(call.site);
    this.badRecords = new BadRecords(call.engine.badRecords);
  }

  /** Runs `body` at once, so that functions take their variables as they are now. */
  async run<T>(body: (action: Action) => Promise<T>): Promise<T> {
    const { unsettled } = this.call.engine;
    unsettled.add(this.call);
    try {
      const result = await body(this);
      await this.finish();
      return result;
    } catch (error) {
      throw this.failed(error);
    } finally {
      unsettled.delete(this.call);
      this.close();
    }
  }

  /** `steps` follow the RDD's own, in the same pipeline. */
  prepare(lineage: Lineage, steps: readonly MeasuredStep[] = []): PreparedJob {
    const { engine, site } = this.call;
    const last = steps.length > 0 ? withSteps(lineage, site, steps) : lineage;
    const draft = engine.planner.draft(last, this.scope);
    // Only now, so that an input that cannot be listed is not asked again by a later save.
    if (steps.every(({ step }) => keepsRecords(step))) {
      const inputs = [...engine.collectedInputs, ...lineage.fileInputs()];
      engine.collectedInputs = [...new Set(inputs)].slice(-MOST_COLLECTED_INPUTS);
    }
    return new PreparedJob(this, lineage, draft, engine.functions.captureClasses());
  }

  async finish(): Promise<void> {
    const { engine } = this.call;
    this.commitSideFolders();
    for (const summary of this.badRecords.summaries) engine.log.warn(summary);
    for (const summary of this.failedCalls.summaries) engine.log.warn(summary);
    const drafts = this.drafts.flatMap(draftsOf);
    await engine.materializations.completeCheckpoints(drafts, (it) => this.writeCheckpoint(it));
  }

  /** Frees what only this action needed. A stream that is left early comes here without `finish`. */
  close(): void {
    this.handle.close();
    this.call.engine.materializations.releaseTemporaryCaches(this.scope);
    if (!this.call.engine.isStopped) this.commitSideFolders();
  }

  /** Cleans up after `error`, and returns it as the user should see it. */
  failed(error: unknown): unknown {
    const { engine } = this.call;
    this.sideFolders.clear();
    if (!engine.isStopped) engine.materializations.rollBack(this.drafts.flatMap(draftsOf));
    // Its stack has only the scheduler's frames. From here the stack leads to the user's `await`.
    if (error instanceof JobFailure) Error.captureStackTrace(error);
    if (error instanceof SparkException) redactError(error, engine.bus.secrets.redactor());
    return error;
  }

  private commitSideFolders(): void {
    for (const folder of this.sideFolders) folder.commit();
    this.sideFolders.clear();
  }

  private async writeCheckpoint(stored: Lineage): Promise<{ reader: Lineage; draft: Draft }> {
    const { planner, materializations } = this.call.engine;
    const { numPartitions } = stored;
    const checkpoint = planner.draft(stored).cache!;
    if (!materializations.isComplete(checkpoint, numPartitions)) {
      await this.prepare(stored, [steps.summary("count")]).results();
    }
    const className = checkpoint.directory ? "ReliableCheckpointRDD" : "LocalCheckpointRDD";
    const options = { checkpoint, countPartitions: () => numPartitions };
    const reader = this.call.head(className, { kind: "checkpoint" }, [], options);
    return { reader, draft: planner.draft(reader) };
  }
}

/** Whether an action with this last step gives the driver the RDD's own records. */
function keepsRecords(step: StepKind): boolean {
  return step.kind === "checkPair" || (step.kind === "summary" && step.name === "extremes");
}

/** An RDD whose functions have been captured, ready to be run on some or all of its partitions. */
export class PreparedJob {
  private planned: Promise<Plan> | undefined;

  constructor(
    private readonly action: Action,
    private readonly lineage: Lineage,
    private readonly draft: Draft,
    private readonly classes: Promise<Code>,
  ) {
    action.drafts.push(draft);
  }

  /** Runs the jobs that must come first, such as the sampling for a sort. */
  plan(): Promise<Plan> {
    const { action, classes } = this;
    return (this.planned ??= complete(this.draft, ({ measurement, draft }) => {
      const job = new PreparedJob(action, measurement.lineage.parents[0], draft, classes);
      return job.results({ isMeasurement: true });
    }).then(async (graph) => ({ ...graph, classes: await classes })));
  }

  async *run(options: JobOptions = {}): AsyncGenerator<Results> {
    const { call, handle } = this.action;
    const { engine, site } = call;
    const own = await this.plan();
    handle.signal.throwIfAborted();
    const isWhole = !options.partitions && !options.isMeasurement;
    const planned = engine.resume?.arrange(own, isWhole) ?? own;
    const { numPartitions } = planned.nodes.get(planned.finalNodeId)!;
    const folders = engine.sideOutputs.of(planned.nodes);
    for (const folder of folders.values()) this.action.sideFolders.add(folder);
    const sideFolders = new Map([...folders].map(([saveTo, { staging }]) => [saveTo, staging]));
    const plan = folders.size > 0 ? { ...planned, sideFolders } : planned;
    engine.functions.counters.check(plan);
    const checkJoins = engine.joinKeys.watch(plan);
    const lineage = (): string => debugString(this.lineage, engine.materializations);
    engine.log.info(`Starting job: ${site}`);
    if (engine.settings.logLineage) {
      engine.console.print("SparkContext", `RDD's recursive dependencies:\n${lineage()}`);
    }
    // Each job gets its own signal, so that its listeners do not pile up on the action's signal.
    const controller = new AbortController();
    const abort = (): void => controller.abort(handle.signal.reason);
    handle.signal.addEventListener("abort", abort);
    try {
      yield* engine.backend.runJob({
        ...options,
        plan,
        partitions: options.partitions ?? [...Array(numPartitions).keys()],
        callSite: site,
        properties: handle.properties,
        signal: controller.signal,
        delivery: options.delivery ?? "latest",
        lineage,
        onTaskReport: (report) => {
          for (const skips of report.skips) this.action.badRecords.add(plan, skips);
          for (const file of report.sideFiles) folders.get(file.saveTo)!.add(file);
          for (const calls of report.calls) {
            this.action.failedCalls.add(plan, calls);
            holdResults(engine.backend, plan, calls);
          }
          try {
            engine.functions.counters.check(plan, report.counters);
            engine.accumulators.mergeUpdates(report.accumulators);
            if (report.keys) checkJoins(report.keys);
          } catch (error) {
            handle.fail(error);
          }
        },
      });
    } finally {
      handle.signal.removeEventListener("abort", abort);
    }
    this.action.badRecords.refuseInputsThatAreAllBad(plan);
    this.action.failedCalls.refuseStepsThatOnlyFailed(plan);
  }

  /** The results of all partitions, in their order and still encoded. */
  async gather(options?: JobOptions): Promise<Results[]> {
    const partitions: Results[] = [];
    for await (const results of this.run(options)) partitions[results.index] = results;
    return partitions;
  }

  /** The records of all partitions. Each partition's blocks are dropped once they are decoded. */
  async results<T>(options?: JobOptions): Promise<T[]> {
    const pending = (await this.gather(options)).reverse();
    const records: T[] = [];
    while (pending.length > 0) this.decode(pending.pop()!.blocks, records);
    return records;
  }

  decode<T>(blocks: readonly Block[], records: T[] = []): T[] {
    const { call } = this.action;
    for (const [index, block] of blocks.entries()) {
      const heap = index > 0 && getHeapStatistics();
      if (heap && heap.used_heap_size > heap.heap_size_limit * HEAP_HIGH_WATER) {
        call.fail(
          `The driver has no memory for more than ${records.length} records. Stream them with ` +
            "for await, save them to files, take only some, or raise --driver-memory.",
        );
      }
      decodeRecords([block], call.engine.functions.classes, records);
    }
    return records;
  }
}
