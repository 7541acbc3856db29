import { constants } from "node:os";
import { isMainThread } from "node:worker_threads";
import { ENDING_SIGNALS, isGuarded, startGuard } from "./guard.ts";

/**
 * For a program that uses vonk as a library. A signal that would kill it still does, but only after
 * `cleanUp`. While the program has a listener of its own for a signal, vonk has none.
 */
export function cleanUpBeforeSignals(cleanUp: (exitCode: number) => void): void {
  if (!isMainThread || isGuarded()) return;
  const guard = startGuard({ whenBusy: "exit" });
  for (const signal of ENDING_SIGNALS) {
    const die = (): void => {
      // The program may have added a listener, and not have yielded since.
      if (process.listenerCount(signal) > 1) return;
      process.off("removeListener", onRemoved).off(signal, die);
      guard.dieOf(signal, () => cleanUp(128 + constants.signals[signal]));
    };
    const isProgramListening = (): boolean => process.listeners(signal).some((it) => it !== die);
    const tellGuard = (): void =>
      guard.setListener(signal, isProgramListening() ? "program" : "vonk");
    const listen = (): void => {
      if (isProgramListening()) process.off(signal, die);
      else if (process.listenerCount(signal) === 0) process.on(signal, die);
    };
    const settle = (): void => {
      tellGuard();
      listen();
    };
    const onRemoved = (name: string | symbol): void => {
      if (name !== signal) return;
      listen();
      // `once` removes a listener before it calls it, and the guard must not break into that call.
      setImmediate(tellGuard).unref();
    };
    // The event comes before the listener is added.
    process.on("newListener", (name, listener) => {
      if (name !== signal || listener === die) return;
      guard.setListener(signal, "program");
      queueMicrotask(settle);
    });
    process.on("removeListener", onRemoved);
    // Until the thread hears signals, a listener would make a busy program impossible to stop.
    guard.setListener(signal, process.listenerCount(signal) > 0 ? "program" : "nobody");
    guard.whenReady(settle);
  }
}
