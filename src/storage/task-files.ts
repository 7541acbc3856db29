import { closeSync, fstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isStackOverflow, SparkException } from "../common/errors.ts";
import type { CachePlan, MaterializationId, ShufflePlan } from "../plan/plan.ts";
import type { RecordClasses } from "../records/classes.ts";
import { type Block, isIntact } from "../records/codec/format.ts";
import { type Cursor, cursorOver, END } from "../records/cursor.ts";
import { BlockFileWriter } from "./block-file.ts";
import type { BlockOutput, BlockSource, Spill } from "./blocks.ts";
import { type BlockIndex, FILE_HEADER, readBlock, readBlockFile } from "./file-format.ts";
import { BY_DRIVER, pathOf, prefixOf, type RunFolders, spillFolder } from "./layout.ts";
import { EXTENT_FIELDS, extentsOfFile } from "./locations.ts";
import type { Location, Loss, StoredPartition, Written } from "./locations.ts";
import type { MemoryCache } from "./memory-cache.ts";
import { SpillFile } from "./spill-file.ts";

/** With thousands of partitions, opening a file for each tiny block would be most of the work. */
const MANY_BLOCKS = 32;
const TINY_BLOCK_BYTES = 1024;
const SMALL_FILE_BYTES = 2 << 20;

/** Reads and writes one task's scratch files, and notes for the driver which were written or lost. */
export class TaskFiles {
  mapOutput: Written | undefined;
  readonly stored: StoredPartition[] = [];
  loss: Loss | undefined;
  /** The file of the shuffle or cache that was finished last. */
  lastWritten: (BlockIndex & { readonly path: string }) | undefined;
  private readonly writers: BlockFileWriter[] = [];
  /** Blocks are read whole, so one open file serves every cursor. */
  private current: { readonly path: string; readonly descriptor: number } | undefined;
  private spills = 0;

  constructor(
    private readonly task: { readonly taskId: number; readonly partitionId: number },
    private readonly setup: RunFolders & { readonly executorId: string },
    private readonly memoryCache: MemoryCache,
    private readonly classes: RecordClasses,
  ) {}

  read(location: Location): BlockSource {
    const { kind, id, prefix, extents, bytes, keepsInMemory } = location;
    if (!keepsInMemory || bytes === 0) return { bytes, open: () => this.readFiles(location) };
    const path = pathOf(prefix, extents[0], extents[1]);
    const open = (): Cursor<Block> => {
      const copy = this.memoryCache.get(path);
      if (copy) return cursorOver(copy);
      const cursor = this.readFiles(location);
      if (!this.memoryCache.hasRoomFor(bytes)) return cursor;
      const blocks: Block[] = [];
      return {
        next: () => {
          const block = cursor.next();
          if (block === END) this.memoryCache.put(path, { owner: { kind, id }, blocks, bytes });
          else blocks.push(block);
          return block;
        },
      };
    };
    return { bytes, open };
  }

  readBroadcast(id: number): Block | undefined {
    const materialization = { kind: "broadcast", id } as const;
    const path = pathOf(prefixOf(this.setup, materialization), 0, BY_DRIVER);
    const blocks = readBlockFile(path);
    if (blocks) return blocks[0];
    // Only the driver knows whether the broadcast was lost or destroyed.
    this.loss ??= { ...materialization, files: [{ partition: 0, taskId: BY_DRIVER }] };
    return undefined;
  }

  createShuffleOutput({ id }: ShufflePlan): BlockOutput<void> {
    const { partitionId, taskId } = this.task;
    const file = this.create(prefixOf(this.setup, { kind: "shuffle", id }), partitionId);
    return {
      append: (partition, block) => file.append(partition, block),
      finish: () => void (this.mapOutput = { ...this.finish(file), taskId }),
    };
  }

  createCacheOutput(
    { id, level, directory }: CachePlan,
    partition: number,
  ): BlockOutput<BlockSource> {
    const materialization = { kind: "cache", id } as const;
    const prefix = prefixOf(this.setup, materialization, directory);
    const file = this.create(prefix, partition);
    const keepsInMemory = level.useMemory;
    return {
      append: (_, block) => file.append(0, block),
      finish: () => {
        const written = { ...this.finish(file), taskId: this.task.taskId };
        this.stored.push({ ...written, cacheId: id, partition });
        const extents = extentsOfFile(partition, written);
        const { bytes } = written;
        return this.read({ ...materialization, prefix, extents, bytes, keepsInMemory });
      },
    };
  }

  createSpill(onWritten: (bytes: number) => void): Spill {
    const folder = spillFolder(this.setup.scratch, this.setup.executorId);
    return new SpillFile(join(folder, `${this.task.taskId}-${this.spills++}`), onWritten);
  }

  close(hasSucceeded: boolean): void {
    this.closeCurrent();
    if (!hasSucceeded) for (const writer of this.writers) writer.remove();
  }

  private create(prefix: string, partition: number): BlockFileWriter {
    const writer = new BlockFileWriter(pathOf(prefix, partition, this.task.taskId), this.classes);
    this.writers.push(writer);
    return writer;
  }

  private finish(file: BlockFileWriter): BlockIndex {
    const index = file.finish();
    this.lastWritten = { ...index, path: file.path };
    return index;
  }

  private readFiles({ kind, id, prefix, extents, bytes }: Location): Cursor<Block> {
    const count = extents.length / EXTENT_FIELDS;
    const hasManyTinyBlocks =
      kind === "shuffle" && count >= MANY_BLOCKS && bytes / count < TINY_BLOCK_BYTES;
    const owner = hasManyTinyBlocks ? { kind, id } : undefined;
    let at = 0;
    return {
      next: () => {
        if (at === extents.length) return END;
        const partition = extents[at];
        const taskId = extents[at + 1];
        const path = pathOf(prefix, partition, taskId);
        const offset = FILE_HEADER.length + extents[at + 2];
        const block = this.readExtent(path, offset, extents[at + 3], owner);
        if (block === undefined) {
          this.loss ??= { kind, id, files: [{ partition, taskId }] };
          throw new SparkException(`The scratch file ${path} is missing or damaged`);
        }
        at += EXTENT_FIELDS;
        return block;
      },
    };
  }

  /** Given an `owner`, a small file is cached whole for the reduce tasks that follow. */
  private readExtent(
    path: string,
    offset: number,
    length: number,
    owner: MaterializationId | undefined,
  ): Block | undefined {
    try {
      const whole = owner && (this.memoryCache.get(path)?.[0] ?? this.cacheWholeFile(path, owner));
      if (whole === undefined) return readBlock(this.descriptorOf(path), offset, length);
      const block = whole.subarray(offset, offset + length);
      return isIntact(block) ? block : undefined;
    } catch (error) {
      if (isStackOverflow(error)) throw error;
      return undefined;
    }
  }

  private cacheWholeFile(path: string, owner: MaterializationId): Uint8Array | undefined {
    const { size } = fstatSync(this.descriptorOf(path));
    if (size > SMALL_FILE_BYTES || !this.memoryCache.hasRoomFor(size)) return undefined;
    const whole = readFileSync(path);
    this.memoryCache.put(path, { owner, blocks: [whole], bytes: size });
    return whole;
  }

  private descriptorOf(path: string): number {
    if (this.current?.path !== path) {
      this.closeCurrent();
      this.current = { path, descriptor: openSync(path, "r") };
    }
    return this.current.descriptor;
  }

  private closeCurrent(): void {
    const { current } = this;
    this.current = undefined;
    if (current) closeSync(current.descriptor);
  }
}
