import type { Reviver } from "../closure/revive/reviver.ts";
import { type CounterUse, startWatching, type Watch } from "../closure/lint/writes/watch.ts";
import { emptyTaskMetrics } from "../events/events.ts";
import { FileSystems } from "../io/fs/file-systems.ts";
import { type SideFile, SideWriter } from "../io/side-output/writer.ts";
import type { OperatorContext } from "../operators/context.ts";
import type { Optimizer } from "../optimizer/optimizer.ts";
import type { PlanNode, ShufflePlan } from "../plan/plan.ts";
import type { RecordClasses } from "../records/classes.ts";
import type { PausingBlocks } from "../records/codec/blocks.ts";
import { recordCount } from "../records/codec/format.ts";
import { END, type Flow } from "../records/cursor.ts";
import { SparkException } from "../common/errors.ts";
import type { BlockSource, Spill } from "../storage/blocks.ts";
import type { Allowance, Workspace } from "../shuffle/workspace.ts";
import { Broadcast } from "../task/broadcast.ts";
import { TaskContext } from "../task/task-context.ts";
import type { MemoryBudget } from "./memory.ts";
import { Pipeline } from "./pipeline.ts";
import { Progress } from "./progress.ts";
import type { SharedState } from "./shared-state.ts";
import type {
  CallReport,
  ExecutorSettings,
  Read,
  Skips,
  StageDescription,
  TaskDescription,
  TaskHost,
} from "./task.ts";

const MAX_WRITE_BUFFER_BYTES = 32 << 20;
/** Forced spills stop at this depth, or a key with many values could never be grouped. */
const FORCED_SPILL_DEPTH = 2;

/** The state of one task: what it holds, what it has done so far, and where it failed. */
export class RunningTask implements Workspace {
  readonly context: TaskContext;
  readonly metrics = emptyTaskMetrics();
  readonly skips: Skips[] = [];
  readonly sideFiles: SideFile[] = [];
  readonly calls: CallReport[] = [];
  readonly reviver: Reviver;
  readonly classes: RecordClasses;
  readonly writeBufferBytes: number;
  readonly maxGroupBytes: number;
  readonly work: Progress;
  /** Set once it is loaded, if this task is to use it. */
  optimizer: Optimizer | undefined;
  blamed: { readonly error: unknown; readonly callSite: string } | undefined;
  /** A record that has used up its retries. If its error fails the task, the job fails at once. */
  finalFailure: { readonly error: unknown; readonly attempts: number } | undefined;
  private readonly argumentsOf = new Map<PlanNode | ShufflePlan, unknown[][]>();
  private readonly watched: (Watch & { holder: object; hasChanged(): boolean })[] = [];
  private readonly allowances: Allowance[] = [];

  constructor(
    private readonly stage: StageDescription,
    readonly description: TaskDescription,
    readonly host: TaskHost,
    readonly shared: SharedState,
    private readonly budget: MemoryBudget,
    readonly settings: ExecutorSettings,
    signal: AbortSignal,
  ) {
    this.context = new TaskContext(description, signal);
    this.reviver = shared.reviver;
    this.classes = shared.reviver.classes;
    this.work = new Progress(
      this.metrics,
      (fraction, metrics) => host.reportProgress(fraction, metrics),
      () => shared.accumulatorSums(),
    );
    this.writeBufferBytes = Math.min(MAX_WRITE_BUFFER_BYTES, budget.limit / 8);
    this.maxGroupBytes = settings.memory * 0.6;
  }

  /** The task's own copy of the arguments of a node's head (0) or steps (1…), or of a shuffle. */
  arguments(owner: PlanNode | ShufflePlan, index: number): unknown[] {
    if (owner.code === undefined) return [];
    if (!this.argumentsOf.has(owner)) {
      const { watches } = owner.code;
      const values = this.reviver.revive(owner.code);
      const holders = values.splice(values.length - watches.length) as object[];
      this.argumentsOf.set(owner, values as unknown[][]);
      for (const [place, watch] of watches.entries()) {
        const holder = holders[place];
        this.watched.push({ ...watch, holder, hasChanged: startWatching(holder, watch) });
      }
    }
    return this.argumentsOf.get(owner)![index];
  }

