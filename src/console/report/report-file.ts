import { accessSync, constants, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import type { DriverFailure } from "../../events/events.ts";
import type { ListenerBus } from "../../events/listener-bus.ts";
import type { Redact } from "../../events/redaction.ts";
import type { StatusStore } from "../../events/status-store.ts";
import { SparkException } from "../../common/errors.ts";
import { reportHtml } from "./html.ts";
import { snapshot, storeForReport } from "./snapshot.ts";

/** How many contexts of this process have been given each path. */
const timesTaken = new Map<string, number>();

/**
 * Writes a report when the bus's application ends, also if that is while the process exits.
 * A second context with the same path gets `run-2.html`.
 */
export function attachReport(bus: ListenerBus, path: string, status: StatusStore): void {
  const wanted = resolve(path);
  const turn = (timesTaken.get(wanted) ?? 0) + 1;
  const extension = extname(wanted);
  const stem = wanted.slice(0, wanted.length - extension.length);
  const file = turn === 1 ? wanted : `${stem}-${turn}${extension}`;
  prepareReportPath(turn === 1 ? path : file);
  timesTaken.set(wanted, turn);

  const write = (): void => {
    if (status.application?.endTime === undefined) return;
    try {
      writeReport(status, file, bus.secrets.redactorForFiles());
    } catch (error) {
      bus.logger("Report").error((error as Error).message);
    }
  };
  // A driver can fail after it has stopped its context.
  bus.add({ onApplicationEnd: write, onDriverFailure: write });
}

/** For a driver that failed before it made a context. An older report would pass for this run's. */
export function reportFailedStart(path: string, appName: string, failure: DriverFailure): void {
  const status = storeForReport();
  const time = Math.round(performance.timeOrigin);
  status.onApplicationStart({ appName, appId: "", time, sparkProperties: {} });
  status.onDriverFailure(failure);
  status.onApplicationEnd({ time: Date.now() });
  writeReport(status, path);
}

/** Makes the report's folder, and throws now what would otherwise go wrong after a long run. */
export function prepareReportPath(path: string): void {
  explainingFailure(path, () => {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory() || /[\\/]$/.test(path)) throw new Error("it is a folder");
    // As when the file's name is forgotten in `--report job.ts data.txt`.
    if (existing?.isFile() && existing.size > 0 && !/\.html?$/i.test(path)) {
      throw new Error("that would overwrite a file that is not HTML");
    }
    mkdirSync(dirname(path), { recursive: true });
    accessSync(existing ? path : dirname(path), constants.W_OK);
  });
}

export function writeReport(status: StatusStore, path: string, redact?: Redact): void {
  const html = reportHtml(snapshot(status, redact));
  explainingFailure(path, () => writeFileSync(path, html));
}

function explainingFailure(path: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    throw new SparkException(
      `Cannot write the report to ${path}: ${(error as Error).message}. ` +
        "Name a file that you may write, such as run.html.",
    );
  }
}
