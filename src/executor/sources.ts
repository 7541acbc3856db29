/** The records of partitions that have no parent. */
import { type BatchCursor, hasBatches } from "../io/batch.ts";
import type { InputFormat, InputSpec } from "../io/formats/table.ts";
import { saveToOf } from "../io/options.ts";
import { loadReader, openInTurn, type SplitsReader } from "../io/read.ts";
import type { ReadContext } from "../io/reader.ts";
import type { PlanNode } from "../plan/plan.ts";
import { type Cursor, END, type Flow } from "../records/cursor.ts";
import { mapCursors } from "../records/flow.ts";
import type { RunningTask } from "./running-task.ts";
import type { ComputedRead, Skips } from "./task.ts";

export type Readers = ReadonlyMap<InputFormat, SplitsReader>;

/** Loads the formats that a stage reads. It comes before the task, since reading is synchronous. */
export async function loadReaders(nodes: Iterable<PlanNode>): Promise<Readers> {
  const readers = new Map<InputFormat, SplitsReader>();
  for (const { head } of nodes) {
    if (head.kind !== "files" || readers.has(head.spec.format)) continue;
    readers.set(head.spec.format, await loadReader(head.spec.format));
  }
  return readers;
}

export function readFiles(
  readers: Readers,
  spec: InputSpec,
  { nodeId, partition, split }: ComputedRead,
  parse: ((record: unknown) => unknown) | undefined,
  task: RunningTask,
): Flow {
  const skips: Skips = { nodeId, partition, count: 0, first: "", hasGoodRecord: false };
  const { onBadRecord = "fail" } = spec.options;
  const saveTo = saveToOf(onBadRecord);
  const saved = saveTo === undefined ? undefined : task.sideOutput(saveTo);
  if (saved) Object.assign(saved.report, { nodeId, partition });
  const context: ReadContext = {
    files: task.host.files,
    maxRecordBytes: task.settings.maxRecordBytes,
    isRecordLimitSet: task.settings.isRecordLimitSet,
    metrics: task.metrics.inputMetrics,
    progress: () => task.progress(),
    pause: task.work.pauses(),
    readsAhead: (unreadBytes) => (task.work.unreadBytes = unreadBytes),
    warnOnce: (key, message) => task.host.warnOnce(key, message),
    onClose: (release) => task.onClose(release),
    skipped: (where) => {
      if (skips.count++ === 0) skips.first = where;
    },
    saveBadRecord: saved && ((record) => saved.addLine(record)),
  };
  const read = readers.get(spec.format)!;
  const records = read(openInTurn(split!.ranges, spec, context), parse, context);
  if (onBadRecord === "fail") return records;
  task.skips.push(skips);
  return mapCursors(records, (cursor): BatchCursor => ({
    next() {
      const record = cursor.next();
      if (record !== END) skips.hasGoodRecord = true;
      else saved?.finish();
      return record;
    },
    nextBatch() {
      const batch = hasBatches(cursor) ? cursor.nextBatch() : undefined;
      if (batch !== undefined && batch.end > batch.start) skips.hasGoodRecord = true;
      return batch;
    },
    locate: (unread, isAsRead) => cursor.locate?.(unread, isAsRead),
  }));
}

export class Range implements Cursor {
  private pauseAt: number;
  private readonly pause: (heldRecords: number) => number;

  constructor(
    private readonly range: { readonly start: number; readonly step: number },
    private index: number,
    private readonly end: number,
    private readonly task: RunningTask,
  ) {
    this.pauseAt = index;
    this.pause = task.work.pauses();
  }

  next(): unknown {
    if (this.index === this.pauseAt) {
      if (this.index === this.end) return END;
      this.pauseAt = Math.min(this.end, this.index + this.pause(0));
      this.task.metrics.inputMetrics.recordsRead += this.pauseAt - this.index;
      this.task.work.loaded += this.pauseAt - this.index;
    }
    return this.range.start + this.index++ * this.range.step;
  }
}
