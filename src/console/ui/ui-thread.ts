/** The thread that serves the live report, from a status store of its own. */
import { parentPort, workerData } from "node:worker_threads";
import type { SparkListener } from "../../events/events.ts";
import { storeForReport } from "../report/snapshot.ts";
import type { Batch, Listening, UiThreadData } from "./protocol.ts";
import { UiServer } from "./server.ts";

const { port, token, replies, answers } = workerData as UiThreadData;
const status = storeForReport();
const server = new UiServer(status, token);

function answer(count = Atomics.load(answers, 0) + 1): void {
  Atomics.store(answers, 0, count);
  Atomics.notify(answers, 0);
}

process.on("exit", () => answer(-1));
parentPort!.on("message", async ({ events, isLast }: Batch) => {
  for (const [name, event] of events) (status as SparkListener)[name]?.(event as never);
  if (!isLast) return;
  await server.finish();
  // Open pages keep the thread, as the driver may yet fail after it has stopped its context.
  parentPort!.unref();
  answer();
});

const listening: Listening = await server.listen(port).then(
  (port) => ({ port }),
  (error: Error) => ({ error: error.message }),
);
replies.postMessage(listening);
answer();
