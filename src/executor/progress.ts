/**
 * Estimates how far a task is. Readers count their input as they load it, a chunk at a time. A slow
 * function can spend minutes on one chunk, so what is loaded and not yet processed is taken off
 * again. That is worked out only for a report, a few times a second.
 */
import type { TaskMetrics } from "../events/events.ts";
import type { CallCounts } from "../operators/map-async/in-order.ts";
import { type Cursor, END, type Flow, type Origin } from "../records/cursor.ts";
import { mapCursors } from "../records/flow.ts";
import { Pace } from "./pace.ts";

const REPORT_MS = 150;

/** A few counted records may be all that a task has. */
const LONGEST_COUNTED_STRIDE = 256;
const LONGEST_STRIDE = 1 << 17;

/** The share of a task that gathering its input is taken to be, until its output has a pace. */
const GATHERING_SHARE = 0.5;

/** How many records a head has given, and how many the task had read before that head. */
interface Count {
  readonly before: number;
  given: number;
  /** How many it will give, if it knows. */
  size?: number;
}

export class Progress {
  /** In bytes, or in records for a range. */
  total = 0;
  /** The same, without the bytes that the input metrics have. */
  loaded = 0;
  /** The bytes that the current file's reader has counted as read, but not yet made into records. */
  unreadBytes = (): number => 0;
  /** The records of the current batch or block that count as read, and have not been given. */
  heldRecords = 0;
  /** Whether the task reads all of its input, as a sort does, before its functions see a record. */
  gathers = false;
  /** The last fraction that was reported while it gathered. */
  private gathered = 0;
  private count: Count | undefined;
  private readonly asyncSteps = new Map<object, CallCounts>();
  private reportedAt = performance.now();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly metrics: TaskMetrics,
    private readonly send: (fraction: number | undefined, metrics: TaskMetrics) => void,
    private readonly accumulatorSums: () => TaskMetrics["accumulators"],
  ) {}

  get recordsRead(): number {
    return this.metrics.inputMetrics.recordsRead + this.metrics.shuffleReadMetrics.recordsRead;
  }

  /** Sends a report, unless the last one is recent. */
  readonly report = (now = performance.now()): void => {
    if (now - this.reportedAt < REPORT_MS) return;
    this.reportedAt = now;
    const { metrics, total } = this;
    const read = Math.max(0, this.loaded + metrics.inputMetrics.bytesRead - this.unreadBytes());
    this.send(total > 0 ? this.fraction(Math.min(1, read / total)) : undefined, {
      ...metrics,
      recordsDone: this.recordsDone(),
      accumulators: this.accumulatorSums(),
    });
  };

  /** The counts for a `mapAsync` step to keep. While it waits, a timer sends the reports. */
  callsOf(step: object): CallCounts {
    this.timer ??= setInterval(() => this.report(), REPORT_MS + 10).unref();
    if (!this.asyncSteps.has(step)) this.asyncSteps.set(step, { started: 0, finished: 0 });
    return this.asyncSteps.get(step)!;
  }

  /** Follows the records of a head one by one. `before` is `recordsRead` from before it was opened. */
  counted(records: Flow, before: number): Flow {
    const count: Count = { before, given: 0 };
    const pace = new Pace(LONGEST_COUNTED_STRIDE, (now) => {
      this.count = count;
      this.report(now);
    });
    return mapCursors(records, (cursor) => {
      count.size = cursor.size;
      return new CountedCursor(cursor, count, pace);
    });
  }

  /** For a reader to call within its chunks, with its `heldRecords`. See `Pace.look`. */
  pauses(): (heldRecords: number) => number {
    const pace = new Pace(LONGEST_STRIDE, this.report);
    return (heldRecords) => {
      this.heldRecords = heldRecords;
      return pace.look();
    };
  }

  end(): void {
    clearInterval(this.timer);
    this.count = undefined;
    this.heldRecords = 0;
    this.metrics.recordsDone = this.recordsDone();
  }

  private fraction(read: number): number {
    const { count, recordsRead } = this;
    if (this.gathers && count === undefined) return (this.gathered = read * GATHERING_SHARE);
    const size = this.gathers ? count!.size : undefined;
    let share = size ? count!.given / size : recordsRead ? this.recordsGiven() / recordsRead : 1;
    for (const { started, finished } of this.asyncSteps.values())
      share *= finished / (started || 1);
    return this.gathers ? this.gathered + (1 - this.gathered) * share : read * share;
  }

  /** An aggregation gives fewer records than it has read, so this may be too low until it ends. */
  private recordsGiven(): number {
    const { count, recordsRead } = this;
    if (count) return Math.min(recordsRead, count.before + count.given);
    return Math.max(0, recordsRead - this.heldRecords);
  }

  private recordsDone(): number {
    return [...this.asyncSteps.values()].at(-1)?.finished ?? this.recordsGiven();
  }
}

class CountedCursor implements Cursor {
  private nextLook = 0;

  constructor(
    private readonly cursor: Cursor,
    private readonly count: Count,
    private readonly pace: Pace,
  ) {}

  next(): unknown {
    if (this.count.given >= this.nextLook) this.nextLook = this.count.given + this.pace.look();
    const record = this.cursor.next();
    if (record !== END) this.count.given++;
    return record;
  }

  locate(unread: number, isAsRead: boolean): Origin | undefined {
    return this.cursor.locate?.(unread, isAsRead);
  }
}
