/** Writes an entry for each unit of work that this run's tasks finish. */
import { cached } from "../closure/analysis/values.ts";
import type { PartialReport, TaskReport } from "../executor/task.ts";
import type { ComputedPartition } from "../plan/reads.ts";
import type { Task } from "../scheduler/task.ts";
import type { StoredPartition, Written } from "../storage/locations.ts";
import { digestOf } from "./digest.ts";
import type { Entry, Place, Provenance } from "./entries.ts";
import type { Finder, Found } from "./finder.ts";
import { lastingReport } from "./lasting-report.ts";
import type { CachedMessage, TaskOrders, UnitRecord } from "./recording.ts";
import type { Services } from "./services.ts";
import { newFileName } from "./stored.ts";
import { isKept, type TaskReads, type Unit } from "./units.ts";
import { answerTo } from "./validity.ts";

/** What a successful task has left. */
export interface Finished {
  readonly record: UnitRecord;
  readonly report: TaskReport;
  readonly resultRecords: number;
  readonly mapOutput: Written | undefined;
  readonly stored: readonly StoredPartition[];
}

export class Keeper {
  private readonly launched = new WeakMap<Task, { reads: TaskReads; regroups?: Found }>();
  /** By executor, the entries of `foreach` tasks that wait for its values to be closed. */
  private readonly unclosed = new Map<string, (() => void)[]>();

  constructor(
    private readonly services: Services,
    private readonly finder: Finder,
  ) {}

  /** Notes what a task is about to read. Undefined if its work is not to be kept. */
  launch(task: Task): TaskOrders | undefined {
    const { units, origins, places } = this.services;
    const { stage, output } = task;
    const shuffles = task.reads.flatMap((read) => (read.kind === "shuffle" ? read.id : []));
    for (const id of shuffles) origins.link(id);
    if (!isKept(stage)) return undefined;
    const reads = units.readsOf(stage, output, task.reads);
    const regroups = this.finder.takeRegroupable(stage, output);
    this.launched.set(task, { reads, regroups });
    const { holders, paths } = units.usesOf(reads);
    const { output: blocks, order, placement } = regroups?.entry ?? {};
    return {
      holders: [...holders],
      // The files that a foreach names are most likely those that it writes.
      paths: places.ofStage(stage).kind === "foreach" ? [] : [...paths],
      // A task that reads a shuffle has new input whenever a file is added.
      notesOrder: stage.shuffle?.placement.kind !== "custom" && shuffles.length === 0,
      regroups: order && { blocks: blocks!, order, numPartitions: placement!.numPartitions },
    };
  }

  /** Keeps a partition that a running task has cached. */
  keepCached(task: Task, { cacheId, partition, record, report }: CachedMessage): void {
    const { units, places } = this.services;
    const { reads } = this.launched.get(task)!;
    const at = placeOfCache(reads, cacheId, partition);
    const unit = units.ofCache(reads, at);
    if (unit === undefined) return;
    const entry = this.entryOf(unit, record, this.provenanceOf(task, unit, record, report));
    const { node } = reads.reads[at] as ComputedPartition;
    reads.origins.set(at, entry);
    this.write(unit, places.ofNode(task.stage.plan, node), entry, record);
  }

  /** Keeps a successful task's own work, and returns the report that counts for it. */
  keep(task: Task, { record, report, resultRecords, mapOutput, stored }: Finished): TaskReport {
    const { units, origins, places, prints } = this.services;
    const { stage } = task;
    const { reads, regroups } = this.launched.get(task)!;
    for (const written of stored) {
      const at = placeOfCache(reads, written.cacheId, written.partition);
      const [origin, unit] = [reads.origins.get(at), units.ofCache(reads, at)];
      if (origin && unit)
        origins.set({ kind: "cache", id: written.cacheId }, written, origin, unit.key);
    }
    const unit = regroups?.unit ?? units.ofTask(reads);
    if (unit === undefined) return report;
    const provenance = regroups?.entry.provenance ?? this.provenanceOf(task, unit, record, report);
    const placement = stage.shuffle && prints.placementOf(stage.shuffle);
    const entry = { ...this.entryOf(unit, record, provenance, placement), total: resultRecords };
    if (stage.shuffle)
      origins.set({ kind: "shuffle", id: stage.shuffle.id }, mapOutput!, entry, unit.key);
    const write = (): void => this.write(unit, places.ofStage(stage), entry, record);
    if (report.owesClose) cached(this.unclosed, task.executorId, () => []).push(write);
    else write();
    return regroups ? this.finder.replay(regroups, task.partition) : report;
  }

  /** An executor has closed its `perExecutor` values, with or without an error. */
  closed(executorId: string, isClean: boolean): void {
    if (isClean) for (const write of this.unclosed.get(executorId) ?? []) write();
    this.unclosed.delete(executorId);
  }

  private provenanceOf(
    task: Task,
    unit: Unit,
    record: UnitRecord,
    report: PartialReport,
  ): Provenance {
    const { folder, bus } = this.services;
    const redact = (text: string): string => bus.secrets.redactor()(text);
    return {
      report: lastingReport(report, unit, record.accumulators, redact),
      traces: record.traces,
      answers: record.questions.map((it) => [...it, answerTo(folder.salt, task, it)]),
      files: record.files,
      warnings: record.warnings.map(([key, message]) => [redact(key), redact(message)]),
    };
  }

  /** Its `output` is missing if the record has a `writeError`, and then it is not written. */
  private entryOf(
    { key }: Unit,
    record: UnitRecord,
    provenance: Provenance,
    placement?: Entry["placement"],
  ): Entry {
    const { output, order, classIds } = record;
    // An output that is computed again may differ, so its checksum is part of its origin.
    const content = output ? [output.digest, output.blocks] : newFileName();
    const { traces, answers } = provenance;
    const origin = digestOf(this.services.folder.salt, key, traces, answers, placement, content);
    return {
      origin,
      classIds: [...classIds],
      output: output!,
      total: 0,
      placement,
      order,
      provenance,
    };
  }

  private write({ key }: Unit, place: Place, entry: Entry, record: UnitRecord): void {
    const { entries, pruning, tryWrite } = this.services;
    const hasFailures = entry.provenance.report.lists.calls.some(({ failed }) => failed > 0);
    const refusal = record.refusal ?? (hasFailures ? "records failed in mapAsync" : undefined);
    pruning.wrote(place);
    tryWrite(() => {
      if (record.writeError !== undefined) throw new Error(record.writeError);
      entries.write(key, place, refusal === undefined ? entry : { refusal });
    });
  }
}

function placeOfCache({ reads, cachedReads }: TaskReads, id: number, partition: number): number {
  return cachedReads.find((at) => {
    const read = reads[at] as ComputedPartition;
    return read.node.cache!.id === id && read.partition === partition;
  })!;
}
