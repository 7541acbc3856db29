/** The last steps of an executor or a driver: pending work, and each `close` of `perExecutor`. */
import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { activeHandles } from "../../task/active-handles.ts";
import { hasAbandonedCalls } from "../../task/call-scope.ts";
import { isHeldByValue, owesClose, takeOwedCloses } from "../../task/per-executor.ts";
import { finishPendingWork } from "./pending-work.ts";

const MOST_NAMED = 3;
/** Values are closed even if pending work has used up all the time. */
const LEAST_CLOSE_MS = 3000;
/** A call that timed out may never end, and its work cannot be told from other pending work. */
const ABANDONED_CALLS_MS = 2000;
const LONGER = "If it needs longer, raise spark.vonk.closeTimeout.";

export interface Shutdown {
  /** Each fails the run, since work may have been lost. */
  readonly errors: string[];
  readonly warnings: string[];
}

/** Takes about `timeout` milliseconds at most, and never rejects. */
export async function shutDownExecutor(timeout: number): Promise<Shutdown> {
  const steps = new ShutdownSteps(timeout);
  // What the tasks left pending may still use the values.
  if (owesClose()) await steps.finishPendingWork(isHeldByValue);
  await steps.closeValues();
  endInputOfWorkers();
  await steps.finishPendingWork(isHeldByValue);
  return steps.outcome;
}

/** Commands that a driver has started outlive it, so it does not wait for them. */
export async function shutDownDriver(timeout: number): Promise<Shutdown> {
  const steps = new ShutdownSteps(timeout);
  await steps.finishPendingWork(() => true);
  return steps.outcome;
}

/** Closes the values that were made in this process, and waits for nothing else. */
export async function closeValues(timeout: number): Promise<Shutdown> {
  const steps = new ShutdownSteps(timeout);
  await steps.closeValues();
  return steps.outcome;
}

/** A command that was fed through its input learns that no more will come, and can finish. */
function endInputOfWorkers(): void {
  for (const handle of activeHandles().filter(isHeldByValue)) {
    const stdin = (handle as ChildProcess).stdin as Socket | null | undefined;
    if (stdin?.bytesWritten) stdin.end();
  }
}

class ShutdownSteps {
  readonly outcome: Shutdown = { errors: [], warnings: [] };
  private readonly deadline: number;
  private readonly seconds: string;
  private isLate = false;

  constructor(timeout: number) {
    this.deadline = performance.now() + timeout;
    this.seconds = `${timeout / 1000} s`;
  }

  async finishPendingWork(isWorker: (child: ChildProcess) => boolean): Promise<void> {
    if (this.isLate) return;
    if (hasAbandonedCalls()) {
      const soon = Math.min(this.deadline, performance.now() + ABANDONED_CALLS_MS);
      const { hanging, dropped } = await finishPendingWork(soon, isWorker);
      if (hasAbandonedCalls()) return this.warnOfAbandoned([...hanging, ...dropped]);
    }
    const { hanging, dropped } = await finishPendingWork(this.deadline, isWorker);
    if (hanging.length > 0) {
      this.isLate = true;
      this.outcome.errors.push(
        `Work that the job started was still pending after ${this.seconds}: ${listed(hanging)}. ` +
          `Put await before the call that starts it, or end it in the close of perExecutor. ${LONGER}`,
      );
    }
    if (dropped.length > 0) {
      this.outcome.warnings.push(
        `The run ends without waiting for ${listed(dropped)}. Await it, or end it in the close of perExecutor.`,
      );
    }
  }

  private warnOfAbandoned(pending: readonly string[]): void {
    if (pending.length === 0) return;
    this.outcome.warnings.push(
      `The run ends without waiting for ${listed(pending)}, since calls of mapAsync that timed ` +
        "out are still running. Pass them TaskContext.get().signal, so that they stop.",
    );
  }

  async closeValues(): Promise<void> {
    const grace = this.isLate ? LEAST_CLOSE_MS : 0;
    const deadline = Math.max(this.deadline, performance.now() + grace);
    for (const { site, run } of takeOwedCloses()) {
      let timer: NodeJS.Timeout | undefined;
      const late = new Promise<string>((resolve) => {
        const giveUp = (): void => {
          this.isLate = true;
          resolve(`had not ended after ${this.seconds}. ${LONGER}`);
        };
        timer = setTimeout(giveUp, Math.max(1, deadline - performance.now()));
      });
      const closed = run().then(
        () => undefined,
        (error: unknown) => `threw ${String(error)}`,
      );
      const problem = await Promise.race([closed, late]);
      clearTimeout(timer);
      if (problem !== undefined) this.outcome.errors.push(`The close of ${site} ${problem}`);
    }
  }
}

function listed(descriptions: readonly string[]): string {
  const distinct = [...new Set(descriptions)];
  const more = distinct.length - MOST_NAMED;
  return distinct.slice(0, MOST_NAMED).join("; ") + (more > 0 ? `; and ${more} more` : "");
}
