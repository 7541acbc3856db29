/**
 * Owns all that changes about an RDD after it is made: its name, storage level and checkpoint, and
 * the shuffles and caches that hold its records.
 *
 * The first action to plan a shuffle or cache *pins* its draft, and later actions reuse that draft.
 * So a partition that is lost is computed again with the captured values that its siblings had.
 */
import type { RddInfo } from "../events/events.ts";
import type { Draft } from "./draft.ts";
import { type Dependency, type Lineage, type ShuffleDependency, withSteps } from "./lineage.ts";
import type { CachePlan, MaterializationId, StoredSize } from "./plan.ts";
import { StorageLevel } from "./storage-level.ts";

/** The backend's side of shuffles and caches. */
export interface MaterializationHost {
  storedSize(cacheId: number): StoredSize;
  hasOutput(materialization: MaterializationId): boolean;
  release(materialization: MaterializationId): void;
  unpersisted(rddId: number): void;
}

/** What the jobs of one action share. */
export class ActionScope {
  /** Temporary caches, which keep the action from repeating calls to the outside world. */
  readonly caches = new Map<Lineage, CachePlan>();
  /** The RDDs that the action will run more than one job on. */
  readonly reread = new Set<Lineage>();
  /** True for an action such as `take`, for which no job should compute a whole RDD. */
  stopsEarly = false;
  /** Set by the planner if the action stops early and two tasks could compute one partition. */
  needsOneTaskAtATime = false;
}

export class Materializations {
  readonly names = new WeakMap<Lineage, string | undefined>();
  private readonly levels = new WeakMap<Lineage, StorageLevel>();
  private readonly pins = new WeakMap<Lineage | ShuffleDependency, Draft>();
  /** Checkpoints that are not written yet, each with its folder. A local checkpoint has none. */
  private readonly requested = new WeakMap<Lineage, string | undefined>();
  private readonly beingWritten = new Set<Lineage>();
  private readonly unreachable = new FinalizationRegistry<MaterializationId>((materialization) =>
    this.host.release(materialization),
  );
  /** The newest cache of each persisted RDD. Listeners know a cache only by its RDD's id. */
  private readonly cacheIds = new Map<number, number>();
  private readonly unreachableCaches = new FinalizationRegistry<Pick<CachePlan, "id" | "rddId">>(
    ({ id, rddId }) => {
      this.host.release({ kind: "cache", id });
      if (this.cacheIds.get(rddId) === id) this.announceRelease(rddId);
    },
  );
  private nextCacheId = 0;

  constructor(private readonly host: MaterializationHost) {}

  /** Such as `words MapPartitionsRDD[2] at flatMap at job.ts:12`. */
  describe(lineage: Lineage): string {
    const name = this.names.get(lineage);
    return name === undefined ? `${lineage}` : `${name} ${lineage}`;
  }

  infoOf(lineage: Lineage): RddInfo {
    const { id, className, numPartitions, parents, call } = lineage;
    return {
      id,
      className,
      name: this.names.get(lineage) ?? className,
      numPartitions,
      parentIds: parents.map((parent) => parent.id),
      callSite: call.site,
      scope: { id: call.id, name: call.name },
      storageLevel: { ...this.storageLevelOf(lineage) },
    };
  }

  storageLevelOf(lineage: Lineage): StorageLevel {
    return this.levels.get(lineage) ?? StorageLevel.NONE;
  }

  persist(lineage: Lineage, level: StorageLevel): void {
    if (level !== StorageLevel.NONE) this.levels.set(lineage, level);
  }

  /** A checkpoint stays, since the lineage behind it may be gone. */
  unpersist(lineage: Lineage): void {
    if (!this.levels.delete(lineage)) return;
    const cache = this.pinned(lineage)?.cache;
    if (cache && !cache.isCheckpoint) {
      this.pins.delete(lineage);
      this.host.release({ kind: "cache", id: cache.id });
    }
    this.announceRelease(lineage.id);
  }

  private announceRelease(rddId: number): void {
    this.cacheIds.delete(rddId);
    this.host.unpersisted(rddId);
  }

  /** Whether its partitions are stored once they are computed. */
  isStored(lineage: Lineage): boolean {
    return this.levels.has(lineage) || this.requested.has(lineage) || !!lineage.readsCheckpoint;
  }

  isComplete(cache: CachePlan, numPartitions: number): boolean {
    return this.host.storedSize(cache.id).partitions >= numPartitions;
  }

