import { executionAsyncId } from "node:async_hooks";
import { closeSync, writeSync } from "node:fs";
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
  /** Its one element is one of `DRIVER`. */
  readonly driver: Int32Array;
  readonly DRIVER: typeof DRIVER;
  /** The name of the global symbol under which the thread finds the driver's hooks. */
  readonly hooksKey: string;
}

const HOOKS_KEY = "vonk.guard";

/** How far the driver is with an interrupt. */
const DRIVER = { asked: 0, answered: 1, mayBeBrokenOff: 2, stuck: 3 };

/**
 * Starts the thread that keeps Ctrl-C and the memory cap working while the driver is busy. The
 * thread takes SIGINT over from Node, and the driver emits it again on `process`. So add a SIGINT
 * listener first and keep it, or Node would take the signal back.
 */
export function startGuard(options: GuardOptions): void {
  const driver = new Int32Array(new SharedArrayBuffer(4));
  const setState = (state: number): void => {
    Atomics.store(driver, 0, state);
    Atomics.notify(driver, 0);
  };
  let unmute: (() => void) | undefined;
  let isStuck = false;
  const hooks = {
    prepareBreakOff() {
      if (isStuck) exitFromHook(EXIT.interrupted);
      // Node aborts if a callback that it keeps track of, such as a timer's, never returns.
      isStuck = executionAsyncId() !== 0;
      if (isStuck)
        writeSync(2, "\nThis callback cannot be broken off. Ctrl-C again leaves the shell.\n");
      else unmute ??= muteOutput();
      setState(isStuck ? DRIVER.stuck : DRIVER.mayBeBrokenOff);
    },
    exitInterrupted: () => exitFromHook(EXIT.interrupted),
    checkMemory() {
      const excess = memoryExcess(options.memoryCap!);
      if (excess === undefined) return;
      tell("error", excess);
      exitFromHook(EXIT.failed);
    },
  };
  Object.defineProperty(globalThis, Symbol.for(HOOKS_KEY), { value: hooks });

  const workerData: GuardData = { ...options, driver, DRIVER, hooksKey: HOOKS_KEY };
  const thread = new Worker(new URL("./guard-thread.js", import.meta.url), {
    workerData,
    execArgv: [],
    // Left apart, so that the driver's own streams gain no listeners.
    stdout: true,
    stderr: true,
  });
  thread.on("message", () => {
    setState(DRIVER.answered);
    unmute?.();
    [unmute, isStuck] = [undefined, false];
    process.emit("SIGINT", "SIGINT");
  });
  thread.unref();
}

/** A stream whose write is broken off halfway never writes again. Returns the way to undo this. */
function muteOutput(): () => void {
  const { stdout, stderr } = process;
  const writes = [stdout.write, stderr.write];
  stdout.write = stderr.write = () => true;
  return () => void ([stdout.write, stderr.write] = writes);
}

function exitFromHook(status: number): never {
  // After the last listener Node would print that it waits for a debugger, which is our thread.
  process.on("exit", () => closeSync(process.stderr.fd));
  process.exit(status);
}
