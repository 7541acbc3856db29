/** The program of a local executor. Its arguments are the driver's process id and its memory cap. */
import { writeSync } from "node:fs";
import { Socket } from "node:net";
import { setFlagsFromString } from "node:v8";
import { becomeRunningCopy } from "../../closure/process/running-copy.ts";
import { useFilesDirectory } from "../../task/spark-files.ts";
import { frameReader, toFrame } from "../frames.ts";
import { die } from "../process-group.ts";
import { relayOutput } from "../relay-output.ts";
import { watchConnections } from "../shutdown/handles.ts";
import { shutDownExecutor } from "../shutdown/shut-down.ts";
import { filesFolder } from "../../storage/layout.ts";
import {
  type ChannelEnvelope,
  type DriverMessage,
  type ExecutorMessage,
  FROM_DRIVER,
  TO_DRIVER,
} from "./protocol.ts";
import { TaskRunner } from "./task-runner.ts";
import { startWatchdog } from "../watchdog.ts";

const [driverPid, memory] = process.argv.splice(2).map(Number);
startWatchdog(driverPid, memory).once("online", optimiseLater);
becomeRunningCopy();
watchConnections();

/**
 * Node 20 optimises so eagerly that a short job spends a quarter of its processor time compiling
 * code that it will not run again. This makes it wait nine times as long; later V8s lack the flag.
 * Set before the watchdog has started, it would undo the gain of executor-start.cts.
 */
function optimiseLater(): void {
  if (!process.versions.node.startsWith("20.")) return;
  setFlagsFromString("--interrupt-budget=600000");
  // The code cache is saved at exit, and fits only the flags that it was saved with.
  process.prependListener("exit", () => setFlagsFromString("--interrupt-budget=67584"));
}

/** Synchronous, so that a busy task's messages get out, and no faster than the driver reads. */
function send(message: ExecutorMessage | ChannelEnvelope): void {
  const frame = toFrame(message);
  try {
    for (let done = 0; done < frame.length;) done += writeSync(TO_DRIVER, frame, done);
  } catch {
    die();
  }
}

const runner = new TaskRunner({ send, shutDown: shutDownExecutor, exit: () => process.exit(0) });

function receive(message: DriverMessage): void {
  if (message.type === "setup") {
    useFilesDirectory(filesFolder(message.setup.scratch));
    relayOutput(message.setup.terminals, (stream, chunk) =>
      send({ type: "output", stream, chunk }),
    );
  }
  runner.receive(message);
}

new Socket({ fd: FROM_DRIVER, readable: true, writable: false })
  .on("data", frameReader(receive))
  .on("error", die)
  .on("close", die);

// The driver decides what an interrupt means.
process.on("SIGINT", () => {});
process.on("uncaughtException", (error) => runner.executor.onUncaughtError(error));
