import { setTimeout as sleep } from "node:timers/promises";
import { accuse, type Culprit } from "../../records/culprit.ts";
import { type Cursor, cursorOver, END, type Flow, type Origin } from "../../records/cursor.ts";
import { cursorsOf } from "../../records/flow.ts";

/** Up to this many times `concurrency` results may wait for an earlier, slower call. */
export const LOOKAHEAD = 8;

/** How long a failed or stopped task waits for its calls, which could disturb the next task. */
export const SETTLE_MS = 1000;

export interface CallCounts {
  started: number;
  finished: number;
}

export interface OrderOptions<T> {
  /** Kept up to date, for the progress bar. */
  readonly counts?: CallCounts;
  readonly concurrency: number;
  readonly signal: AbortSignal;
  readonly lookahead?: number;
  /** How much of the lookahead a record takes, once its call has begun. Default: 1. */
  weightOf?(record: T): number;
  /** For an input that wraps the user's records. */
  culpritOf?(record: T): Culprit;
  readonly settleMs?: number;
  /** Called once no more results are wanted, before the calls under way are waited for. */
  onStop?(): void;
}

interface PendingCall {
  isDone: boolean;
  value: unknown;
  weight: number;
  settled: Promise<void> | undefined;
}

/** Awaits `f` for several records at once, and gives the results in the order of the records. */
export async function* mapInOrder<T>(
  input: Flow<T>,
  f: (record: T) => unknown,
  options: OrderOptions<T>,
): AsyncGenerator<Cursor> {
  const { concurrency, signal, lookahead = LOOKAHEAD, settleMs = SETTLE_MS, onStop } = options;
  const { counts = { started: 0, finished: 0 }, weightOf } = options;
  const calls: PendingCall[] = [];
  let [running, weight] = [0, 0];
  let failure: { readonly error: unknown } | undefined;
  let wake = (): void => {};

  async function run(call: PendingCall, record: T, origin: Origin | undefined): Promise<void> {
    running++;
    counts.started++;
    try {
      call.value = await f(record);
      call.isDone = true;
    } catch (error) {
      failure ??= { error: accuse(error, options.culpritOf?.(record) ?? { record, origin }) };
      onStop?.();
    }
    running--;
    counts.finished++;
    wake();
  }

  function takeDone(): Cursor {
    const values: unknown[] = [];
    while (calls[values.length]?.isDone) {
      weight -= calls[values.length].weight;
      values.push(calls[values.length].value);
    }
    calls.splice(0, values.length);
    return cursorOver(values);
  }

  async function* resultsWhile(mustWait: () => boolean): AsyncGenerator<Cursor> {
    for (;;) {
      if (failure) throw failure.error;
      signal.throwIfAborted();
      if (calls[0]?.isDone) yield takeDone();
      else if (mustWait()) await new Promise<void>((resolve) => (wake = resolve));
      else return;
    }
  }

  const isFull = (): boolean => running >= concurrency || weight >= concurrency * lookahead;
  try {
    for await (const cursor of cursorsOf(input)) {
      for (let record; (record = cursor.next()) !== END;) {
        if (failure) throw failure.error;
        const call: PendingCall = {
          isDone: false,
          value: undefined,
          weight: 1,
          settled: undefined,
        };
        calls.push(call);
        call.settled = run(call, record, cursor.locate?.(0, true));
        weight += call.weight = weightOf?.(record) ?? 1;
        if (isFull()) yield* resultsWhile(isFull);
      }
      yield* resultsWhile(() => false);
    }
    yield* resultsWhile(() => calls.length > 0);
  } finally {
    onStop?.();
    const settled = Promise.all(calls.map((call) => call.settled));
    if (running > 0) await Promise.race([settled, sleep(settleMs, null, { ref: false })]);
  }
}
