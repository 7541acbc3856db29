import { setTimeout as sleep } from "node:timers/promises";
import { activeContexts } from "../api/contexts.ts";
import { SparkException } from "../records/errors.ts";
import { EXIT, exitAfterOutput } from "./exit.ts";
import { fail, onUncaughtError } from "./failure.ts";
import { tell } from "./messages.ts";

const POLL_MS = 10;

/** Runs a command's work, stops the contexts that it leaves, and ends the process. */
export async function runToEnd(work: () => Promise<void>): Promise<void> {
  onUncaughtError(fail);
  failIfStuck();
  await work();
  await stopAndExit(Number(process.exitCode ?? EXIT.done));
}

/** Stopping the context now would cancel a `saveAsTextFile` that only lacks its `await`. */
export async function finishForgottenActions(): Promise<void> {
  const running = (): string[] =>
    activeContexts().flatMap(({ engine }) => [...engine.unsettled].map(({ site }) => site));
  const [site] = running();
  if (site === undefined) return;
  tell("hint", `${site} is still running after the job has returned. Put await before it.`);
  while (running().length > 0) await sleep(POLL_MS);
}

export async function stopAndExit(status: number): Promise<void> {
  await Promise.all(activeContexts().map((sc) => sc.stop()));
  exitAfterOutput(status);
}

/** Node ends a process that has nothing left to wait for, and would call that a success. */
function failIfStuck(): void {
  const stuck = "The job never finished: it awaits a promise that nothing can settle.";
  // The end of a plain script is such a moment too, so it has to come twice.
  process.once("beforeExit", () => {
    setImmediate(() => process.once("beforeExit", () => fail(new SparkException(stuck))));
  });
}
