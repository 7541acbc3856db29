import type { StorageLevelInfo } from "../events/events.ts";

/**
 * How `persist` keeps an RDD. Every level keeps records encoded, in a scratch file that all
 * executors can read; a level that uses memory also keeps a copy there while it fits.
 */
export class StorageLevel implements StorageLevelInfo {
  static readonly NONE = new StorageLevel(false, false, false);
  static readonly DISK_ONLY = new StorageLevel(true, false, false);
  static readonly DISK_ONLY_2 = new StorageLevel(true, false, false, 2);
  static readonly DISK_ONLY_3 = new StorageLevel(true, false, false, 3);
  static readonly MEMORY_ONLY = new StorageLevel(false, true, true);
  static readonly MEMORY_ONLY_2 = new StorageLevel(false, true, true, 2);
  static readonly MEMORY_ONLY_SER = new StorageLevel(false, true, false);
  static readonly MEMORY_ONLY_SER_2 = new StorageLevel(false, true, false, 2);
  static readonly MEMORY_AND_DISK = new StorageLevel(true, true, true);
  static readonly MEMORY_AND_DISK_2 = new StorageLevel(true, true, true, 2);
  static readonly MEMORY_AND_DISK_SER = new StorageLevel(true, true, false);
  static readonly MEMORY_AND_DISK_SER_2 = new StorageLevel(true, true, false, 2);
  static readonly OFF_HEAP = new StorageLevel(true, true, false, 1, true);

  private constructor(
    readonly useDisk: boolean,
    readonly useMemory: boolean,
    readonly deserialized: boolean,
    readonly replication = 1,
    readonly useOffHeap = false,
  ) {}

  /** As Spark prints it, such as `Memory Deserialized 1x Replicated`. */
  get description(): string {
    const memory = this.useOffHeap ? "Memory (off heap) " : "Memory ";
    const places = (this.useDisk ? "Disk " : "") + (this.useMemory ? memory : "");
    return `${places}${this.deserialized ? "Deserialized" : "Serialized"} ${this.replication}x Replicated`;
  }

  toString(): string {
    return this.description;
  }
}
