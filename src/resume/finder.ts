/** Finds the tasks and cached partitions that an earlier run has done. */
import type { TaskReport } from "../executor/task.ts";
import { type ComputedPartition, type PlannedRead, planReads } from "../plan/reads.ts";
import type { Reuse, ReusedTask } from "../scheduler/reuse.ts";
import type { Stage } from "../scheduler/stage.ts";
import { DRIVER } from "../scheduler/task.ts";
import type { Loss, Written } from "../storage/locations.ts";
import type { Entry } from "./entries.ts";
import { currentReport } from "./lasting-report.ts";
import { linkIntact } from "./origins.ts";
import { Reasons } from "./reasons.ts";
import type { Services } from "./services.ts";
import { areIntact, blocksOf, hasChecksum } from "./stored.ts";
import { isKept, type TaskReads, type Unit } from "./units.ts";
import { DAMAGED, Validity } from "./validity.ts";

export interface Found {
  readonly unit: Unit;
  readonly entry: Entry;
}

/** Why a unit has to be computed. Undefined if there is no entry to tell. */
type Miss = string | undefined;

const REGROUPED = "its kept records only move into the shuffle's new partitions";

export class Finder implements Reuse {
  /** By output, the entries that a stage's tasks only have to regroup. */
  private readonly regroupable = new WeakMap<Stage, Map<number, Found>>();
  /** The keys of the entries whose files turned out to be damaged. */
  private readonly damaged = new Set<string>();
  /** Reused outputs count down, so that their files never meet those of a task. */
  private nextTaskId = -1;

  constructor(private readonly services: Services) {}

  find(stage: Stage, outputs: readonly number[]): ReturnType<Reuse["find"]> {
    if (!isKept(stage)) return { reused: [], losses: [] };
    const { host, units, origins } = this.services;
    const readsOf = (output: number): PlannedRead[] =>
      planReads(
        stage.plan,
        stage.node,
        stage.partitionOf(output),
        (...at) => !!host.caches.get(...at),
      );
    const validity = new Validity(stage, this.services);
    const reasons = new Reasons(stage, this.services);
    const reused: ReusedTask[] = [];
    const neededShuffles = new Set<number>();
    this.regroupable.set(stage, new Map());
    for (const output of outputs) {
      const task = units.readsOf(stage, output, readsOf(output));
      const inputs = reasons.noteInputs(task);
      const misses = task.cachedReads.map((at) => this.restoreCache(task, at, validity));
      const found = this.restoreTask(task, validity);
      if (typeof found === "object") {
        reused.push(found);
        continue;
      }
      const hasCache = task.cachedReads.some((at) => task.origins.has(at));
      reasons.add(inputs, misses.find(Boolean) ?? found, hasCache);
      for (const read of readsOf(output)) if (read.kind === "shuffle") neededShuffles.add(read.id);
    }
    // Now is the time to find damage: once results have gone out, no input may come out differently.
    const losses = [...neededShuffles].flatMap((id) => origins.link(id) ?? []);
    for (const loss of losses) this.forget(loss);
    if (losses.length > 0) return { reused: [], losses };
    reasons.announce(reused.length);
    return { reused, losses };
  }

  /** It gives each entry once, so that a task that fails to regroup is computed in full. */
  takeRegroupable(stage: Stage, output: number): Found | undefined {
    const found = this.regroupable.get(stage)?.get(output);
    this.regroupable.get(stage)?.delete(output);
    return found;
  }

  forget(loss: Loss): void {
    for (const key of this.services.origins.forget(loss)) this.damaged.add(key);
  }

  /** Repeats an entry's warnings, and gives its report for the task of this partition. */
  replay({ unit, entry }: Found, partition: number): TaskReport {
    const { host, classes } = this.services;
    for (const [key, message] of entry.provenance.warnings) host.warnOnce(message, key);
    return currentReport(entry.provenance.report, unit, partition, classes);
  }

  private lookUp(
    unit: Unit | undefined,
    { partition }: TaskReads,
    validity: Validity,
  ): Found | Miss {
    if (unit === undefined) return undefined;
    const { entries } = this.services;
    const entry = entries.read(unit.key);
    if (entry === "damaged" || this.damaged.delete(unit.key)) return DAMAGED;
    if (entry === undefined || "refusal" in entry) return entry?.refusal;
    entries.markUsed(unit.key);
    return validity.objection(entry.provenance, partition) ?? { unit, entry };
  }

  private restoreCache(task: TaskReads, at: number, validity: Validity): Miss {
    const { host, units, origins } = this.services;
    const found = this.lookUp(units.ofCache(task, at), task, validity);
    if (typeof found !== "object") return found;
    const { entry, unit } = found;
    const { node, partition } = task.reads[at] as ComputedPartition;
    const { id, directory, isCheckpoint } = node.cache!;
    const written = this.writtenOf(entry);
    const path = host.pathOf({ kind: "cache", id }, partition, written.taskId, directory);
    // Once the lineage is cut, a checkpoint cannot be computed again.
    if ((isCheckpoint && !areIntact(entry.output)) || !linkIntact(entry.output, path))
      return DAMAGED;
    origins.set({ kind: "cache", id }, written, entry, unit.key);
    host.caches.add(node, partition, { ...written, executorId: DRIVER });
    task.origins.set(at, entry);
    host.report(task.stage, this.replay(found, task.partition));
    return undefined;
  }

  private restoreTask(task: TaskReads, validity: Validity): ReusedTask | Miss {
    const { host, units, origins, prints } = this.services;
    const { stage, output } = task;
    const found = this.lookUp(units.ofTask(task), task, validity);
    if (typeof found !== "object") return found;
    const { entry, unit } = found;
    const count = (): void => host.report(stage, this.replay(found, task.partition));
    const written = this.writtenOf(entry);
    if (stage.shuffle === undefined) {
      if (!areIntact(entry.output)) return DAMAGED;
      const blocks = blocksOf(entry.output).get(0) ?? [];
      const results = { taskId: written.taskId, blocks, total: entry.total };
      return { output, count, deliver: () => host.deliver(stage, output, results) };
    }
    if (entry.placement!.digest === prints.placementOf(stage.shuffle).digest) {
      origins.set(
        { kind: "shuffle", id: stage.shuffle.id },
        written,
        entry,
        unit.key,
        entry.output,
      );
      return { output, count, mapOutput: written };
    }
    if (entry.order === undefined) return "the shuffle has other partitions";
    if (!hasChecksum(entry.order) || !areIntact(entry.output)) return DAMAGED;
    this.regroupable.get(stage)!.set(output, found);
    return REGROUPED;
  }

  private writtenOf({ output: { blocks, bytes, digest } }: Entry): Written {
    return { blocks, bytes, digest, taskId: this.nextTaskId-- };
  }
}
