/** Writes an entry for each unit of work that this run's tasks finish. */
import { join } from "node:path";
import { cached } from "../closure/analysis/values.ts";
import type { TaskReport } from "../executor/task.ts";
import type { ComputedPartition } from "../plan/reads.ts";
import type { Task } from "../scheduler/task.ts";
import type { BlockIndex } from "../storage/file-format.ts";
import type { StoredPartition, Written } from "../storage/locations.ts";
import { digestOf } from "./digest.ts";
import type { Entry, Place, Provenance } from "./entries.ts";
import type { Finder, Found } from "./finder.ts";
import { lastingReport } from "./lasting-report.ts";
import type { TaskOrders, TaskRecord, UnitRecord } from "./recording.ts";
import type { Services } from "./services.ts";
import { type KeptBlocks, linkOrCopy, newFileName, stampOf } from "./stored.ts";
import { isKept, type Origin, type TaskReads, type Unit } from "./units.ts";
import { answerTo } from "./validity.ts";

/** What a successful task has left. */
export interface Finished {
  readonly record: TaskRecord;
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

  /** Keeps a successful task's work, and returns the report that counts for it. */
  keep(task: Task, finished: Finished): TaskReport {
    const { host, units, origins, places, prints } = this.services;
    const { stage, partition } = task;
    const { record, report, mapOutput, resultRecords: total } = finished;
    const { reads, regroups } = this.launched.get(task)!;
    for (const at of reads.cachedReads) this.keepCache(task, reads, at, finished);
    const unit = regroups?.unit ?? units.ofTask(reads);
    if (unit === undefined) return report;

    const provenance =
      regroups?.entry.provenance ?? this.provenanceOf(task, unit, record.own, finished);
    const placement = stage.shuffle && prints.placementOf(stage.shuffle);
    const origin = this.originOf(
      unit,
      provenance,
      record.own,
      mapOutput ?? record.results,
      placement,
    );
    let output: KeptBlocks | undefined = record.results && { ...record.results, stamp: undefined };
    if (stage.shuffle) {
      const id = { kind: "shuffle", id: stage.shuffle.id } as const;
      output = this.keepFile(mapOutput!, host.pathOf(id, partition, task.id));
      origins.set(id, mapOutput!, origin, unit.key);
    }
    const entry = output && {
      ...origin,
      provenance,
      output,
      total,
      placement,
      order: record.order,
    };
    const write = (): void => this.write(unit, places.ofStage(stage), entry, record.own);
    if (report.owesClose) cached(this.unclosed, task.executorId, () => []).push(write);
    else write();
    return regroups ? this.finder.replay(regroups, partition) : report;
  }

  /** An executor has closed its `perExecutor` values, with or without an error. */
  closed(executorId: string, isClean: boolean): void {
    if (isClean) for (const write of this.unclosed.get(executorId) ?? []) write();
    this.unclosed.delete(executorId);
  }

  private keepCache(task: Task, reads: TaskReads, at: number, finished: Finished): void {
    const { host, units, origins, places } = this.services;
    const { node, partition } = reads.reads[at] as ComputedPartition;
    const { id, directory } = node.cache!;
    const record = finished.record.cached.get(`${id} ${partition}`);
    const written = finished.stored.find((it) => it.cacheId === id && it.partition === partition);
    const unit = written && units.ofCache(reads, at);
    if (unit === undefined || record === undefined || written === undefined) return;
    const provenance = this.provenanceOf(task, unit, record, finished);
    const origin = this.originOf(unit, provenance, record, written);
    const path = host.pathOf({ kind: "cache", id }, partition, task.id, directory);
    const output = this.keepFile(written, path);
    reads.origins.set(at, origin);
    origins.set({ kind: "cache", id }, written, origin, unit.key);
    const entry = output && { ...origin, provenance, output, total: 0 };
    this.write(unit, places.ofNode(task.stage.plan, node), entry, record);
  }

  /** Gives a file of this run a name that outlasts the run. */
  private keepFile({ blocks, bytes, digest }: Written, source: string): KeptBlocks | undefined {
    const path = join(this.services.folder.data, newFileName());
    if (bytes > 0 && !this.services.tryWrite(() => linkOrCopy(source, path))) return undefined;
    return { blocks, bytes, digest, path, stamp: bytes > 0 ? stampOf(path) : undefined };
  }

  private provenanceOf(task: Task, unit: Unit, record: UnitRecord, finished: Finished): Provenance {
    const { folder, bus } = this.services;
    const redact = (text: string): string => bus.secrets.redactor()(text);
    const report = lastingReport(finished.report, unit, record.accumulators, redact);
    const sidePaths = new Set(report.lists.sideFiles.map(({ path }) => path));
    const isOfTask = record === finished.record.own;
    return {
      report,
      traces: record.traces,
      answers: record.questions.map((it) => [...it, answerTo(folder.salt, task, it)]),
      files: finished.record.files.filter(({ path }) => isOfTask || sidePaths.has(path)),
      warnings: record.warnings.map(([key, message]) => [redact(key), redact(message)]),
    };
  }

  /** An output that is computed again may differ, so the checksum of its blocks is part of this. */
  private originOf(
    { key }: Unit,
    { traces, answers }: Provenance,
    { classIds }: UnitRecord,
    index: BlockIndex | undefined,
    placement?: Entry["placement"],
  ): Origin {
    const { salt } = this.services.folder;
    const origin = digestOf(salt, key, traces, answers, placement, index?.digest, index?.blocks);
    return { origin, classIds: [...classIds] };
  }

  private write({ key }: Unit, place: Place, entry: Entry | undefined, record: UnitRecord): void {
    const { entries, pruning, tryWrite } = this.services;
    const hasFailures = entry?.provenance.report.lists.calls.some(({ failed }) => failed > 0);
    const refusal = record.refusal ?? (hasFailures ? "records failed in mapAsync" : undefined);
    const value =
      refusal || !entry ? { refusal: refusal ?? "its output could not be kept" } : entry;
    pruning.wrote(place);
    tryWrite(() => entries.write(key, place, value));
  }
}
