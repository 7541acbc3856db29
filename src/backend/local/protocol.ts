/** What the driver and a local executor tell each other. */
import type { TaskMetrics } from "../../events/events.ts";
import type { ExecutorSettings, TaskDescription, TaskResult } from "../../executor/task.ts";
import type { S3Settings } from "../../io/fs/remote/requests.ts";
import type { MaterializationId, PlanNode } from "../../plan/plan.ts";
import type { Block } from "../../records/codec/format.ts";
import type { CachedMessage, TaskOrders, UnitRecord } from "../../resume/recording.ts";
import type { RunFolders } from "../../storage/layout.ts";
import type { Location, Loss, StoredPartition, Written } from "../../storage/locations.ts";
import type { ChannelMessage, ChannelReply } from "../../task/driver-channel.ts";
import type { OutputStream, Terminals } from "../relay-output.ts";
import type { Shutdown } from "../shutdown/shut-down.ts";
import type { GrowingStage } from "../stage-description.ts";

/** Messages have their own file descriptors, so nothing that a task prints can corrupt them. */
export const FROM_DRIVER = 3;
export const TO_DRIVER = 4;

export interface ExecutorSetup extends ExecutorSettings, RunFolders {
  readonly executorId: string;
  /** Set with `--resume`. */
  readonly resume?: { readonly salt: string; readonly data: string };
  readonly terminals: Terminals;
  readonly s3Settings: S3Settings;
}

export interface TaskMessage {
  readonly type: "task";
  readonly task: TaskDescription<Location> & { readonly orders?: TaskOrders };
  /** Sent only with an executor's first task of the stage. */
  readonly stage?: GrowingStage;
  /** The nodes that the task needs and that the executor has not yet received for this stage. */
  readonly nodes: readonly PlanNode[];
}

export type DriverMessage =
  | { readonly type: "setup"; readonly setup: ExecutorSetup }
  | TaskMessage
  | { readonly type: "resume" | "cancel"; readonly taskId: number }
  | { readonly type: "reply"; readonly taskId: number; readonly reply: ChannelReply }
  | { readonly type: "forgetStage"; readonly stageId: number }
  | { readonly type: "release"; readonly materialization: MaterializationId }
  | { readonly type: "stop"; readonly timeout: number };

export interface TaskEnding {
  readonly type: "ended";
  readonly result: TaskResult;
  readonly mapOutput: Written | undefined;
  readonly stored: readonly StoredPartition[];
  /** A lost input overrides the result, since the task's code may have caught the error. */
  readonly loss: Loss | undefined;
  /** If the task had orders, and succeeded. */
  readonly record?: UnitRecord;
}

/** All but `output`, `warning` and `closed` are about the task that the executor is running. */
export type ExecutorMessage =
  /** With `waits`, the task sends no more results until it receives `resume`. */
  | { readonly type: "result"; readonly block: Block; readonly waits: boolean }
  | { readonly type: "progress"; readonly fraction?: number; readonly metrics: TaskMetrics }
  | CachedMessage
  | TaskEnding
  /** The last message of an executor that was told to stop. */
  | ({ readonly type: "closed" } & Shutdown)
  | { readonly type: "warning"; readonly key: string; readonly message: string }
  | { readonly type: "output"; readonly stream: OutputStream; readonly chunk: string | Uint8Array };

/** From the running task to `TaskChannels`. */
export interface ChannelEnvelope {
  readonly type: "channel";
  readonly message: ChannelMessage;
}

/** The driver's end of one executor. */
export interface ExecutorLink {
  send(message: DriverMessage): void;
  /** Sets whether the executor keeps the driver's process alive. */
  setBusy(isBusy: boolean): void;
  kill(): void;
}

export interface LinkListener {
  onMessage(message: ExecutorMessage | ChannelEnvelope): void;
  /** `reason` is such as `exited with status 1`. */
  onExit(reason: string, isOutOfMemory: boolean): void;
}
