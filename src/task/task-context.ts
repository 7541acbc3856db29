import { currentScope } from "./call-scope.ts";

export interface TaskIdentity {
  readonly stageId: number;
  readonly stageAttemptNumber: number;
  readonly partitionId: number;
  readonly numPartitions: number;
  readonly attemptNumber: number;
  readonly taskId: number;
  readonly properties: Readonly<Record<string, string>>;
}

/** The key of the method by which the executor ends a task. A symbol stays out of Tab completion. */
export const COMPLETE = Symbol("complete");

let current: TaskContext | undefined;

/**
 * What a function can learn about the task that runs it.
 *
 * @example
 * rdd.map((record) => [TaskContext.get().partitionId(), record]);
 */
export class TaskContext {
  readonly #identity: TaskIdentity;
  readonly #signal: AbortSignal;
  readonly #onCompletion: ((context: TaskContext) => unknown)[] = [];
  readonly #onFailure: ((context: TaskContext, error: unknown) => unknown)[] = [];
  #state: "running" | "completed" | "failed" = "running";

  /** @internal */
  constructor(identity: TaskIdentity, signal: AbortSignal) {
    this.#identity = identity;
    this.#signal = signal;
  }

  /**
   * Aborts when the task is cancelled or has ended. Pass it to `fetch` and the like. In a call of a
   * `mapAsync` that has a `timeout`, it is that call's own, and also aborts at that time.
   */
  get signal(): AbortSignal {
    return currentScope()?.signal ?? this.#signal;
  }

  /** The running task. As in Spark, it is `null` outside a task. */
  static get(): TaskContext {
    return (current ?? null) as TaskContext;
  }

  /** The running task's partition, or 0 outside a task. */
  static getPartitionId(): number {
    return current?.partitionId() ?? 0;
  }

  /** The partition that this task computes. */
  partitionId(): number {
    return this.#identity.partitionId;
  }

  /** How many partitions the task's stage has. */
  numPartitions(): number {
    return this.#identity.numPartitions;
  }

  /** How often this partition has been tried before: 0 the first time. */
  attemptNumber(): number {
    return this.#identity.attemptNumber;
  }

  /** A number that no other attempt of any task in this context has. */
  taskAttemptId(): number {
    return this.#identity.taskId;
  }

  /** The stage that the task belongs to. */
  stageId(): number {
    return this.#identity.stageId;
  }

  /** How often the stage has been submitted before: 0 the first time. */
  stageAttemptNumber(): number {
    return this.#identity.stageAttemptNumber;
  }

  /** A value given to `sc.setLocalProperty` before the action, or `null`. */
  getLocalProperty(key: string): string | null {
    return Object.hasOwn(this.#identity.properties, key) ? this.#identity.properties[key] : null;
  }

  /** Whether the task has ended, by success or failure. */
  isCompleted(): boolean {
    return this.#state !== "running";
  }

  /** Whether the task has ended with an error. */
  isFailed(): boolean {
    return this.#state === "failed";
  }

  /** Whether the task has been cancelled. */
  isInterrupted(): boolean {
    return this.#state === "running" && this.#signal.aborted;
  }

  /** Runs, and is awaited, when the task ends in any way. The last one added runs first. */
  addTaskCompletionListener(listener: (context: TaskContext) => unknown): this {
    this.#onCompletion.push(listener);
    return this;
  }

  /** Runs, and is awaited, if the task fails, before the completion listeners. */
  addTaskFailureListener(listener: (context: TaskContext, error: unknown) => unknown): this {
    this.#onFailure.push(listener);
    return this;
  }

  /** @internal Runs every listener, and then throws the first error that any of them threw. */
  async [COMPLETE](failure?: { readonly error: unknown }): Promise<void> {
    this.#state = failure ? "failed" : "completed";
    const listeners = [...this.#onCompletion.splice(0), ...(failure ? this.#onFailure : [])];
    const errors: unknown[] = [];
    for (const listener of listeners.reverse()) {
      try {
        await listener(this, failure?.error);
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}

/** An executor runs one task at a time, so the current task stays right across its awaits. */
export function setCurrentTask(context: TaskContext | undefined): void {
  current = context;
}
