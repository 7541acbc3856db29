import { userFrames } from "../closure/analysis/frames.ts";
import type { Locate } from "../closure/values/modules.ts";
import { leaveScopes } from "../task/call-scope.ts";
import { adviceOnPromise, countClosableUses, forgetTask } from "../task/per-executor.ts";
import { COMPLETE, setCurrentTask } from "../task/task-context.ts";
import { awaitValuesOf } from "./awaited-values.ts";
import { blameDepth, describeFailure } from "./failure.ts";
import { MemoryBudget } from "./memory.ts";
import { loadOptimizer } from "./optimization.ts";
import { sendResults, writeShuffle } from "./outputs.ts";
import { Partitions } from "./partitions.ts";
import { RunningTask } from "./running-task.ts";
import { SharedState } from "./shared-state.ts";
import { loadReaders } from "./sources.ts";
import type {
  ExecutorSettings,
  StageDescription,
  TaskDescription,
  TaskFailure,
  TaskHost,
  TaskResult,
} from "./task.ts";

/** The rest of the cap is for Node itself, the user's own objects, and garbage. */
const BUDGET_SHARE = 0.45;

/** Shared, since making a DOMException costs as much as running a small task. */
const TASK_ENDED = new DOMException("The task has ended", "AbortError");

/** An uncaught error, as from a timer. Aborting a task with it as the reason fails the task. */
class StrayError {
  constructor(readonly thrown: unknown) {}
}

/** Runs tasks, one at a time. It knows nothing of where its blocks come from or go. */
export class Executor {
  readonly budget: MemoryBudget;
  readonly shared: SharedState;
  /** Errors from code that tasks left running. They fail the application when it ends. */
  readonly strayErrors: string[] = [];
  private hasFailedTask = false;
  /** Set while a task runs. */
  private cancellation: AbortController | undefined;

  /** `locate` finds the driver's modules on another machine. */
  constructor(
    private readonly settings: ExecutorSettings,
    locate?: Locate,
  ) {
    this.shared = new SharedState(locate);
    this.budget = new MemoryBudget(settings.memory * BUDGET_SHARE);
  }

  /** Never rejects: a failure is a result too. The signal is aborted when the task is cancelled or has ended. */
  async run<Location>(
    stage: StageDescription,
    description: TaskDescription<Location>,
    hostFor: (signal: AbortSignal) => TaskHost<Location>,
  ): Promise<TaskResult> {
    const cancellation = (this.cancellation = new AbortController());
    const { signal } = cancellation;
    const host = hostFor(signal);
    const startedAt = performance.now();
    const { shared, budget, settings } = this;
    const task = new RunningTask(stage, description, host, shared, budget, settings, signal);
    const { metrics, context } = task;
    const closableUses = countClosableUses();
    try {
      setCurrentTask(context);
      await shared.beginTask(stage, host);
      await Promise.race([awaitValuesOf(stage, task), strayError(signal)]);
      const readers = await loadReaders(stage.nodes.values());
      const partitions = new Partitions(stage.nodes, task, readers);
      task.optimizer = await loadOptimizer(stage, task);
      const records = partitions.openFor(stage);
      const work = stage.shuffle
        ? writeShuffle(records, stage.shuffle, task).then((keys) => ({ keys, resultRecords: 0 }))
        : sendResults(records, task).then((resultRecords) => ({ keys: undefined, resultRecords }));
      const { keys, resultRecords } = await Promise.race([work, strayError(signal)]);
      await context[COMPLETE]();
      const counters = task.checkWrites();
      const owesClose = countClosableUses() > closableUses && endsInForeach(stage, description);
      const report = {
        accumulators: shared.accumulatorUpdates(),
        skips: task.skips,
        sideFiles: task.sideFiles,
        calls: task.calls,
        keys,
        counters,
        owesClose,
      };
      this.hasFailedTask = false;
      return { kind: "Success", metrics, report, resultRecords };
    } catch (error) {
      this.hasFailedTask = true;
      // An error from a completion listener must not hide the task's own.
      await context[COMPLETE]({ error }).catch(() => {});
      const ownCallSite = stage.shuffle?.callSite ?? stage.callSite;
      const callSite = task.blamed?.error === error ? task.blamed?.callSite : undefined;
      const where = `partition ${description.partitionId} of ${callSite ?? ownCallSite}`;
      const final = task.finalFailure?.error === error ? task.finalFailure : undefined;
      const tried = final && final.attempts > 1 ? `, after ${final.attempts} attempts` : "";
      const failure = failureOf(error, where + tried, stage, task);
      return { kind: "ExceptionFailure", metrics, ...failure, isFinal: final !== undefined };
    } finally {
      this.cancellation = undefined;
      cancellation.abort(TASK_ENDED);
      leaveScopes();
      forgetTask();
      task.releaseMemory();
      task.work.end();
      setCurrentTask(undefined);
      metrics.executorRunTime = Math.round(performance.now() - startedAt);
    }
  }

  cancelTask(): void {
    this.cancellation?.abort();
  }

  /** For an error that nothing caught, as in a timer. It fails the running task, if there is one. */
  onUncaughtError(error: unknown): void {
    if (this.cancellation) return this.cancellation.abort(new StrayError(error));
    // The calls that a failed task abandons, or that its signal aborts, are expected to throw.
    if (this.hasFailedTask || error === TASK_ENDED || (error as Error)?.cause === TASK_ENDED)
      return;
    const frames = userFrames(error instanceof Error ? (error.stack ?? "") : "");
    const text = `After its task had ended, code that it had started threw ${String(error)}. Put await before all that a task starts.`;
    if (this.strayErrors.length === 0) this.strayErrors.push([text, ...frames].join("\n"));
  }
}

/** It must not throw, or the driver would wait for the task for ever. */
function failureOf(
  error: unknown,
  where: string,
  stage: StageDescription,
  { classes }: RunningTask,
): TaskFailure {
  try {
    const place = [where, adviceOnPromise(error) ?? []].flat().join("\n");
    return describeFailure(blameDepth(error, stage), place, classes);
  } catch (fault) {
    const text = `The task failed, and reading its error or its record threw ${String(fault)}`;
    return describeFailure(new Error(text), where, classes);
  }
}

function endsInForeach({ nodes }: StageDescription, { reads: [read] }: TaskDescription): boolean {
  const last = read.kind === "compute" ? nodes.get(read.nodeId)!.steps.at(-1) : undefined;
  return last !== undefined && "name" in last && /^foreach/.test(last.name ?? "");
}

/** Rejects on a stray error, since the task may be waiting for the callback that threw it. */
function strayError(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    signal.addEventListener("abort", () => {
      if (signal.reason instanceof StrayError) reject(signal.reason.thrown);
    });
  });
}
