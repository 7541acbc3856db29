/** Runs a `mapAsync` step on one partition. */
import { describe } from "../common/describe.ts";
import { type CallMetrics, emptyCallMetrics } from "../events/events.ts";
import { Secrets } from "../events/redaction.ts";
import { toExactJson } from "../io/formats/json-lines/exact-json.ts";
import { isRetryable } from "../operators/map-async/backoff.ts";
import { Caller, FailedCall } from "../operators/map-async/caller.ts";
import { LOOKAHEAD, mapInOrder, SETTLE_MS } from "../operators/map-async/in-order.ts";
import type { CallPlan, CallPolicy } from "../operators/map-async/options.ts";
import type { PlanNode, Step } from "../plan/plan.ts";
import { type Cursor, END, type Flow } from "../records/cursor.ts";
import type { Item, Journal } from "../resume/journal/journal.ts";
import type { JournalPlan } from "../resume/journal/plan.ts";
import type { RunningTask } from "./running-task.ts";
import type { CallReport } from "./task.ts";

/** A record that waits for its next attempt should not hold up the others too soon. */
const LOOKAHEAD_WITH_RETRIES = 4 * LOOKAHEAD;
/** The calls under way when a task fails, or a `take` has enough, are paid for and worth a wait. */
const SETTLE_WITH_JOURNAL_MS = 5000;

type MapAsyncStep = Step & { readonly kind: "mapAsync" };
type UserFunction = (record: unknown) => unknown;

export function mapAsync(
  input: Flow,
  node: PlanNode,
  index: number,
  partition: number,
  task: RunningTask,
): Flow {
  const step = node.steps[index] as MapAsyncStep;
  const [f, policy] = task.arguments(node, index + 1) as [UserFunction, CallPolicy];
  const { concurrency, retries, timeout, skipsFailures } = policy;
  const { limit, journal } = step.measured as CallPlan;
  if (retries === 0 && timeout === undefined && !skipsFailures && !limit && !journal)
    return mapInOrder(input, f, {
      concurrency,
      signal: task.context.signal,
      counts: task.work.callsOf(step),
    });
  const report: CallReport = { nodeId: node.id, index, partition, succeeded: 0, failed: 0 };
  task.calls.push(report);
  return new GuardedCalls(step, f, policy, report, task).run(input);
}

/** In place of the result of a record that failed and is left out. */
class Skipped {
  constructor(
    readonly failure: FailedCall,
    /** As it was before the function could change it. Undefined if it is not to be saved. */
    readonly recordJson: string | undefined,
  ) {}
}

/** A partition whose calls have a rate limit, retries, a time-out, `onError` or a journal. */
class GuardedCalls {
  private readonly plan: CallPlan;
  private readonly metrics: CallMetrics;
  private readonly caller: Caller;
  private readonly saved: ReturnType<RunningTask["sideOutput"]> | undefined;
  private secrets: Secrets | undefined;
  private hasWarned = false;

  constructor(
    private readonly step: MapAsyncStep,
    f: UserFunction,
    private readonly policy: CallPolicy,
    private readonly report: CallReport,
    private readonly task: RunningTask,
  ) {
    this.plan = step.measured as CallPlan;
    this.metrics = task.metrics.callMetrics ??= emptyCallMetrics();
    this.caller = new Caller(f, policy, this.plan.limit, {
      signal: task.context.signal,
      metrics: this.metrics,
      driver: task.host.driver,
      warn: (message) => this.warn("wait", message),
    });
    task.onClose(() => this.caller.close());
    if (step.saveTo !== undefined)
      this.saved = task.sideOutput(step.saveTo, `${this.plan.rddId} ${report.partition}`);
  }

