/** Calls the function of a `mapAsync` for one record: within the rate limit and the time-out, and again if it fails. */
import { type Clock, SYSTEM_CLOCK } from "../../common/clock.ts";
import type { CallMetrics } from "../../events/events.ts";
import { abandon, type CallNotes, CallScope, runInScope } from "../../task/call-scope.ts";
import type { DriverChannel, RateLimit } from "../../task/driver-channel.ts";
import { backoff, isRetryable } from "./backoff.ts";
import type { CallPolicy } from "./options.ts";
import { type Permit, RateGate } from "./rate-gate.ts";
import { watchingRequests } from "./requests.ts";
import { Stopwatch } from "./stopwatch.ts";

/** A wait longer than this is announced, or the job would seem to hang. */
const LONG_WAIT_MS = 60_000;

/** A record whose last attempt failed. */
export class FailedCall {
  constructor(
    readonly error: unknown,
    readonly attempts: number,
  ) {}
}

export interface CallerHost {
  /** The task's signal. */
  readonly signal: AbortSignal;
  readonly driver: DriverChannel;
  readonly metrics: CallMetrics;
  warn(message: string): void;
}

export class Caller {
  readonly stopwatch = new Stopwatch();
  private readonly gate: RateGate | undefined;
  /** Each ends the wait of a record for its next attempt. */
  private readonly sleepers = new Set<() => void>();
  /** Each ends a call that has a time-out. */
  private readonly timed = new Set<(reason: unknown) => void>();
  private stopped: Error | undefined;
  private isClosed = false;

  constructor(
    private readonly f: (record: unknown) => unknown,
    private readonly policy: CallPolicy,
    limit: RateLimit | undefined,
    private readonly host: CallerHost,
    private readonly clock: Clock = SYSTEM_CLOCK,
  ) {
    this.gate = limit && new RateGate(limit, host.driver, clock);
    host.signal.addEventListener("abort", this.onAbort);
  }

  /** Gives the result or a `FailedCall`. It rejects after `stop`, or if `notes` throws. */
  async call(record: unknown, notes?: CallNotes): Promise<unknown> {
    const { gate, policy, host } = this;
    for (let attempts = 1; ; attempts++) {
      if (gate) await gate.permit();
      const permit = gate?.begin();
      if (this.stopped) throw this.stopped;
      host.metrics.calls++;
      if (attempts > 1) host.metrics.retries++;
      let result;
      try {
        result = await this.attempt(record, notes, permit);
      } catch (error) {
        host.signal.throwIfAborted();
        if (attempts > policy.retries || !isRetryable(error))
          return new FailedCall(error, attempts);
        await this.sleep(backoff(error, attempts));
        continue;
      }
      notes?.succeeded(result);
      return result;
    }
  }

  /** Starts no more calls. Those under way go on. */
  stop(): void {
    this.stopped ??= new DOMException("mapAsync has stopped", "AbortError");
    this.gate?.stop(this.stopped);
    for (const wake of this.sleepers) wake();
  }

  /** The task's signal still aborts the calls that are under way. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.stop();
    this.gate?.close();
    if (this.timed.size === 0) this.host.signal.removeEventListener("abort", this.onAbort);
  }

  private readonly onAbort = (): void => {
    this.stopped ??= this.host.signal.reason as Error;
    this.stop();
    for (const end of this.timed) end(this.host.signal.reason);
  };

  private attempt(record: unknown, notes?: CallNotes, permit?: Permit): Promise<unknown> {
    const { f, policy } = this;
    const run = async (): Promise<unknown> => {
      try {
        return await (permit ? watchingRequests(permit.sent, () => f(record)) : f(record));
      } finally {
        permit?.ended();
      }
    };
    if (policy.timeout !== undefined) return this.timedAttempt(run, policy.timeout, notes);
    return notes ? runInScope(new CallScope(false, notes), run) : run();
  }

  private timedAttempt(
    run: () => Promise<unknown>,
    timeout: number,
    notes: CallNotes | undefined,
  ): Promise<unknown> {
    const { stopwatch, clock, timed } = this;
    const scope = new CallScope(true, notes);
    const deadline = stopwatch.now() + timeout;
    const timedOut = (): DOMException =>
      new DOMException(`The call took longer than its timeout of ${timeout} ms.`, "TimeoutError");
    return new Promise((resolve, reject) => {
      const end = (reason: unknown): void => {
        if (!timed.delete(end)) return;
        cancelTimer();
        reject(reason);
        abandon(running);
        scope.abort(reason);
      };
      const check = (): void => {
        const left = deadline - stopwatch.now();
        if (left > 0) cancelTimer = clock.after(Math.ceil(left), check);
        else end(timedOut());
      };
      const settle = (outcome: (value: unknown) => void) => (value: unknown) => {
        // A function that computes without a pause gives the timer no turn.
        if (stopwatch.now() > deadline) end(timedOut());
        if (!timed.delete(end)) return;
        cancelTimer();
        scope.finish();
        outcome(value);
      };
      timed.add(end);
      let cancelTimer = clock.after(timeout, check);
      const running = runInScope(scope, run).then(settle(resolve), settle(reject));
    });
  }

  private async sleep(milliseconds: number): Promise<void> {
    const { clock, sleepers } = this;
    if (milliseconds > LONG_WAIT_MS)
      this.host.warn("A call waits for over a minute, as the Retry-After of its error asks.");
    // A timer may fire a little early, and a server's Retry-After is exact.
    for (const until = clock.now() + milliseconds; clock.now() < until && !this.stopped;) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          cancel();
          sleepers.delete(wake);
          resolve();
        };
        const cancel = clock.after(Math.ceil(until - clock.now()), wake);
        sleepers.add(wake);
      });
    }
  }
}
