import type { ListenerBus } from "../events/listener-bus.ts";
import type { StoredSize } from "../plan/debug-string.ts";
import type { PlanNode, Store } from "../plan/plan.ts";
import type { Written } from "./task.ts";

export interface CachedPartition extends Written {
  /** The executor that may hold a copy in memory. Any other can read the file. */
  executorId: string;
}

interface StoreStatus {
  /** A copy, since the store itself must be free to become unreachable. */
  readonly store: Store;
  readonly numPartitions: number;
  readonly partitions: Map<number, CachedPartition>;
}

/** Knows which partitions of caches and checkpoints exist, and where. */
export class CacheTracker {
  private readonly stores = new Map<number, StoreStatus>();
  /** Older plans still name these, and must not fill them again. */
  private readonly released = new Set<number>();

  constructor(private readonly bus: ListenerBus) {}

  store(storeId: number): Store | undefined {
    return this.stores.get(storeId)?.store;
  }

  get(storeId: number, partition: number): CachedPartition | undefined {
    return this.stores.get(storeId)?.partitions.get(partition);
  }

  partitions(storeId: number): [number, CachedPartition][] {
    return [...(this.stores.get(storeId)?.partitions ?? [])];
  }

  isComplete({ store, numPartitions }: PlanNode): boolean {
    return store !== undefined && this.stores.get(store.id)?.partitions.size === numPartitions;
  }

  /** Whether a task that computes a partition of this node should keep it. */
  wants({ store, head }: PlanNode): boolean {
    return store !== undefined && head.kind !== "checkpoint" && !this.released.has(store.id);
  }

  /** The first copy of a partition stays, as tasks may have read it. */
  add(node: PlanNode, partition: number, cached: CachedPartition): void {
    const { store, numPartitions } = node;
    if (store === undefined || !this.wants(node) || this.get(store.id, partition)) return;
    if (!this.stores.has(store.id)) {
      this.stores.set(store.id, { store: { ...store }, numPartitions, partitions: new Map() });
    }
    this.stores.get(store.id)!.partitions.set(partition, cached);
    this.announce(store, partition, cached.bytes);
  }

  lose(storeId: number, partition: number, taskId: number): void {
    if (this.get(storeId, partition)?.taskId !== taskId) return;
    const { store, partitions } = this.stores.get(storeId)!;
    partitions.delete(partition);
    this.announce(store, partition, 0);
  }

  /** A whole checkpoint stays: it agrees with itself, and its lineage may have been cut. */
  loseAll(storeId: number): void {
    const status = this.stores.get(storeId);
    if (status?.store.isCheckpoint && status.partitions.size === status.numPartitions) return;
    for (const [partition, { taskId }] of this.partitions(storeId)) {
      this.lose(storeId, partition, taskId);
    }
  }

  release(storeId: number): void {
    this.released.add(storeId);
    this.stores.delete(storeId);
  }

  size(storeId: number): StoredSize {
    const partitions = this.partitions(storeId);
    const bytes = partitions.reduce((sum, [, cached]) => sum + cached.bytes, 0);
    const inMemory = this.store(storeId)?.level.useMemory;
    return {
      partitions: partitions.length,
      memoryBytes: inMemory ? bytes : 0,
      diskBytes: inMemory ? 0 : bytes,
    };
  }

  private announce({ rddId, level }: Store, partitionId: number, bytes: number): void {
    if (!level.useMemory && !level.useDisk) return;
    const [memSize, diskSize] = level.useMemory ? [bytes, 0] : [0, bytes];
    this.bus.post("onBlockUpdated", { rddId, partitionId, memSize, diskSize });
  }
}
