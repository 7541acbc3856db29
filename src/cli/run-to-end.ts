import { setTimeout as sleep } from "node:timers/promises";
import { SparkContext } from "../api/context.ts";
import { activeContexts } from "../api/contexts.ts";
import { SparkException } from "../records/errors.ts";
import { EXIT, exitAfterOutput } from "./exit.ts";
import { fail, onUncaughtError } from "./failure.ts";
import { hintAbout, runningActions } from "./hints.ts";
import { tell } from "./messages.ts";
import type { PrintOptions } from "./options.ts";
import { printResult } from "./print-result.ts";

const POLL_MS = 10;

/** Runs a command's work, stops the contexts that it leaves, and ends the process. */
export async function runToEnd(work: () => Promise<void>): Promise<void> {
  const failWithHint = (error: unknown): void => fail(error, hintAbout(error));
  onUncaughtError(failWithHint);
  failIfStuck();
  await work().then(stopAndExit, failWithHint);
}

/** Calls a job with a new context, and prints what it returns. */
export async function runAndPrint(
  job: (sc: SparkContext) => unknown,
  options: PrintOptions,
): Promise<void> {
  const sc = new SparkContext();
  let hasRunJob = false;
  sc.addSparkListener({ onJobStart: () => (hasRunJob = true) });
  const result = await job(sc);
  await printResult(result, options);
  await finishForgottenActions();
  if (result === undefined && !hasRunJob && sc.engine.hasRdds) {
    tell(
      "hint",
      "Nothing was computed, since RDDs are lazy. Return one, or call an action such as count().",
    );
  }
}

export async function stopAndExit(): Promise<void> {
  await Promise.all(activeContexts().map((sc) => sc.stop()));
  exitAfterOutput(Number(process.exitCode ?? EXIT.done));
}

/** Stopping the context now would cancel a `saveAsTextFile` that only lacks its `await`. */
async function finishForgottenActions(): Promise<void> {
  const [site] = runningActions();
  if (site === undefined) return;
  tell("hint", `${site} is still running after the job has returned. Put await before it.`);
  while (runningActions().length > 0) await sleep(POLL_MS);
}

/** Node ends a process that has nothing left to wait for, and would call that a success. */
function failIfStuck(): void {
  const stuck = "The job never finished: it awaits a promise that nothing can settle.";
  // The end of a plain script is such a moment too, so it has to come twice.
  process.once("beforeExit", () => {
    setImmediate(() => process.once("beforeExit", () => fail(new SparkException(stuck))));
  });
}
