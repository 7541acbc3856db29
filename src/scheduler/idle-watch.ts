import type { Logger } from "../events/listener-bus.ts";
import type { Stage } from "./stage.ts";
import type { Clock } from "../common/clock.ts";
import type { Task } from "./task.ts";

const WARN_AFTER_MS = 10_000;

/** Warns once when a stage keeps at most half of the executors at work for a long time. */
export class IdleWatch {
  private watched: { readonly stage: Stage; cancel(): void } | undefined;
  private hasWarned = false;

  constructor(
    private readonly slots: number,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /** `working` is empty if the job waits for its reader, and not for its tasks. */
  observe(working: readonly Task[]): void {
    const task = working.length * 2 <= this.slots && !this.hasWarned ? working[0] : undefined;
    if (task?.stage === this.watched?.stage) return;
    this.watched?.cancel();
    this.watched = task && {
      stage: task.stage,
      cancel: this.clock.after(WARN_AFTER_MS, () => this.warn(task)),
    };
  }

  private warn(task: Task): void {
    this.hasWarned = true;
    const { stage } = task;
    this.log.warn(
      `${stage} (${stage.info.name}) has run for ${WARN_AFTER_MS / 1000} s with most of the ` +
        `${this.slots} executors idle. ${this.adviceFor(task)}`,
    );
  }

  private adviceFor({ stage, reads }: Task): string {
    const ranges = reads.flatMap((read) =>
      read.kind === "compute" ? (read.node.splits?.[read.partition].ranges ?? []) : [],
    );
    if (ranges.some(({ file }) => /\.(gz|zstd?|bz2|deflate|snappy)$/i.test(file.path))) {
      return "A compressed file can only be read by one task: decompress it or split it into several files, or call repartition before the heavy work.";
    }
    if (stage.info.numTasks < this.slots) {
      return `It has too few partitions (${stage.info.numTasks}): ask for more, or call repartition before the heavy work.`;
    }
    return "A few partitions hold most of the work, as with one very frequent key: call repartition, or use reduceByKey in place of groupByKey.";
  }
}
