import type { Read } from "../../executor/task.ts";
import type { MaterializationId } from "../../plan/plan.ts";
import type { PlannedRead } from "../../plan/reads.ts";
import type { RecordClasses } from "../../records/classes.ts";
import type { Block } from "../../records/codec/format.ts";
import type { DagScheduler } from "../../scheduler/dag-scheduler.ts";
import { BlockFileWriter } from "../../storage/block-file.ts";
import { readFooter } from "../../storage/file-format.ts";
import { BY_DRIVER, pathOf, prefixOf, type RunFolders } from "../../storage/layout.ts";
import { bytesIn, extentsOfFile } from "../../storage/locations.ts";
import type { Extents, Location, Loss, Written } from "../../storage/locations.ts";
import { removeLater } from "../scratch.ts";

interface Published {
  /** Published blocks have no lineage, so the driver keeps them to write a lost file again. */
  readonly blocks: readonly Block[];
  written: Written;
}

/** The driver's view of the scratch folder: where tasks find what they read, and what is lost. */
export class ScratchFiles {
  private readonly published = new Map<string, Published[]>();
  /** Resolves once the files that have been released are gone. */
  removed = Promise.resolve();

  constructor(
    private readonly folders: RunFolders,
    private readonly trackers: Pick<DagScheduler, "mapOutputs" | "caches">,
    private readonly classes: RecordClasses,
  ) {}

  publish(materialization: MaterializationId, slices: readonly (readonly Block[])[]): void {
    const prefix = this.prefixOf(materialization);
    const files = slices.map((blocks, at) => ({ blocks, written: this.write(prefix, at, blocks) }));
    this.published.set(prefix, files);
  }

  isPublished(materialization: MaterializationId): boolean {
    return this.published.has(this.prefixOf(materialization));
  }

  publishedBlocks(id: MaterializationId, partition: number): readonly Block[] | undefined {
    return this.published.get(this.prefixOf(id))?.[partition].blocks;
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
    else if (kind === "cache") extents = extentsOfFile(partition, caches.get(id, partition)!);
    else extents = extentsOfFile(partition, this.published.get(prefix)![partition].written);
    const bytes = bytesIn(extents);
    const keepsInMemory = kind === "cache" && caches.cache(id)!.level.useMemory;
    const location = { kind, id, prefix, extents, bytes, keepsInMemory };
    return { kind: kind === "shuffle" ? "pairs" : "records", location, bytes };
  }

  /**
   * Adds the materialization's other lost files, so that one more stage attempt recomputes them all.
   * Files that the driver published are written again here.
   */
  assess(loss: Loss): Loss {
    const prefix = this.prefixOf(loss);
    const isLost = ([partition, { taskId, bytes, digest }]: [number, Written]): boolean =>
      bytes > 0 && readFooter(pathOf(prefix, partition, taskId))?.digest !== digest;
    const others = this.filesOf(loss).filter(isLost);
    const files = [
      ...loss.files,
      ...others.map(([partition, { taskId }]) => ({ partition, taskId })),
    ];
    const published = this.published.get(prefix);
    for (const partition of new Set(published && files.map((file) => file.partition))) {
      const slice = published![partition];
      slice.written = this.write(prefix, partition, slice.blocks);
    }
    return { ...loss, files };
  }

  describe(loss: Loss): string {
    const [{ partition, taskId }] = loss.files;
    return `${pathOf(this.prefixOf(loss), partition, taskId)} is missing or damaged`;
  }

  /** The files of killed tasks are not tracked, and are removed with the scratch folder. */
  release(materialization: MaterializationId): void {
    const prefix = this.prefixOf(materialization);
    const files = this.filesOf(materialization).filter(([, { bytes }]) => bytes > 0);
    this.published.delete(prefix);
    this.removed = this.removed.then(async () => {
      for (const [partition, { taskId }] of files)
        await removeLater(pathOf(prefix, partition, taskId));
    });
  }

  private filesOf({ kind, id }: MaterializationId): [number, Written][] {
    if (kind === "shuffle") return this.trackers.mapOutputs.outputs(id);
    if (kind === "cache") return this.trackers.caches.partitions(id);
    const slices = this.published.get(this.prefixOf({ kind, id })) ?? [];
    return slices.map(({ written }, at) => [at, written]);
  }

  private prefixOf({ kind, id }: MaterializationId): string {
    const cache = kind === "cache" ? this.trackers.caches.cache(id) : undefined;
    return prefixOf(this.folders, { kind, id }, cache?.directory);
  }

  private write(prefix: string, partition: number, blocks: readonly Block[]): Written {
    const path = pathOf(prefix, partition, BY_DRIVER);
    const file = new BlockFileWriter(path, this.classes);
    for (const block of blocks) file.append(0, block);
    return { ...file.finish(), taskId: BY_DRIVER };
  }
}
