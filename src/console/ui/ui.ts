import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { SparkException } from "../../common/errors.ts";
import type { SparkEvents, SparkListener } from "../../events/events.ts";
import type { ListenerBus } from "../../events/listener-bus.ts";
import { redacting } from "../../events/redacted-events.ts";
import { StatusStore } from "../../events/status-store.ts";
import type { Batch, Listening, PostedEvent, UiThreadData } from "./protocol.ts";

const START_MS = 30_000;
/** The most that the end of a run waits for a page that does not read. */
const LAST_BATCH_MS = 3000;
const BATCH_MS = 100;
const BATCH_EVENTS = 500;

/** Events of tasks come by the thousand. Others go at once, since the driver may be busy next. */
const BATCHED = /^on(Task|Block|Accumulator)/;

/**
 * The live report. A thread serves it, so the page answers while the driver computes, costs the
 * scheduler nothing, and can be sent the end of the run while the process exits.
 */
export class Ui {
  address: string | undefined;
  private readonly answers = new Int32Array(new SharedArrayBuffer(4));
  private readonly replies = new MessageChannel();
  private thread: Worker | undefined;
  private events: PostedEvent[] = [];
  private timer: NodeJS.Timeout | undefined;
  private hasEnded = false;

  /** Events are kept from now until `start`. */
  constructor(private readonly bus: ListenerBus) {
    const names = Object.getOwnPropertyNames(StatusStore.prototype).filter((it) => /^on/.test(it));
    const forwarders = (names as (keyof SparkEvents)[]).map((name) => [
      name,
      (event: unknown) => this.forward(name, event),
    ]);
    bus.add(redacting(Object.fromEntries(forwarders) as SparkListener, bus.secrets, "file"));
  }

  /** Listens on the first free port from `port` on, and returns the page's address. */
  start(port: number): string {
    const token = process.getBuiltinModule("node:crypto").randomBytes(16).toString("hex");
    this.bus.secrets.add({ "UI token": token });
    const { answers, replies } = this;
    const thread = new Worker(new URL("./ui-thread.js", import.meta.url), {
      workerData: { port, token, answers, replies: replies.port2 } satisfies UiThreadData,
      transferList: [replies.port2],
      execArgv: [],
      env: {},
      // Not piped, so that the driver's own streams gain no listeners.
      stdout: true,
      stderr: true,
    });
    thread.on("error", (error) => this.bus.logger("SparkUI").warn(`The UI has stopped: ${error}`));
    thread.on("exit", () => (this.thread = undefined)).unref();
    Atomics.wait(answers, 0, 0, START_MS);
    const reply = receiveMessageOnPort(replies.port1)?.message as Listening | undefined;
    replies.port1.close();
    if (reply === undefined || "error" in reply) {
      void thread.terminate();
      throw new SparkException(
        `Cannot serve the UI on port ${port}: ${reply?.error ?? "its thread did not start"}. ` +
          "Set spark.ui.port to another port, or to 0 for any that is free.",
      );
    }
    this.thread = thread;
    return (this.address = `http://127.0.0.1:${reply.port}/?token=${token}`);
  }

  /** For a context that could not start. After the end of one that did, the thread stops by itself. */
  close(): void {
    if (!this.hasEnded) void this.thread?.terminate();
  }

  private forward(name: keyof SparkEvents, event: unknown): void {
    this.hasEnded ||= name === "onApplicationEnd";
    const isFull = this.events.push([name, event]) >= BATCH_EVENTS;
    if (isFull || this.hasEnded || !BATCHED.test(name)) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), BATCH_MS).unref();
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const { thread, events, answers, hasEnded: isLast } = this;
    const answered = Atomics.load(answers, 0);
    if (answered === 0) return;
    this.events = [];
    // The thread ends by itself once the run has ended and no page is open.
    if (thread === undefined || answered < 0) return;
    thread.postMessage({ events, isLast } satisfies Batch);
    if (isLast) Atomics.wait(answers, 0, answered, LAST_BATCH_MS);
  }
}
