// Readers and writers are synchronous, so a thread makes their requests while they compute or wait.
import { MessageChannel, receiveMessageOnPort, SHARE_ENV, Worker } from "node:worker_threads";
import { SparkException } from "../../../common/errors.ts";
import { DIST } from "../../libraries.ts";
import type { Answer, Failure, Operations, Order, ThreadData } from "./requests.ts";

const WAIT_SLICE_MS = 250;
const START_TIMEOUT_MS = 60_000;
/** Sockets leave a buffer for each read, which only a collection of the young generation frees. */
const YOUNG_GENERATION_MB = 4;

export class RequestError extends SparkException {
  readonly status: number | undefined;
  readonly code: string | undefined;

  constructor(doing: string, { message, status, code }: Failure) {
    super(`Cannot ${doing}: ${message}`);
    this.status = status;
    this.code = code;
  }
}

/** An operation that the thread has been given. */
export class Transfer<T> {
  private answer: Answer | undefined;
  private onEnd: (() => void) | undefined;

  constructor(private readonly id: number) {}

  /** Waits for its end. */
  get failure(): Failure | undefined {
    thread!.waitUntil(() => this.answer !== undefined);
    return this.answer!.failure;
  }

  /** Waits for its end. `doing` completes "Cannot …". */
  result(doing: string): T {
    const { failure } = this;
    if (failure !== undefined) throw new RequestError(doing, failure);
    return this.answer!.value as T;
  }

  /** Returns false if it ends before the condition holds. */
  waitUntil(condition: () => boolean): boolean {
    thread!.waitUntil(() => this.answer !== undefined || condition());
    return condition();
  }

  /** `onEnd` runs once the thread no longer uses the memory that it was given. */
  cancel(onEnd?: () => void): void {
    if (this.answer !== undefined) return onEnd?.();
    this.onEnd = onEnd;
    thread!.post({ id: this.id, operation: "cancel" });
  }

  end(answer: Answer): void {
    this.answer = answer;
    this.onEnd?.();
  }
}

export function start<Name extends keyof Operations>(
  operation: Name,
  ...args: Parameters<Operations[Name]>
): Transfer<ReturnType<Operations[Name]>> {
  return (thread ??= new TransferThread()).start(operation, args);
}

let thread: TransferThread | undefined;

class TransferThread {
  private readonly channel = new MessageChannel();
  private readonly counter = new Int32Array(new SharedArrayBuffer(4));
  private readonly running = new Map<number, Transfer<unknown>>();
  private nextId = 0;

  constructor() {
    const port = this.channel.port2;
    new Worker(new URL("transfer-thread.cjs", DIST), {
      workerData: { port, counter: this.counter } satisfies ThreadData,
      transferList: [port],
      execArgv: [],
      // A job may set its credentials at any time.
      env: SHARE_ENV,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
      // Not piped, so that the process's own streams gain no listeners.
      stdout: true,
      stderr: true,
    }).unref();
  }

  start<T>(operation: keyof Operations, args: unknown[]): Transfer<T> {
    const id = this.nextId++;
    const transfer = new Transfer<T>(id);
    this.running.set(id, transfer);
    this.post({ id, operation, args });
    return transfer;
  }

  post(order: Order): void {
    this.channel.port1.postMessage(order);
  }

  /** A signal's handler can break in here, and make requests of its own. */
  waitUntil(isDone: () => boolean): void {
    for (let waited = 0; ;) {
      const seen = Atomics.load(this.counter, 0);
      if (isDone()) return;
      const answer = receiveMessageOnPort(this.channel.port1)?.message as Answer | undefined;
      if (answer !== undefined) {
        this.running.get(answer.id)?.end(answer);
        this.running.delete(answer.id);
      } else if (seen === 0 && (waited += WAIT_SLICE_MS) > START_TIMEOUT_MS) {
        throw new SparkException("vonk's thread for network requests did not start.");
      } else {
        Atomics.wait(this.counter, 0, seen, WAIT_SLICE_MS);
      }
    }
  }
}
