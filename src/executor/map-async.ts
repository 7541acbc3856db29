/** Runs a `mapAsync` step on one partition. */
import { emptyCallMetrics } from "../events/events.ts";
import { Secrets } from "../events/redaction.ts";
import { isRetryable } from "../operators/map-async/backoff.ts";
import { Caller, FailedCall } from "../operators/map-async/caller.ts";
import { LOOKAHEAD, mapInOrder } from "../operators/map-async/in-order.ts";
import type { CallPlan, CallPolicy } from "../operators/map-async/options.ts";
import type { PlanNode, Step } from "../plan/plan.ts";
import { describe } from "../common/describe.ts";
import { type Cursor, END, type Flow } from "../records/cursor.ts";
import type { RunningTask } from "./running-task.ts";
import type { CallReport } from "./task.ts";

/** A record that waits for its next attempt should not hold up the others too soon. */
const LOOKAHEAD_WITH_RETRIES = 4 * LOOKAHEAD;

export function mapAsync(
  input: Flow,
  node: PlanNode,
  index: number,
  partition: number,
  task: RunningTask,
): Flow {
  const step = node.steps[index] as Step & { kind: "mapAsync" };
  const [f, policy] = task.arguments(node, index + 1) as [(record: unknown) => unknown, CallPolicy];
  const plan = step.measured as CallPlan;
  const { concurrency, retries, timeout, skipsFailures } = policy;
  const { signal } = task.context;
  const counts = task.work.callsOf(step);
  if (retries === 0 && timeout === undefined && !skipsFailures && plan.limit === undefined)
    return mapInOrder(input, f, { concurrency, signal, counts });

  const metrics = (task.metrics.callMetrics ??= emptyCallMetrics());
  const caller = new Caller(f, policy, plan.limit, {
    signal,
    metrics,
    driver: task.host.driver,
    warn: (message) => task.host.warnOnce(`${step.callSite} waits`, `${step.callSite}: ${message}`),
  });
  task.onClose(() => caller.close());
  const report: CallReport = { nodeId: node.id, index, partition, succeeded: 0, failed: 0 };
  task.calls.push(report);

  async function resultOf(record: unknown): Promise<unknown> {
    const result = await caller.call(record);
    if (result instanceof FailedCall) metrics.failedRecords++;
    task.progress();
    if (!(result instanceof FailedCall) || skipsFailures) return result;
    // Another attempt at the task would repeat all its calls, only to fail here again.
    if (retries > 0 || !isRetryable(result.error)) task.finalFailure ??= result;
    throw result.error;
  }

  const withoutFailures = (results: Cursor): Cursor => ({
    next() {
      let result;
      while ((result = results.next()) instanceof FailedCall) {
        report.failed++;
        report.first ??= errorText(result.error);
      }
      if (result !== END) report.succeeded++;
      return result;
    },
  });

  return (async function* () {
    const { stopwatch } = caller;
    const isTimed = timeout !== undefined;
    const results = mapInOrder(isTimed ? stopwatch.reading(input) : input, resultOf, {
      concurrency,
      signal,
      counts,
      lookahead: retries > 0 ? LOOKAHEAD_WITH_RETRIES : LOOKAHEAD,
      onStop: () => caller.stop(),
    });
    for await (const cursor of isTimed ? stopwatch.giving(results) : results) {
      yield withoutFailures(cursor);
    }
  })();
}

/** With the cause, since "fetch failed" alone says nothing, and without secrets. */
function errorText(error: unknown): string {
  const textOf = (it: unknown): string => {
    if (it instanceof Error) return `${it.name}: ${it.message}`;
    if (it instanceof Response) return `Response ${it.status} ${it.statusText}`.trim();
    return typeof it === "string" ? it : describe(it);
  };
  const cause = error instanceof Error ? error.cause : undefined;
  const text = textOf(error) + (cause === undefined ? "" : ` (caused by ${textOf(cause)})`);
  return (secrets ??= new Secrets()).redactor()(text);
}

let secrets: Secrets | undefined;
