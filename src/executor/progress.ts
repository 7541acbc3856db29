/**
 * Estimates how far a task is. Readers count their input as they load it, a chunk at a time. A slow
 * function can spend minutes on one chunk, so what is loaded and not yet processed is taken off
 * again. That is worked out only for a report, a few times a second.
 */
import type { TaskMetrics } from "../events/events.ts";
import type { CallCounts } from "../operators/map-async/in-order.ts";
import { type Cursor, END, type Flow, type Origin } from "../records/cursor.ts";
import { mapCursors } from "../records/flow.ts";

const REPORT_MS = 150;

/** Counted records look at the clock this rarely while they come fast, and each time while slow. */
const LONGEST_STRIDE = 64;
const SLOW_MS = 2;

/** How many records a head has given, and how many the task had read before that head. */
interface Count {
  readonly before: number;
  given: number;
}

export class Progress {
  /** In bytes, or in records for a range. */
  total = 0;
  /** The same, without the bytes that the input metrics have. */
  loaded = 0;
  /** The bytes that the current file's reader has counted as read, but not yet made into records. */
  unreadBytes = (): number => 0;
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
    let share = this.recordsRead > 0 ? this.recordsGiven() / this.recordsRead : 1;
    for (const { started, finished } of this.asyncSteps.values())
      share *= finished / (started || 1);
    this.send(total > 0 ? Math.min(1, read / total) * share : undefined, {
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
    let [stride, lookedAt] = [1, 0];
    const look = (): number => {
      const now = performance.now();
      stride = now - lookedAt > SLOW_MS ? 1 : Math.min(LONGEST_STRIDE, 2 * stride);
      lookedAt = now;
      this.count = count;
      this.report(now);
      return count.given + stride;
    };
    return mapCursors(records, (cursor) => new CountedCursor(cursor, count, look));
  }

  end(): void {
    clearInterval(this.timer);
    this.count = undefined;
    this.metrics.recordsDone = this.recordsDone();
  }

  /** An aggregation gives fewer records than it has read, so this may be too low until it ends. */
  private recordsGiven(): number {
    const { count, recordsRead } = this;
    return count ? Math.min(recordsRead, count.before + count.given) : recordsRead;
  }

  private recordsDone(): number {
    return [...this.asyncSteps.values()].at(-1)?.finished ?? this.recordsGiven();
  }
}

class CountedCursor implements Cursor {
  private nextLook = 0;

  /** `look` returns the count at which to call it again. */
  constructor(
    private readonly cursor: Cursor,
    private readonly count: Count,
    private readonly look: () => number,
  ) {}

  next(): unknown {
    if (this.count.given >= this.nextLook) this.nextLook = this.look();
    const record = this.cursor.next();
    if (record !== END) this.count.given++;
    return record;
  }

  locate(unread: number, isAsRead: boolean): Origin | undefined {
    return this.cursor.locate?.(unread, isAsRead);
  }
}
