/** Tells which call of a `mapAsync` the running code belongs to, since many are under way at once. */
import { AsyncLocalStorage } from "node:async_hooks";

/** What the journal wants to know of the calls for one record. */
export interface CallNotes {
  /** The function has called this method of an accumulator. */
  added(accumulator: object, method: string, args: unknown[]): void;
  /** The result has arrived. It throws if the result cannot be kept. */
  succeeded(result: unknown): void;
}

const scopes = new AsyncLocalStorage<CallScope | undefined>();
let abandonedCalls = 0;

export class CallScope {
  /** Made on first use, since most functions ask for no signal. */
  private controller: AbortController | undefined;

  constructor(
    private hasTimeout: boolean,
    readonly notes: CallNotes | undefined,
  ) {}

  /** Undefined where the task's own signal applies. */
  get signal(): AbortSignal | undefined {
    return this.hasTimeout ? (this.controller ??= new AbortController()).signal : undefined;
  }

  abort(reason: unknown): void {
    (this.controller ??= new AbortController()).abort(reason);
  }

  /** What the call has left running, such as a timer that other calls share, is now the task's. */
  finish(): void {
    this.hasTimeout = false;
  }
}

export function runInScope<T>(scope: CallScope, run: () => T): T {
  return scopes.run(scope, run);
}

/** For work that one call happens to start, but that belongs to the executor. */
export function outsideScope<T>(run: () => T): T {
  return scopes.getStore() === undefined ? run() : scopes.run(undefined, run);
}

export function currentScope(): CallScope | undefined {
  return scopes.getStore();
}

/** Called after a task. Before Node 24, an enabled AsyncLocalStorage slows down every promise. */
export function leaveScopes(): void {
  if (abandonedCalls === 0) scopes.disable();
}

/** Notes a call whose result is no longer wanted. The promise must not reject. */
export function abandon(call: Promise<unknown>): void {
  abandonedCalls++;
  void call.then(() => abandonedCalls--);
}

/** Whether a call that timed out has ignored its signal, and is still running. */
export function hasAbandonedCalls(): boolean {
  return abandonedCalls > 0;
}
