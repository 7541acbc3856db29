import type { Evictable, MemoryBudget } from "../../executor/memory.ts";
import type { Block } from "../../records/codec/format.ts";

/** Files are near enough in speed that copies need not take all the budget that is free. */
const SHARE_OF_BUDGET = 0.5;

interface Entry {
  readonly storeId: number;
  readonly blocks: readonly Block[];
  readonly bytes: number;
}

/** Copies of cached partitions, known by their file. They give way to whatever a task needs. */
export class MemoryCache implements Evictable {
  /** The least recently used first. */
  private readonly entries = new Map<string, Entry>();
  private bytes = 0;

  constructor(private readonly budget: MemoryBudget) {
    budget.addEvictable(this);
  }

  get(path: string): readonly Block[] | undefined {
    const entry = this.entries.get(path);
    if (entry === undefined) return undefined;
    this.entries.delete(path);
    this.entries.set(path, entry);
    return entry.blocks;
  }

  /** Nothing is evicted for it: in a loop over too many partitions, none would ever be found. */
  hasRoomFor(bytes: number): boolean {
    return this.bytes + bytes <= Math.min(this.budget.free, this.budget.limit * SHARE_OF_BUDGET);
  }

  put(path: string, entry: Entry): void {
    if (this.entries.has(path) || !this.hasRoomFor(entry.bytes)) return;
    this.entries.set(path, entry);
    this.bytes += entry.bytes;
  }

  shrinkTo(bytes: number): void {
    for (const path of this.entries.keys()) {
      if (this.bytes <= bytes) return;
      this.remove(path);
    }
  }

  release(storeId: number): void {
    for (const [path, entry] of this.entries) if (entry.storeId === storeId) this.remove(path);
  }

  private remove(path: string): void {
    this.bytes -= this.entries.get(path)!.bytes;
    this.entries.delete(path);
  }
}
