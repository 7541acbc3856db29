import { closeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { EXIT } from "../exit.ts";
import { tell } from "../messages.ts";
import { memoryExcess } from "./memory-cap.ts";

export interface GuardOptions {
  /** What Ctrl-C does to code that never yields: end the process, or break off only that code. */
  readonly whenBusy: "exit" | "breakOff";
  /** Bytes, from `--driver-memory`. */
  readonly memoryCap: number | undefined;
}

export interface GuardData extends GuardOptions {
  /** The driver sets its one element when it has heard of an interrupt. */
  readonly answered: Int32Array;
  /** The name of the global symbol under which the thread finds the driver's hooks. */
  readonly hooksKey: string;
}

const HOOKS_KEY = "vonk.guard";

/**
 * Starts the thread that keeps Ctrl-C and the memory cap working while the driver is busy. The
 * thread takes SIGINT over from Node, and the driver emits it again on `process`. So add a SIGINT
 * listener first and keep it, or Node would take the signal back.
 */
export function startGuard(options: GuardOptions): void {
  const hooks = {
    exitInterrupted: () => exitFromHook(EXIT.interrupted),
    checkMemory() {
      const excess = memoryExcess(options.memoryCap!);
      if (excess === undefined) return;
      tell("error", excess);
      exitFromHook(EXIT.failed);
    },
  };
  Object.defineProperty(globalThis, Symbol.for(HOOKS_KEY), { value: hooks });

  const answered = new Int32Array(new SharedArrayBuffer(4));
  const workerData: GuardData = { ...options, answered, hooksKey: HOOKS_KEY };
  const thread = new Worker(new URL("./guard-thread.js", import.meta.url), {
    workerData,
    execArgv: [],
    // Left apart, so that the driver's own streams gain no listeners.
    stdout: true,
    stderr: true,
  });
  thread.on("message", () => {
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
    process.emit("SIGINT", "SIGINT");
  });
  thread.unref();
}

function exitFromHook(status: number): never {
  // After the last listener Node would print that it waits for a debugger, which is our thread.
  process.on("exit", () => closeSync(process.stderr.fd));
  process.exit(status);
}
