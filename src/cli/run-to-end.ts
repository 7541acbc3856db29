import { setTimeout as sleep } from "node:timers/promises";
import { SparkContext } from "../api/context.ts";
import { activeContexts } from "../api/contexts.ts";
import { driverFailed } from "../api/driver-failure.ts";
import { INTERNALS } from "../api/internals.ts";
import { shutDownDriver } from "../backend/shutdown/shut-down.ts";
import { SparkException } from "../common/errors.ts";
import { EXIT, exitAfterOutput, flushOutput } from "./exit.ts";
import { onUncaughtError, reportFailure, tellError } from "./failure.ts";
import { hintAbout, runningActions } from "./hints.ts";
import { tell } from "./messages.ts";
import type { PrintOptions } from "./options.ts";
import { printResult } from "./print-result.ts";

const POLL_MS = 10;

/** Runs a command's work, stops the contexts that it leaves, and ends the process. */
export async function runToEnd(work: () => Promise<void>): Promise<void> {
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopWatching();
    return (stopping ??= stopAndExit());
  };
  // Executors still close their values after a failure, as earlier actions may have finished.
  const failAndStop = (error: unknown): Promise<void> => {
    reportFailure(error, hintAbout(error));
    return stop();
  };
  const stopWatching = watchForStuckJob(failAndStop);
  onUncaughtError(failAndStop);
  await work().then(stop, failAndStop);
}

/** Calls a job with a new context, and prints what it returns. */
export async function runAndPrint(
  job: (sc: SparkContext) => unknown,
  options: PrintOptions,
): Promise<void> {
  const sc = new SparkContext();
  const { engine } = sc[INTERNALS]();
  let hasRunJob = false;
  sc.addSparkListener({ onJobStart: () => (hasRunJob = true) });
  const result = await job(sc);
  await printResult(result, options, engine);
  await finishForgottenActions();
  if (result === undefined && !hasRunJob && engine.hasRdds) {
    tell(
      "hint",
      "Nothing was computed, since RDDs are lazy. Return one, or call an action such as count().",
    );
  }
}

/** Stops the contexts, lets the driver's own pending work finish, and ends the process. */
export async function stopAndExit(): Promise<void> {
  const contexts = activeContexts();
  const timeout = Math.max(...contexts.map(({ engine }) => engine.settings.closeTimeout), 0);
  const stops = await Promise.allSettled(contexts.map(({ context }) => context.stop()));
  const errors: unknown[] = stops.flatMap((it) => (it.status === "rejected" ? [it.reason] : []));
  if (contexts.length > 0 && errors.length === 0 && !process.exitCode) {
    await flushOutput();
    const shutdown = await shutDownDriver(timeout);
    errors.push(...shutdown.errors.map((message) => new SparkException(message)));
    for (const warning of shutdown.warnings) tell("hint", warning);
  }
  for (const error of errors) {
    tellError(error);
    process.exitCode ||= EXIT.failed;
    driverFailed(Number(process.exitCode), error);
  }
  exitAfterOutput(Number(process.exitCode ?? EXIT.done));
}

/** Stopping the context now would cancel a `saveAsTextFile` that only lacks its `await`. */
async function finishForgottenActions(): Promise<void> {
  const [site] = runningActions();
  if (site === undefined) return;
  tell("hint", `${site} is still running after the job has returned. Put await before it.`);
  while (runningActions().length > 0) await sleep(POLL_MS);
}

/** Node ends a process that has nothing left to wait for, with status 0. */
function watchForStuckJob(onStuck: (error: Error) => void): () => void {
  const stuck = "The job never finished: it awaits a promise that nothing can settle.";
  // A plain script's normal end also emits `beforeExit`, so only the second one means stuck.
  let times = 0;
  const onEmpty = (): void => {
    if (++times === 1) setImmediate(() => {});
    else onStuck(new SparkException(stuck));
  };
  process.on("beforeExit", onEmpty);
  return () => process.off("beforeExit", onEmpty);
}
