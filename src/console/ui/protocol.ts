/** What the driver and the thread that serves its UI say to each other. */
import type { MessagePort } from "node:worker_threads";
import type { SparkEvents } from "../../events/events.ts";

export interface UiThreadData {
  readonly port: number;
  readonly token: string;
  /** Carries the first answer. */
  readonly replies: MessagePort;
  /** Counts the thread's answers, for `Atomics.wait`. It is -1 once the thread has ended. */
  readonly answers: Int32Array;
}

export type PostedEvent = readonly [name: keyof SparkEvents, event: unknown];

export interface Batch {
  readonly events: readonly PostedEvent[];
  /** The process may be about to exit, so the driver waits until open pages have been sent these. */
  readonly isLast: boolean;
}

/** The first answer. */
export type Listening = { readonly port: number } | { readonly error: string };
