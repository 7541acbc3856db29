/** Tells reports, event logs and the UI that the driver fails, which no job's events say. */
import { userFrames } from "../closure/analysis/frames.ts";
import { isError, withCauses } from "../common/causes.ts";
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import type { DriverFailure } from "../events/events.ts";
import type { ListenerBus } from "../events/listener-bus.ts";
import { storedMessageOf } from "../events/quoting.ts";
import type { Secrets } from "../events/redaction.ts";

/** The buses of the active contexts or, if there are none, of those that ended last. */
const buses = new Set<ListenerBus>();
const ended = new WeakSet<ListenerBus>();
let isWatching = false;
/** An error that nobody caught, while it may still end the process. */
let uncaught: [error: unknown] | [] = [];

/** The bus will hear `onDriverFailure` once, if the process fails before it starts another context. */
export function watchDriver(bus: ListenerBus): void {
  for (const other of buses) if (ended.has(other)) buses.delete(other);
  buses.add(bus);
  bus.add({ onApplicationEnd: () => ended.add(bus) });
  if (isWatching) return;
  isWatching = true;
  process.on("uncaughtExceptionMonitor", (error) => {
    uncaught = [error];
    setImmediate(() => (uncaught = [])).unref();
  });
  // It comes first, so that contexts know of the failure when they stop.
  process.prependListener("exit", (status) => {
    if (Number(status) !== 0) driverFailed(Number(status), ...uncaught);
  });
}

/** Says that the process will end with this status, and because of this error if one is given. */
export function driverFailed(exitCode: number, ...cause: [error: unknown] | []): void {
  for (const bus of buses) {
    buses.delete(bus);
    const error = cause.length > 0 ? storedErrorText(cause[0], bus.secrets) : undefined;
    bus.post("onDriverFailure", { exitCode, error } satisfies DriverFailure);
  }
}

/** An error with its causes and the user's frames, and without secrets or the text of records. */
export function storedErrorText(error: unknown, secrets: Secrets): string {
  const parts: string[] = [];
  for (const link of withCauses(error)) {
    if (!isError(link)) {
      // A cause that is no error is often the record itself, so only stderr shows it.
      if (parts.length === 0) parts.push(`${describe(link)} was thrown`);
      continue;
    }
    const message = String(link.message);
    const stored = storedMessageOf(link);
    if (stored !== undefined) secrets.withhold({ message, stored });
    const name = link instanceof SparkException ? [] : [link.name];
    const frames = userFrames(String(link.stack ?? ""))
      .map((frame) => frame.replace(/^\s+/, "    "))
      .filter((frame) => !message.includes(frame));
    const text = [[...name, message].filter(Boolean).join(": "), ...frames].join("\n");
    // A job's failure quotes the error of its task.
    if (!parts.some((part) => part.includes(text))) parts.push(text);
  }
  return secrets.redactorForFiles()(parts.join("\nCaused by: "));
}
