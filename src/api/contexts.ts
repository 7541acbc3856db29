/** The active contexts of this process, which stop by themselves when it ends. */
import { cleanUpBeforeSignals } from "../backend/guard/library-signals.ts";
import type { Secrets } from "../events/redaction.ts";
import { driverFailed, watchDriver } from "./driver-failure.ts";
import type { Engine } from "./engine/engine.ts";

export interface ActiveContext {
  readonly context: { stop(): Promise<void> };
  readonly engine: Engine;
}

const active = new Map<object, ActiveContext>();
/** Kept after their context stops, since an error is often printed after `finally { sc.stop() }`. */
let latestSecrets: Secrets | undefined;

/** Whether this process has ever had a context. */
export function hasMadeContext(): boolean {
  return latestSecrets !== undefined;
}

/** The secrets of the active contexts, and of the latest context. */
export function contextSecrets(): Secrets[] {
  const ofActive = activeContexts().map(({ engine }) => engine.bus.secrets);
  return latestSecrets ? [...ofActive, latestSecrets] : [];
}

export function activeContexts(): ActiveContext[] {
  return [...active.values()];
}

export function addContext(entry: ActiveContext): void {
  if (active.size === 0) process.on("beforeExit", stopAll).on("exit", stopAllNow);
  cleanUpBeforeSignals((exitCode) => {
    driverFailed(exitCode);
    stopAllNow();
  });
  watchDriver(entry.engine.bus);
  active.set(entry.context, entry);
  latestSecrets = entry.engine.bus.secrets;
}

export function removeContext(context: object): void {
  active.delete(context);
  if (active.size === 0) process.off("beforeExit", stopAll).off("exit", stopAllNow);
}

function stopAll(): void {
  for (const { context } of active.values()) void context.stop();
}

function stopAllNow(): void {
  for (const { engine } of active.values()) engine.stopNow();
}
