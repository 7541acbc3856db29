/** The origin of each stored output of this run, and the files of those that an earlier run made. */
import { cached } from "../closure/analysis/values.ts";
import { orElse } from "../io/fs/errors.ts";
import type { MaterializationId } from "../plan/plan.ts";
import type { MaterializedPartition } from "../plan/reads.ts";
import { type Block, classIdsIn } from "../records/codec/format.ts";
import type { CacheTracker } from "../scheduler/cache-tracker.ts";
import type { MapOutputTracker } from "../scheduler/map-output-tracker.ts";
import type { Loss, Written } from "../storage/locations.ts";
import { digestOf } from "./digest.ts";
import type { Entries } from "./entries.ts";
import { areIntact, type KeptBlocks, linkOrCopy, newFileName, stampOf } from "./stored.ts";
import type { Origin } from "./units.ts";

/** The backend's view of this run's files. */
export interface RunFiles {
  readonly mapOutputs: MapOutputTracker;
  readonly caches: CacheTracker;
  /** Where tasks look for a partition of a shuffle or cache. */
  pathOf(id: MaterializationId, partition: number, taskId: number, directory?: string): string;
  /** Undefined once it has been released. */
  publishedBlocks(id: MaterializationId, partition: number): readonly Block[] | undefined;
}

interface Known extends Origin {
  /** That of its entry. */
  readonly key: string;
  /** The kept file of a map output, until a task needs it. */
  unlinked?: KeptBlocks;
}

export class Origins {
  /** By the index of an output's blocks, which the trackers' copies of a `Written` share. */
  private readonly known = new WeakMap<Uint32Array, Known>();
  private readonly ofShuffles = new Map<number, Origin>();
  private readonly ofSlices = new WeakMap<readonly Block[], Origin>();
  /** The shuffles that have reused outputs, whose files no task has needed yet. */
  private readonly unlinked = new Set<number>();

  constructor(
    private readonly files: RunFiles,
    private readonly entries: Entries,
    private readonly salt: string,
  ) {}

  set(
    { kind, id }: MaterializationId,
    written: Written,
    { origin, classIds }: Origin,
    key: string,
    unlinked?: KeptBlocks,
  ): void {
    this.known.set(written.blocks, { origin, classIds, key, unlinked });
    if (kind === "shuffle") this.ofShuffles.delete(id);
    if (unlinked) this.unlinked.add(id);
  }

  of(read: MaterializedPartition): Origin {
    const { files, salt } = this;
    if (read.kind === "cache") return this.ofOutput(files.caches.get(read.id, read.partition)!);
    if (read.kind === "published") {
      const blocks = files.publishedBlocks(read, read.partition)!;
      if (!this.ofSlices.has(blocks))
        this.ofSlices.set(blocks, {
          origin: digestOf(salt, blocks),
          classIds: blocks.flatMap(classIdsIn),
        });
      return this.ofSlices.get(blocks)!;
    }
    return cached(this.ofShuffles, read.id, () => {
      const all = files.mapOutputs.outputs(read.id).map(([, written]) => this.ofOutput(written));
      const classIds = [...new Set(all.flatMap((it) => it.classIds))];
      return {
        origin: digestOf(
          salt,
          all.map(({ origin }) => origin),
        ),
        classIds,
      };
    });
  }

  /** Puts a shuffle's reused files where tasks look for them. Returns those that are damaged. */
  link(id: number): Loss | undefined {
    if (!this.unlinked.delete(id)) return undefined;
    const shuffle = { kind: "shuffle", id } as const;
    const lost = this.files.mapOutputs.outputs(id).flatMap(([partition, { blocks, taskId }]) => {
      const known = this.known.get(blocks);
      const kept = known?.unlinked;
      if (known) known.unlinked = undefined;
      const isLost = kept && !linkIntact(kept, this.files.pathOf(shuffle, partition, taskId));
      return isLost ? { partition, taskId } : [];
    });
    return lost.length > 0 ? { ...shuffle, files: lost } : undefined;
  }

  /** Removes the entries of outputs that turned out to be damaged, and returns their keys. */
  forget({ kind, id, files }: Loss): string[] {
    const { mapOutputs, caches } = this.files;
    if (kind !== "shuffle" && kind !== "cache") return [];
    const outputs = new Map<number, Written>(
      kind === "shuffle" ? mapOutputs.outputs(id) : caches.partitions(id),
    );
    const keys = files.flatMap(({ partition, taskId }) => {
      const written = outputs.get(partition);
      return (written?.taskId === taskId && this.known.get(written.blocks)?.key) || [];
    });
    for (const key of keys) this.entries.remove(key);
    return keys;
  }

  /** What reads an output of unknown origin is never reused. */
  private ofOutput({ blocks }: Written): Origin {
    return this.known.get(blocks) ?? { origin: newFileName(), classIds: [] };
  }
}

/** A file that is as it was left is not read: each block is checked when a task reads it. */
export function linkIntact(kept: KeptBlocks, path: string): boolean {
  if (kept.bytes === 0) return true;
  if (stampOf(kept.path, "mtimeMs") !== kept.stamp && !areIntact(kept)) return false;
  return orElse(false, () => (linkOrCopy(kept.path, path), true));
}
