import type { StorageLevelInfo } from "../events/events.ts";

/**
 * How `persist` keeps an RDD. Every level keeps records encoded, in a scratch file that all
 * executors can read; a level that uses memory also keeps a copy there while it fits.
 */
export class StorageLevel implements StorageLevelInfo {
  /** Not kept: every action computes it again. */
  static readonly NONE = new StorageLevel(false, false, false);
  /** In a scratch file, with no copy in memory. */
  static readonly DISK_ONLY = new StorageLevel(true, false, false);
  /** As `DISK_ONLY`; a cluster keeps two copies. */
  static readonly DISK_ONLY_2 = new StorageLevel(true, false, false, 2);
  /** As `DISK_ONLY`; a cluster keeps three copies. */
  static readonly DISK_ONLY_3 = new StorageLevel(true, false, false, 3);
  /** In memory while it fits, and read from its file after that. `cache()` uses this. */
  static readonly MEMORY_ONLY = new StorageLevel(false, true, true);
  /** As `MEMORY_ONLY`; a cluster keeps two copies. */
  static readonly MEMORY_ONLY_2 = new StorageLevel(false, true, true, 2);
  /** As `MEMORY_ONLY`, since vonk always keeps records encoded. */
  static readonly MEMORY_ONLY_SER = new StorageLevel(false, true, false);
  /** As `MEMORY_ONLY_2`, since vonk always keeps records encoded. */
  static readonly MEMORY_ONLY_SER_2 = new StorageLevel(false, true, false, 2);
  /** As `MEMORY_ONLY`, which has a file too. */
  static readonly MEMORY_AND_DISK = new StorageLevel(true, true, true);
  /** As `MEMORY_AND_DISK`; a cluster keeps two copies. */
  static readonly MEMORY_AND_DISK_2 = new StorageLevel(true, true, true, 2);
  /** As `MEMORY_AND_DISK`, since vonk always keeps records encoded. */
  static readonly MEMORY_AND_DISK_SER = new StorageLevel(true, true, false);
  /** As `MEMORY_AND_DISK_2`, since vonk always keeps records encoded. */
  static readonly MEMORY_AND_DISK_SER_2 = new StorageLevel(true, true, false, 2);
  /** As `MEMORY_AND_DISK`, whose records are outside the JavaScript heap too. */
  static readonly OFF_HEAP = new StorageLevel(true, true, false, 1, true);

  private constructor(
    /** Whether the level names the disk. */
    readonly useDisk: boolean,
    /** Whether a copy stays in memory while it fits. */
    readonly useMemory: boolean,
    /** As Spark has it. vonk keeps records encoded either way. */
    readonly deserialized: boolean,
    /** How many copies a cluster keeps. A local run keeps one. */
    readonly replication = 1,
    /** True for `OFF_HEAP` alone. */
    readonly useOffHeap = false,
  ) {}

  /** As Spark prints it, such as `Memory Deserialized 1x Replicated`. */
  get description(): string {
    const memory = this.useOffHeap ? "Memory (off heap) " : "Memory ";
    const places = (this.useDisk ? "Disk " : "") + (this.useMemory ? memory : "");
    return `${places}${this.deserialized ? "Deserialized" : "Serialized"} ${this.replication}x Replicated`;
  }

  /** Its `description`. */
  toString(): string {
    return this.description;
  }
}
