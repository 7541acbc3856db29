/**
 * A thread that watches over the driver while the job's own code keeps it busy. Node runs a signal
 * handler only between callbacks, so on its own the driver could not be stopped inside `for (;;);`.
 */
import { createRequire } from "node:module";
import { runInThisContext } from "node:vm";
import { parentPort, workerData } from "node:worker_threads";
import type { GuardData } from "./guard.ts";

/** How long the driver gets to notice Ctrl-C by itself. */
const PATIENCE_MS = 500;
const HOOK_MS = 5000;
/** Time for a write that was under way to end. */
const LAST_WRITE_MS = 100;
const MEMORY_POLL_MS = 20;

const { driver, DRIVER, hooksKey, memoryCap, whenBusy } = workerData as GuardData;
const neverSet = new Int32Array(new SharedArrayBuffer(4));

/** Runs `work` until SIGINT breaks it off. No other public API lets a thread hear of a signal. */
function untilInterrupted(work: () => void): void {
  Object.assign(globalThis, { work });
  try {
    runInThisContext("work()", { breakOnSigint: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
  }
}

/** The inspector is served even in the middle of a loop. It opens no port. */
function breakIn(method: string, params?: object): void {
  const { Session } = createRequire(import.meta.url)(
    "node:inspector",
  ) as typeof import("node:inspector");
  const session = new Session();
  session.connectToMainThread();
  session.post(method, params);
  session.disconnect();
}

function callHook(name: string): void {
  breakIn("Runtime.evaluate", { expression: `globalThis[Symbol.for("${hooksKey}")].${name}()` });
}

function watchMemory(): void {
  for (;;) {
    Atomics.wait(neverSet, 0, 0, memoryCap === undefined ? Infinity : MEMORY_POLL_MS);
    if (process.memoryUsage.rss() > memoryCap!) callHook("checkMemory");
  }
}

function reportInterrupt(): void {
  const staysAt = (state: number, ms: number): boolean =>
    Atomics.wait(driver, 0, state, ms) === "timed-out";
  Atomics.store(driver, 0, DRIVER.asked);
  parentPort!.postMessage("SIGINT");
  if (!staysAt(DRIVER.asked, PATIENCE_MS)) return;
  if (whenBusy === "exit") return callHook("exitInterrupted");
  callHook("prepareBreakOff");
  if (!staysAt(DRIVER.asked, HOOK_MS) && staysAt(DRIVER.mayBeBrokenOff, LAST_WRITE_MS)) {
    breakIn("Runtime.terminateExecution");
  }
}

// Outside `untilInterrupted`, SIGINT kills the process with no clean-up. npx and npm pass on a
// Ctrl-C that the terminal has sent too, so the outer call is there to catch the second signal.
for (;;) {
  untilInterrupted(() => {
    for (;;) {
      untilInterrupted(watchMemory);
      reportInterrupt();
    }
  });
  untilInterrupted(reportInterrupt);
}