  /** Throws if the task changed a captured value whose change is lost. Returns the counters it used. */
  checkWrites(): CounterUse[] {
    const changed = this.watched.filter(({ hasChanged }) => hasChanged());
    // Another attempt must start from the value as it was broadcast, or it might change nothing.
    for (const { holder } of changed) if (holder instanceof Broadcast) void holder.unpersist();
    const lost = changed.find(({ kind }) => kind === "lost");
    if (lost) throw new SparkException(lost.message);
    return changed.map(({ message }) => ({ message, partition: this.description.partitionId }));
  }

  operatorContext(partition: number, measured?: unknown): OperatorContext {
    return { task: this.context, classes: this.classes, partition, measured };
  }

  /** For a `saveTo` option. `key` names this work across attempts and actions. */
  sideOutput(saveTo: string, key?: string): SideWriter {
    const { files = new FileSystems() } = this.host;
    const writer = new SideWriter(files, this.stage.sideFolders!.get(saveTo)!, saveTo, key);
    this.sideFiles.push(writer.report);
    this.onClose(() => writer.close());
    return writer;
  }

  pipeline(source: Flow, callSite: string): Pipeline {
    return new Pipeline(source, callSite, this.blame);
  }

  /** For records that a reader or a decoder has made, with no function of the user's in between. */
  dataPipeline(source: Flow, callSite: string): Pipeline {
    return new Pipeline(source, callSite, this.blame, this.optimizer);
  }

  readonly blame = (error: unknown, callSite: string): unknown => {
    if (this.blamed === undefined || this.blamed.error !== error) this.blamed = { error, callSite };
    return error;
  };

  onClose(release: () => unknown): void {
    this.context.addTaskCompletionListener(release);
  }

  reserve(depth: number): Allowance {
    const allowance = this.budget.reserve(
      depth < FORCED_SPILL_DEPTH ? this.settings.forceSpillRecords : undefined,
    );
    this.allowances.push(allowance);
    return allowance;
  }

  releaseMemory(): void {
    for (const allowance of this.allowances.splice(0)) allowance.release();
  }

  createSpill(): Spill {
    const spill = this.host.createSpill((bytes) => {
      this.metrics.diskBytesSpilled += bytes;
      this.progress();
    });
    this.onClose(() => spill.remove());
    return spill;
  }

  /** Each block counts in the metrics once. As in Spark, records from a cache are input too. */
  storedBlocks(read: Exclude<Read, { kind: "compute" }>): BlockSource {
    const source = this.host.read(read.location);
    let counted = 0;
    const open = (): PausingBlocks => {
      const blocks = source.open();
      const pause = this.work.pauses();
      let [index, records] = [0, 0];
      return {
        pause: (unreadShare) => pause(Math.round(records * unreadShare)),
        next: () => {
          const block = blocks.next();
          this.work.heldRecords = records = 0;
          if (block === END || index++ < counted) return block;
          counted++;
          this.work.heldRecords = records = recordCount(block);
          if (read.kind === "pairs") {
            this.metrics.shuffleReadMetrics.totalBytesRead += block.length;
            this.metrics.shuffleReadMetrics.recordsRead += records;
            this.advance(block.length);
          } else {
            this.metrics.inputMetrics.bytesRead += block.length;
            this.metrics.inputMetrics.recordsRead += records;
            this.progress();
          }
          return block;
        },
      };
    };
    return { bytes: source.bytes, open };
  }

  advance(work: number): void {
    this.work.loaded += work;
    this.progress();
  }

  progress(): void {
    this.work.report();
  }
}
