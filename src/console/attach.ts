import type { ListenerBus } from "../events/listener-bus.ts";
import { redacting } from "../events/redacted-events.ts";
import { StatusStore } from "../events/status-store.ts";
import { attachDashboard } from "./dashboard/attach.ts";
import { ConsoleLog } from "./log.ts";
import { attachReport } from "./report/report-file.ts";
import { storeForReport } from "./report/snapshot.ts";
import { StageBar } from "./stage-bar.ts";
import { Ui } from "./ui/ui.ts";

export interface ConsoleOptions {
  readonly logLevel: string;
  readonly progress: "bar" | "dashboard" | "none";
  /** The path of the HTML report. */
  readonly report: string | undefined;
  readonly ui: boolean;
  readonly uiPort: number;
}

export interface AttachedConsole {
  /** Takes Spark's level names, in any case, and throws on others. */
  setLogLevel(level: string): void;
  /** Writes a line of the log, whatever the level. */
  print(component: string, message: string): void;
  /**
   * Has the HTML report written at the end, and serves it until then, as far as each is asked for.
   * Call it once a cluster's own UI has taken its port. It throws if the path or port is unusable.
   */
  attachReport(): void;
  uiAddress(): string | undefined;
  close(): void;
}

/** Attaches the log, and the one status store that the bar, the dashboard and the report all read. */
export function attachConsole(bus: ListenerBus, options: ConsoleOptions): AttachedConsole {
  const { progress, report } = options;
  const log = new ConsoleLog(options.logLevel, bus.secrets);
  bus.add(log);
  const status = report === undefined ? new StatusStore() : storeForReport();
  // The bar shows only numbers, so it needs no redaction.
  const showsText = progress === "dashboard" || report !== undefined;
  if (showsText) bus.add(redacting(status, bus.secrets, "terminal"));
  else if (progress === "bar") bus.add(status);
  const bar = progress === "bar" ? new StageBar(status) : undefined;
  if (bar) bus.add(bar);
  const detachDashboard = progress === "dashboard" ? attachDashboard(bus, status) : undefined;
  const ui = options.ui ? new Ui(bus) : undefined;
  return {
    setLogLevel: (level) => log.setLevel(level),
    print: (component, message) =>
      log.write({ time: bus.now(), level: "info", component, message }),
    attachReport() {
      if (report !== undefined) attachReport(bus, report, status);
      // Not through the log, which listeners hear and may store.
      if (ui) process.stderr.write(`The UI is at ${ui.start(options.uiPort)}\n`);
    },
    uiAddress: () => ui?.address,
    close() {
      ui?.close();
      bus.remove(log);
      if (bar) bus.remove(bar);
      bar?.close();
      detachDashboard?.();
    },
  };
}
