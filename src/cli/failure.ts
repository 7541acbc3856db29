import { SparkConf } from "../api/conf.ts";
import { hasMadeContext } from "../api/contexts.ts";
import { driverFailed, storedErrorText } from "../api/driver-failure.ts";
import { SETTINGS } from "../api/settings.ts";
import { reportFailedStart } from "../console/report/report-file.ts";
import { Secrets } from "../events/redaction.ts";
import { errorText } from "./error-text.ts";
import { EXIT, exitAfterOutput, UsageError } from "./exit.ts";
import { tell } from "./messages.ts";
import { watchStdout } from "./stdout.ts";

let hasFailed = false;

export function tellError(error: unknown, hint?: string): void {
  tell("error", errorText(error));
  if (hint !== undefined) tell("hint", hint);
}

/** Only the first error is shown, as the rest follow from it. Returns whether this is the first. */
export function reportFailure(error: unknown, hint?: string): boolean {
  if (hasFailed) return false;
  hasFailed = true;
  tellError(error, hint);
  process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.failed;
  if (hasMadeContext()) driverFailed(process.exitCode, error);
  else if (!(error instanceof UsageError)) reportWithoutContext(error);
  return true;
}

function reportWithoutContext(error: unknown): void {
  const conf = new SparkConf();
  const path = SETTINGS.report.read(conf);
  if (path === undefined) return;
  const secrets = new Secrets(Object.fromEntries(conf.getAll()));
  const failure = { exitCode: EXIT.failed, error: storedErrorText(error, secrets) };
  try {
    reportFailedStart(path, secrets.redactor()(SETTINGS.appName.read(conf)), failure);
  } catch (error) {
    tellError(error);
  }
}

/** Reports an error and ends the process. */
export function fail(error: unknown): void {
  if (reportFailure(error)) exitAfterOutput(Number(process.exitCode));
}

/** Ends the run when its output has nowhere to go: quietly if the reader left, as `head` does. */
export function endWhenOutputCloses(): void {
  watchStdout((error) => {
    if (error.code === "EPIPE" || error.code === "ECONNRESET") process.exit();
    if (!hasFailed) tell("error", `Cannot write to standard output: ${error.message}`);
    process.exit(EXIT.failed);
  });
  // If only stderr is closed, the job goes on, since its results can still be printed.
  process.stderr.on("error", () => {});
}

/** Reports errors that no one catches, unless the job has a handler of its own for them. */
export function onUncaughtError(report: (error: unknown) => void): void {
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    process.on(event, (error: unknown) => {
      if (process.listenerCount(event) === 1) report(error);
    });
  }
}
