import type { RddInfo, SparkEvents, StageInfo } from "./events.ts";
import type { CachedRddStatus } from "./status.ts";

/** How many released RDDs are remembered. */
const MOST_RELEASED = 1000;

type Block = SparkEvents["onBlockUpdated"];

/** What is in the cache now, and what each released RDD held at its end. */
export class CachedRdds {
  private readonly blocks = new Map<number, Map<number, Block>>();
  private readonly released = new Map<number, CachedRddStatus>();
  /** Spark's own logs have no events for blocks, so there a finished stage is the only sign. */
  private readonly filledByStage = new Set<number>();

  /** Every RDD that has had blocks. */
  all(): CachedRddStatus[] {
    return [...this.released.values(), ...[...this.blocks.keys()].map((id) => this.statusOf(id))];
  }

  statusOf(rddId: number): CachedRddStatus {
    const blocks = [...(this.blocks.get(rddId)?.values() ?? [])];
    return {
      rddId,
      cachedPartitions: blocks.length,
      memSize: blocks.reduce((sum, block) => sum + block.memSize, 0),
      diskSize: blocks.reduce((sum, block) => sum + block.diskSize, 0),
      isReleased: false,
    };
  }

  /** A stage that reuses an earlier plan still gives the storage levels of that time. */
  persistedIn({ rddInfos }: StageInfo): RddInfo[] {
    return rddInfos.filter(
      ({ id, storageLevel }) =>
        (storageLevel.useMemory || storageLevel.useDisk) && !this.released.has(id),
    );
  }

  isComplete({ id, numPartitions }: RddInfo): boolean {
    const blocks = this.blocks.get(id);
    return blocks ? blocks.size >= numPartitions : this.filledByStage.has(id);
  }

  stageSucceeded(stage: StageInfo): void {
    for (const { id, numPartitions } of this.persistedIn(stage)) {
      if (!this.blocks.has(id) && stage.numTasks >= numPartitions) this.filledByStage.add(id);
    }
  }

  update(block: Block): void {
    const { rddId, partitionId } = block;
    // No bytes mean that a block is dropped or, if it was not there, that its partition is empty.
    const isEmpty = block.memSize + block.diskSize === 0;
    if (isEmpty && (this.blocks.get(rddId)?.delete(partitionId) || this.released.has(rddId)))
      return;
    this.released.delete(rddId);
    this.blocks.set(rddId, (this.blocks.get(rddId) ?? new Map()).set(partitionId, block));
  }

  release(rddId: number): void {
    this.filledByStage.delete(rddId);
    if (!this.blocks.has(rddId)) return;
    this.released.set(rddId, { ...this.statusOf(rddId), isReleased: true });
    this.blocks.delete(rddId);
    if (this.released.size > MOST_RELEASED) this.released.delete([...this.released.keys()][0]);
  }
}
