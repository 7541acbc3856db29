import type { Read } from "../../executor/task.ts";
import type { MaterializationId, PlanNode } from "../../plan/plan.ts";
import type { Stage } from "../../scheduler/stage.ts";
import { DRIVER, type Executors, type Task } from "../../scheduler/task.ts";
import { describeStage, nodeForExecutor } from "../stage-description.ts";
import type { TaskChannels } from "../task-channels.ts";
import { InProcessLink } from "./in-process-link.ts";
import { ProcessLink } from "./process-link.ts";
import type { Location } from "../../storage/locations.ts";
import type {
  ChannelEnvelope,
  ExecutorLink,
  ExecutorMessage,
  ExecutorSetup,
  LinkListener,
  TaskMessage,
} from "./protocol.ts";

/** A task that has not ended this long after it was cancelled is stopped with its executor. */
const CANCEL_GRACE_MS = 300;
/** Added to closeTimeout before an executor is killed, in case its code never yields. */
const STOP_MARGIN_MS = 5000;

export interface PoolOptions {
  readonly setup: Omit<ExecutorSetup, "executorId">;
  readonly executorEnv: Readonly<Record<string, string>>;
  readonly inProcess: boolean;
  readonly closeTimeout: number;
}

export interface PoolListener {
  /** The task's inputs, its limit on records, and what `--resume` needs of it. */
  describe(task: Task): Pick<TaskMessage["task"], "limit" | "orders"> & { reads: Read<Location>[] };
  onKilledTaskEnded(task: Task): void;
  /** `task` is undefined if the executor is idle, or its task was killed. */
  onMessage(message: ExecutorMessage, executorId: string, task: Task | undefined): void;
  /** Whether killing this task's executor would lose what tasks of other jobs left in it. */
  mustSpare(task: Task): boolean;
  onExit(executorId: string, reason: string, isOutOfMemory: boolean, task?: Task): void;
}

interface Member {
  readonly link: ExecutorLink;
  /** For each stage, the ids of the nodes that the executor has received. */
  readonly known: Map<Stage, Set<number>>;
  readonly exited: Promise<void>;
  task?: Task;
  killing?: { readonly timer: NodeJS.Timeout; readonly ended: Promise<void>; end(): void };
}

/** Starts and kills the executors and tasks of one context. */
export class ExecutorPool implements Executors {
  private readonly members = new Map<string, Member>();

  constructor(
    private readonly options: PoolOptions,
    private readonly listener: PoolListener,
    private readonly channels: TaskChannels,
  ) {}

  start(executorId: string): void {
    const { setup, executorEnv, inProcess } = this.options;
    let markExited = (): void => {};
    const exited = new Promise<void>((resolve) => (markExited = resolve));
    const listener: LinkListener = {
      onMessage: (message) =>
        message.type === "channel"
          ? this.relay(member, message)
          : this.received(executorId, member, message),
      onExit: (reason, isOutOfMemory) => {
        this.members.delete(executorId);
        markExited();
        this.listener.onExit(executorId, reason, isOutOfMemory, this.vacate(member));
      },
    };
    const launch = { memory: setup.memory, env: { ...process.env, ...executorEnv } };
    const link =
      inProcess || executorId === DRIVER
        ? new InProcessLink(executorEnv, listener)
        : new ProcessLink(launch, listener);
    const member: Member = { link, known: new Map(), exited };
    this.members.set(executorId, member);
    link.send({ type: "setup", setup: { ...setup, executorId } });
  }

  launch(task: Task): void {
    const member = this.members.get(task.executorId)!;
    const { stage } = task;
    const isNewStage = !member.known.has(stage);
    if (isNewStage) member.known.set(stage, new Set());
    const known = member.known.get(stage)!;
    const nodes: PlanNode[] = [];
    for (const read of task.reads) {
      if (read.kind !== "compute" || known.has(read.node.id)) continue;
      known.add(read.node.id);
      nodes.push(nodeForExecutor(read.node));
    }
    member.task = task;
    member.link.setBusy(true);
    member.link.send({
      type: "task",
      stage: isNewStage ? describeStage(stage.plan, stage.shuffle, stage.info.name) : undefined,
      nodes,
      task: {
        taskId: task.id,
        stageId: stage.id,
        stageAttemptNumber: task.stageAttemptNumber,
        partitionId: task.partition,
        numPartitions: stage.node.numPartitions,
        attemptNumber: task.attemptNumber,
        properties: stage.firstJob.properties,
        ...this.listener.describe(task),
      },
    });
  }

  /** A paused task does not keep the process alive: its reader may never come back. */
  setPaused(task: Task, isPaused: boolean): void {
    const member = this.members.get(task.executorId);
    if (member?.task !== task || member.killing) return;
    member.link.setBusy(!isPaused);
    if (!isPaused) member.link.send({ type: "resume", taskId: task.id });
  }

  kill(task: Task): void {
    const member = this.members.get(task.executorId);
    if (member?.task !== task || member.killing) return;
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => (end = resolve));
    const grace = this.listener.mustSpare(task) ? this.options.closeTimeout : CANCEL_GRACE_MS;
    member.killing = { timer: setTimeout(() => member.link.kill(), grace), ended, end };
    member.link.setBusy(true);
    member.link.send({ type: "cancel", taskId: task.id });
  }

  /** Once this resolves, no task that has been killed writes or prints any more. */
  async killedTasksEnded(): Promise<void> {
    await Promise.all([...this.members.values()].map(({ killing }) => killing?.ended));
  }

  forget(stage: Stage): void {
    for (const { known, link } of this.members.values()) {
      if (known.delete(stage)) link.send({ type: "forgetStage", stageId: stage.id });
    }
  }

  release(materialization: MaterializationId): void {
    for (const { link } of this.members.values()) link.send({ type: "release", materialization });
  }

  /** Returns false if an executor had to be killed. */
  async stop(): Promise<boolean> {
    await this.killedTasksEnded();
    const members = [...this.members.values()];
    for (const { link } of members) {
      link.setBusy(true);
      link.send({ type: "stop", timeout: this.options.closeTimeout });
    }
    let isInTime = true;
    const timer = setTimeout(() => {
      isInTime = false;
      this.killAll();
    }, this.options.closeTimeout + STOP_MARGIN_MS);
    await Promise.all(members.map(({ exited }) => exited));
    clearTimeout(timer);
    return isInTime;
  }

  killAll(): void {
    for (const { link } of this.members.values()) link.kill();
  }

  private received(executorId: string, member: Member, message: ExecutorMessage): void {
    const { task, killing } = member;
    if (message.type === "ended") this.vacate(member);
    if (killing && message.type === "ended") this.listener.onKilledTaskEnded(task!);
    else this.listener.onMessage(message, executorId, killing ? undefined : task);
  }

  private relay({ task, link }: Member, { message }: ChannelEnvelope): void {
    if (task === undefined) return;
    const taskId = task.id;
    this.channels.receive(taskId, message, (reply) => link.send({ type: "reply", taskId, reply }));
  }

  private vacate(member: Member): Task | undefined {
    const { task, killing } = member;
    if (task) this.channels.taskEnded(task.id);
    clearTimeout(killing?.timer);
    killing?.end();
    member.task = member.killing = undefined;
    member.link.setBusy(false);
    return task;
  }
}
