import { createRequire } from "node:module";
import { Executor } from "../../executor/executor.ts";
import type { TaskHost } from "../../executor/task.ts";
import { FileSystems } from "../../io/fs/file-systems.ts";
import type { Shutdown } from "../shutdown/shut-down.ts";
import { type GrowingStage, withNodes } from "../stage-description.ts";
import { DriverChannel } from "../../task/driver-channel.ts";
import type {
  ChannelEnvelope,
  DriverMessage,
  ExecutorMessage,
  ExecutorSetup,
  TaskMessage,
} from "./protocol.ts";
import type { Recorder } from "../../resume/recording.ts";
import { filesFolder } from "../../storage/layout.ts";
import type { Location } from "../../storage/locations.ts";
import { TaskFiles } from "../../storage/task-files.ts";

const require = createRequire(import.meta.url);

/** After sending this many bytes of results, a task waits for a `resume` message. */
const RESULT_WINDOW_BYTES = 1 << 20;

interface DriverPort {
  /** A block in the message is valid only during the call. */
  send(message: ExecutorMessage | ChannelEnvelope): void;
  shutDown(timeout: number): Promise<Shutdown>;
  exit(): void;
}

/** Runs in a local executor, and handles the driver's messages. */
export class TaskRunner {
  executor!: Executor;
  private setup!: ExecutorSetup;
  private readonly stages = new Map<number, GrowingStage>();
  private readonly fileSystems = new FileSystems({ s3Settings: () => this.setup.s3Settings });
  private recorder: Recorder | undefined;
  private taskId: number | undefined;
  private channel: DriverChannel | undefined;
  private resume: (() => void) | undefined;

  constructor(private readonly driver: DriverPort) {}

  receive(message: DriverMessage): void {
    switch (message.type) {
      case "setup":
        this.setup = message.setup;
        this.executor = new Executor(message.setup);
        this.recorder = recorderFor(message.setup, this.executor);
        return;
      case "task":
        return void this.run(message);
      case "resume":
        if (this.taskId === message.taskId) this.resume?.();
        return;
      case "reply":
        if (this.taskId === message.taskId) this.channel?.receive(message.reply);
        return;
      case "cancel":
        if (this.taskId === message.taskId) this.executor.cancelTask();
        return;
      case "forgetStage":
        return void this.stages.delete(message.stageId);
      case "release":
        this.executor.budget.cache.release(message.materialization);
        if (message.materialization.kind === "broadcast")
          this.executor.shared.dropBroadcast(message.materialization.id);
        return;
      case "stop":
        return void this.stop(message.timeout);
    }
  }

  private async stop(timeout: number): Promise<void> {
    const { errors, warnings } = await this.driver.shutDown(timeout);
    this.driver.send({
      type: "closed",
      errors: [...this.executor.strayErrors, ...errors],
      warnings,
    });
    this.driver.exit();
  }

  private async run({ task, stage: newStage, nodes }: TaskMessage): Promise<void> {
    const stage = withNodes(this.stages.get(task.stageId) ?? newStage!, nodes);
    this.stages.set(task.stageId, stage);
    this.taskId = task.taskId;
    const { classes } = this.executor.shared.reviver;
    const files = new TaskFiles(task, this.setup, this.executor.budget.cache, classes);
    const hostFor = (signal: AbortSignal): TaskHost<Location> => this.hostFor(signal, files);
    const { result, record } = task.orders
      ? await this.recorder!.run(stage, task, task.orders, {
          files,
          hostFor,
          send: this.driver.send,
        })
      : { result: await this.executor.run(stage, task, hostFor), record: undefined };
    this.channel?.close();
    const { mapOutput, stored, loss } = files;
    files.close(result.kind === "Success" && loss === undefined);
    this.driver.send({ type: "ended", result, mapOutput, stored, loss, record });
  }

  private hostFor(signal: AbortSignal, files: TaskFiles): TaskHost<Location> {
    let unconfirmed = 0;
    signal.addEventListener("abort", () => this.resume?.());
    this.channel = new DriverChannel((message) => this.driver.send({ type: "channel", message }));
    return {
      driver: this.channel,
      files: this.fileSystems,
      read: (location) => files.read(location),
      readBroadcast: (id) => files.readBroadcast(id),
      createShuffleOutput: (shuffle) => files.createShuffleOutput(shuffle),
      createCacheOutput: (cache, partition) => files.createCacheOutput(cache, partition),
      createSpill: (onWritten) => files.createSpill(onWritten),
      sendResult: (block) => {
        signal.throwIfAborted();
        const waits = (unconfirmed += block.length) >= RESULT_WINDOW_BYTES;
        const resumed = waits ? new Promise<void>((done) => (this.resume = done)) : undefined;
        if (waits) unconfirmed = 0;
        this.driver.send({ type: "result", block, waits });
        return resumed;
      },
      reportProgress: (fraction, metrics) =>
        this.driver.send({ type: "progress", fraction, metrics }),
      warnOnce: (key, message) => this.driver.send({ type: "warning", key, message }),
    };
  }
}

/** A run without `--resume` never loads it. */
function recorderFor({ resume, scratch }: ExecutorSetup, executor: Executor): Recorder | undefined {
  if (resume === undefined) return undefined;
  const { Recorder } =
    require("../../resume/recording.ts") as typeof import("../../resume/recording.ts");
  return new Recorder(executor, { ...resume, addedFiles: filesFolder(scratch) });
}