  async *run(input: Flow): AsyncGenerator<Cursor> {
    const { caller, policy, report, task } = this;
    const { stopwatch } = caller;
    const isTimed = policy.timeout !== undefined;
    const records = isTimed ? stopwatch.reading(input) : input;
    const journal = this.plan.journal && (await this.openJournal(this.plan.journal));
    const options = {
      concurrency: policy.concurrency,
      signal: task.context.signal,
      counts: task.work.callsOf(this.step),
      lookahead: policy.retries > 0 ? LOOKAHEAD_WITH_RETRIES : LOOKAHEAD,
      settleMs: journal ? SETTLE_WITH_JOURNAL_MS : SETTLE_MS,
      onStop: () => caller.stop(),
    };
    const results = journal
      ? mapInOrder<Item>(journal.lookUp(records), (item) => this.journalled(journal, item), {
          ...options,
          weightOf,
          culpritOf: (item) => item,
        })
      : mapInOrder(records, (record) => this.call(record), options);
    try {
      for await (const cursor of isTimed ? stopwatch.giving(results) : results) {
        yield this.withoutSkipped(cursor);
      }
      this.saved?.finish();
    } finally {
      caller.close();
      report.results = journal?.usedResults();
      await journal?.close();
    }
  }

  private async openJournal(plan: JournalPlan): Promise<Journal> {
    const { Journal } = await import("../resume/journal/journal.ts");
    const { task } = this;
    return new Journal(plan, this.report.partition, {
      driver: task.host.driver,
      classes: task.classes,
      resume: task.host.resume!,
      accumulators: task.shared.accumulatorsWith(plan.broadcasts),
      onClose: (release) => task.onClose(release),
      onUnstorable: (reason) => {
        if (!this.hasWarned)
          this.warn("journal", `Some calls will be made again by the next run. ${reason}`);
        this.hasWarned = true;
      },
    });
  }

  private async journalled(journal: Journal, item: Item): Promise<unknown> {
    for (; item.place !== undefined; await journal.find([item])) {
      const stored = journal.replay(item);
      if (stored === undefined) continue;
      if (++this.metrics.reusedResults % 256 === 0) this.task.progress();
      return stored.value;
    }
    return await this.call(journal.recordOf(item), item);
  }

  private async call(record: unknown, item?: Item): Promise<unknown> {
    const { task, policy } = this;
    const recordJson = this.saved && jsonOf(record);
    const result = await this.caller.call(record, item);
    item?.journal.ended(item);
    if (result instanceof FailedCall) this.metrics.failedRecords++;
    if (!task.context.isCompleted()) task.progress();
    if (!(result instanceof FailedCall)) return result;
    if (policy.skipsFailures) return new Skipped(result, recordJson);
    // Another attempt at the task would repeat all its calls, only to fail here again.
    if (policy.retries > 0 || !isRetryable(result.error)) task.finalFailure ??= result;
    throw result.error;
  }

  private withoutSkipped(results: Cursor): Cursor {
    return {
      next: () => {
        let result;
        while ((result = results.next()) instanceof Skipped) this.skip(result);
        if (result !== END) this.report.succeeded++;
        return result;
      },
    };
  }

  private skip({ failure, recordJson }: Skipped): void {
    const { report, saved } = this;
    if (report.failed++ > 0 && saved === undefined) return;
    const error = (this.secrets ??= new Secrets()).redactor()(errorText(failure.error));
    if (report.first === undefined) this.task.host.resume?.doNotKeep("records of mapAsync failed");
    report.first ??= error;
    saved?.add(
      `{"record":${recordJson},"error":${JSON.stringify(error)},"attempts":${failure.attempts}}`,
    );
  }

  private warn(topic: string, message: string): void {
    const { callSite } = this.step;
    this.task.host.warnOnce(`${callSite} ${topic}`, `${callSite}: ${message}`);
  }
}

/** Stored results cost nothing, so many may wait while the few calls among them run side by side. */
function weightOf({ storedLength }: Item): number {
  return storedLength === undefined ? 1 : Math.min(1, Math.ceil(storedLength / 256) / 256);
}

/** A record that JSON cannot hold must not fail a job that may never need to save it. */
function jsonOf(record: unknown): string {
  try {
    return toExactJson(record);
  } catch {
    return JSON.stringify(describe(record));
  }
}

/** With the cause, since "fetch failed" alone says nothing. */
function errorText(error: unknown): string {
  const textOf = (it: unknown): string => {
    if (it instanceof Error) return `${it.name}: ${it.message}`;
    if (it instanceof Response) return `Response ${it.status} ${it.statusText}`.trim();
    return typeof it === "string" ? it : describe(it);
  };
  const cause = error instanceof Error ? error.cause : undefined;
  return textOf(error) + (cause === undefined ? "" : ` (caused by ${textOf(cause)})`);
}
