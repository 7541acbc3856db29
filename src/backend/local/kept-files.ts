import { statSync } from "node:fs";
import type { Read } from "../../executor/task.ts";
import type { Kept } from "../../plan/plan.ts";
import type { PlannedRead } from "../../plan/reads.ts";
import type { Block } from "../../records/codec/format.ts";
import type { DagScheduler } from "../../scheduler/dag-scheduler.ts";
import type { Extents } from "../../scheduler/map-output-tracker.ts";
import type { Loss, Written } from "../../scheduler/task.ts";
import { BlockFileWriter } from "../../shuffle/block-file.ts";
import { BY_DRIVER, pathOf, prefixOf } from "./layout.ts";
import { bytesIn, extentsOfFile } from "./locations.ts";
import type { Location } from "./protocol.ts";
import { removeLater } from "./scratch.ts";

interface Published {
  /** They have no lineage, so the driver keeps them to write a lost file again. */
  readonly blocks: readonly Block[];
  written: Written;
}

/** The driver's view of the scratch folder: where tasks find what they read, and what is lost. */
export class KeptFiles {
  private readonly published = new Map<string, Published[]>();
  /** Resolves once the files that have been released are gone. */
  removed = Promise.resolve();

  constructor(
    private readonly scratch: string,
    private readonly trackers: Pick<DagScheduler, "mapOutputs" | "caches">,
  ) {}

  publish(kept: Kept, slices: readonly (readonly Block[])[]): void {
    const files = slices.map((blocks, at) => ({ blocks, written: this.write(kept, at, blocks) }));
    this.published.set(this.prefixOf(kept), files);
  }

  isPublished(kept: Kept): boolean {
    return this.published.has(this.prefixOf(kept));
  }

  locate(read: PlannedRead): Read<Location> {
    const { mapOutputs, caches } = this.trackers;
    const { kind, partition } = read;
    if (kind === "compute") {
      const { node, inputs } = read;
      const split = node.splits?.[partition];
      return { kind, nodeId: node.id, partition, inputs, split, stores: caches.wants(node) };
    }
    const { id } = read;
    const prefix = this.prefixOf(read);
    let extents: Extents;
    if (kind === "shuffle") extents = mapOutputs.extents(id, partition);
    else if (kind === "store") extents = extentsOfFile(partition, caches.get(id, partition)!);
    else extents = extentsOfFile(partition, this.published.get(prefix)![partition].written);
    const bytes = bytesIn(extents);
    const keepsInMemory = kind === "store" && caches.store(id)!.level.useMemory;
    const location = { kind, id, prefix, extents, bytes, keepsInMemory };
    return { kind: kind === "shuffle" ? "pairs" : "records", location, bytes };
  }

  /**
   * One lost file is seldom alone. This finds the others, so that one more attempt mends all, and
   * writes again those that the driver published.
   */
  assess(loss: Loss): Loss {
    const prefix = this.prefixOf(loss);
    const isCut = ([partition, { taskId, bytes }]: [number, Written]): boolean =>
      sizeOf(pathOf(prefix, partition, taskId)) !== bytes;
    const others = this.filesOf(loss).filter(isCut);
    const files = [
      ...loss.files,
      ...others.map(([partition, { taskId }]) => ({ partition, taskId })),
    ];
    const published = this.published.get(prefix);
    for (const partition of new Set(published && files.map((file) => file.partition))) {
      const slice = published![partition];
      slice.written = this.write(loss, partition, slice.blocks);
    }
    return { ...loss, files };
  }

  describe(loss: Loss): string {
    const [{ partition, taskId }] = loss.files;
    return `${pathOf(this.prefixOf(loss), partition, taskId)} is missing or damaged`;
  }

  /** What a killed task left is not known here, and goes with the scratch folder. */
  release(kept: Kept): void {
    const prefix = this.prefixOf(kept);
    const files = this.filesOf(kept).filter(([, { bytes }]) => bytes > 0);
    this.published.delete(prefix);
    this.removed = this.removed.then(async () => {
      for (const [partition, { taskId }] of files)
        await removeLater(pathOf(prefix, partition, taskId));
    });
  }

  private filesOf(kept: Kept): [number, Written][] {
    if (kept.kind === "shuffle") return this.trackers.mapOutputs.outputs(kept.id);
    if (kept.kind === "store") return this.trackers.caches.partitions(kept.id);
    return this.published.get(this.prefixOf(kept))?.map(({ written }, at) => [at, written]) ?? [];
  }

  private prefixOf(kept: Kept): string {
    const store = kept.kind === "store" ? this.trackers.caches.store(kept.id) : undefined;
    return prefixOf(this.scratch, kept, store?.directory);
  }

  private write(kept: Kept, partition: number, blocks: readonly Block[]): Written {
    const file = new BlockFileWriter(pathOf(this.prefixOf(kept), partition, BY_DRIVER));
    for (const block of blocks) file.append(0, block);
    return { ...file.finish(), taskId: BY_DRIVER };
  }
}

/** An empty partition has no file. */
function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0;
  }
}