  persistedSize(lineage: Lineage): StoredSize | undefined {
    const cache = this.levels.has(lineage) ? this.pinned(lineage)?.cache : undefined;
    return cache && this.host.storedSize(cache.id);
  }

  /** The cache for a new draft of a stored RDD. */
  createCache(lineage: Lineage, level = this.storageLevelOf(lineage)): CachePlan {
    if (lineage.readsCheckpoint) return lineage.readsCheckpoint;
    const cache: CachePlan = {
      id: this.nextCacheId++,
      rddId: lineage.id,
      level: { ...level },
      isCheckpoint: this.requested.has(lineage),
      directory: this.requested.get(lineage),
    };
    this.cacheIds.set(cache.rddId, cache.id);
    this.unreachableCaches.register(cache, { id: cache.id, rddId: cache.rddId });
    return cache;
  }

  temporaryCache(lineage: Lineage, { caches }: ActionScope): CachePlan {
    const cache = caches.get(lineage) ?? this.createCache(lineage, StorageLevel.DISK_ONLY);
    caches.set(lineage, cache);
    return cache;
  }

  releaseTemporaryCaches({ caches }: ActionScope): void {
    for (const { id, rddId } of caches.values()) {
      this.host.release({ kind: "cache", id });
      this.announceRelease(rddId);
    }
  }

  /** Releases `materialization` once `owner` has been garbage collected. */
  releaseWith(owner: object, materialization: MaterializationId): void {
    this.unreachable.register(owner, materialization);
  }

  pinned(owner: Lineage | ShuffleDependency): Draft | undefined {
    return this.pins.get(owner);
  }

  /** Leaves out the shuffles that are pinned, whose parents need no planning. */
  unpinned(dependencies: readonly Dependency[]): Dependency[] {
    return dependencies.filter((it) => it.kind === "narrow" || !this.pins.has(it));
  }

  /** Pins the draft to its `owner`, if it has one. */
  pin(draft: Draft): Draft {
    if (draft.owner) this.pins.set(draft.owner, draft);
    if (draft.kind === "shuffle") this.releaseWith(draft, { kind: "shuffle", id: draft.id });
    return draft;
  }

  /** After a failed action, unpins what has no output, so that a corrected variable takes effect. */
  rollBack(drafts: readonly Draft[]): void {
    for (const draft of drafts) {
      const { owner, cache, id } = draft;
      if (owner === undefined || this.pinned(owner) !== draft) continue;
      const output: MaterializationId = { kind: cache ? "cache" : "shuffle", id: cache?.id ?? id };
      if (!this.host.hasOutput(output)) this.pins.delete(owner);
    }
  }

  /** Without a directory, the checkpoint is local. */
  requestCheckpoint(lineage: Lineage, directory: string | undefined): void {
    if (this.checkpointOf(lineage) || this.requested.has(lineage)) return;
    if (directory === undefined && !this.levels.has(lineage)) {
      this.persist(lineage, StorageLevel.MEMORY_AND_DISK);
    }
    this.requested.set(lineage, directory);
  }

  /** Its checkpoint, once that has been written. */
  checkpointOf({ dependencies }: Lineage): CachePlan | undefined {
    return dependencies[0]?.parent.readsCheckpoint;
  }

  /**
   * Completes the requested checkpoints among an action's drafts, and cuts the lineage behind them.
   * `write` stores every partition of the RDD that it is given, and returns a node that reads them.
   */
  async completeCheckpoints(
    drafts: readonly Draft[],
    write: (stored: Lineage) => Promise<{ reader: Lineage; draft: Draft }>,
  ): Promise<void> {
    for (const { kind, owner } of drafts) {
      const lineage = owner as Lineage;
      if (kind !== "node" || !this.requested.has(lineage) || this.beingWritten.has(lineage))
        continue;
      this.beingWritten.add(lineage);
      try {
        const { reader, draft } = await write(this.checkpointTarget(lineage));
        lineage.truncate(reader);
        this.requested.delete(lineage);
        this.pins.set(lineage, draft);
      } finally {
        this.beingWritten.delete(lineage);
      }
    }
  }

  /** An RDD that was cached before its checkpoint was requested is copied from that cache. */
  private checkpointTarget(lineage: Lineage): Lineage {
    if (this.pinned(lineage)?.cache?.isCheckpoint) return lineage;
    const copy = withSteps(lineage, lineage.call.site, []);
    this.requested.set(copy, this.requested.get(lineage));
    return copy;
  }
}
