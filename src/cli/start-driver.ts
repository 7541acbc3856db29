import { SparkConf } from "../api/conf.ts";
import { startGuard } from "../backend/guard/guard.ts";
import { prelaunchExecutors } from "../backend/local/launch.ts";
import { parseMaster } from "../backend/master.ts";
import { watchConnections } from "../backend/shutdown/handles.ts";
import { loadDashboard } from "../console/dashboard/attach.ts";
import { applySettings } from "./command-settings.ts";
import { showWholeErrors } from "./error-text.ts";
import { EXIT } from "./exit.ts";
import { exceedsMemoryCap } from "./memory-cap.ts";
import { remark } from "./messages.ts";
import type { RunOptions } from "./options.ts";

export interface DriverRole {
  readonly appName: string;
  readonly runsTasks?: boolean;
  /** Ctrl-C ends only what is running, and the command listens for it itself. */
  readonly survivesInterrupt?: boolean;
}

/**
 * Sets this process up as a driver: settings, the first executors, signals and the memory cap.
 * Resolves to false if the command had to run in another process, which has then ended.
 */
export async function startDriver(options: RunOptions, role: DriverRole): Promise<boolean> {
  const settings = applySettings(options, role.appName);
  const bytes = settings.driverMemory;
  if (bytes !== undefined) {
    prelaunchExecutors({ count: 0 });
    const { relaunchIfHeapIsTooSmall } = await import("./relaunch.ts");
    if (await relaunchIfHeapIsTooSmall(bytes)) return false;
  }
  const master = parseMaster(settings.master);
  const hasExecutors = role.runsTasks !== false && !settings.inProcess && master.kind === "local";
  const count = hasExecutors ? master.executors : 0;
  const { executorMemory, resumeDir } = settings;
  prelaunchExecutors({ executorMemory, resumeDir, count });

  watchConnections();
  process.on("SIGTERM", () => exitSoon(EXIT.terminated));
  process.on("SIGHUP", () => exitSoon(EXIT.hungUp));
  process.on("SIGINT", () => role.survivesInterrupt || exitSoon(EXIT.interrupted));
  const guard = startGuard({
    whenBusy: role.survivesInterrupt ? "breakOff" : "exit",
    memoryCap:
      bytes === undefined ? undefined : { bytes, isExceeded: () => exceedsMemoryCap(bytes) },
  });

  // A signal that came earlier would be lost on a job that never yields.
  await guard.ready();

  // A short job could otherwise be over, and the process gone, before its summary can be drawn.
  if (settings.progress === "dashboard") await loadDashboard();

  if (options.verbose) {
    showWholeErrors();
    remark(new SparkConf().toDebugString());
  }
  return true;
}

/** Exits after the job's own listeners for the signal have run. */
function exitSoon(status: number): void {
  process.nextTick(() => process.exit(status));
}
