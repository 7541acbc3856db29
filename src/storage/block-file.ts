import { closeSync, existsSync, mkdirSync, openSync, unlinkSync, writeSync } from "node:fs";
import { dirname, sep } from "node:path";
import { SparkException } from "../common/errors.ts";
import type { RecordClasses } from "../records/classes.ts";
import { type Block, classIdsIn, storedChecksum } from "../records/codec/format.ts";
import { scramble } from "../records/hash.ts";
import { classNameOf } from "../records/value-types/lookup.ts";
import {
  type BlockIndex,
  type Cipher,
  encodeFooter,
  FILE_HEADER,
  readBlock,
} from "./file-format.ts";

/** Smaller writes are buffered, so that the blocks of thousands of partitions share one. */
const BUFFER_BYTES = 32 * 1024;

/** Appends blocks to a scratch file. No file is made until there is something to write. */
export class ScratchFile {
  size = 0;
  private descriptor: number | undefined;
  private buffer: Buffer | undefined;
  private bufferedBytes = 0;

  constructor(
    readonly path: string,
    private readonly cipher?: Cipher,
  ) {}

  append(bytes: Uint8Array): void {
    if (this.bufferedBytes + bytes.length > BUFFER_BYTES) this.flush();
    if (bytes.length > BUFFER_BYTES) {
      this.write(bytes, this.size);
    } else {
      (this.buffer ??= Buffer.allocUnsafe(BUFFER_BYTES)).set(bytes, this.bufferedBytes);
      this.bufferedBytes += bytes.length;
    }
    this.size += bytes.length;
  }

  /** Reads a block back, while the file is still open. */
  read(offset: number, length: number): Block | undefined {
    this.flush();
    return readBlock(this.descriptor!, offset, length, this.cipher);
  }

  finish(): void {
    this.flush();
    try {
      this.close();
    } catch (error) {
      throw scratchFailure(dirname(this.path), error);
    }
  }

  /** Never throws, since a file that is left is removed with the scratch folder. */
  remove(): void {
    try {
      const exists = this.size > 0 || this.descriptor !== undefined;
      this.close();
      if (exists) unlinkSync(this.path);
    } catch {
      return;
    }
  }

  private close(): void {
    const descriptor = this.descriptor;
    this.descriptor = undefined;
    if (descriptor !== undefined) closeSync(descriptor);
  }

  private flush(): void {
    const length = this.bufferedBytes;
    if (length > 0) this.write(this.buffer!.subarray(0, length), this.size - length);
    this.bufferedBytes = 0;
  }

  private write(plain: Uint8Array, offset: number): void {
    const bytes = this.cipher?.(plain, offset) ?? plain;
    try {
      this.descriptor ??= create(this.path);
      for (let done = 0; done < bytes.length;) done += writeSync(this.descriptor, bytes, done);
    } catch (error) {
      throw scratchFailure(dirname(this.path), error);
    }
  }
}

/** Writes a file in the format of file-format.ts. A partition without blocks gets no file. */
export class BlockFileWriter {
  private readonly file: ScratchFile;
  private readonly blocks: number[] = [];
  private readonly classNames: Record<string, string> = {};
  private bytes = 0;
  private digest = 0;

  constructor(
    readonly path: string,
    private readonly classes: RecordClasses,
  ) {
    this.file = new ScratchFile(path);
  }

  append(partition: number, block: Block): void {
    if (this.bytes === 0) this.file.append(FILE_HEADER);
    this.file.append(block);
    this.blocks.push(partition, block.length);
    this.bytes += block.length;
    this.digest = scramble((this.digest + partition) ^ storedChecksum(block));
    for (const id of classIdsIn(block)) this.classNames[id] ??= lastingNameOf(this.classes, id);
  }

  finish(): BlockIndex {
    const index = { blocks: Uint32Array.from(this.blocks), bytes: this.bytes, digest: this.digest };
    if (this.bytes > 0) this.file.append(encodeFooter({ ...index, classNames: this.classNames }));
    this.file.finish();
    return index;
  }

  remove(): void {
    this.file.remove();
  }
}

/** A class's name and members. Unlike the id of a class of the job, these are the same in every run. */
function lastingNameOf(classes: RecordClasses, id: string): string {
  const { prototype } = classes.classWithId(id);
  const members = Object.getOwnPropertyNames(prototype);
  return `${classNameOf(Object.create(prototype))}(${members.sort().join()})`;
}

function create(path: string): number {
  // The folder is made on first use, and again if it has been cleared while the application ran.
  if (!existsSync(dirname(path))) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return openSync(path, "w+", 0o600);
}

function scratchFailure(folder: string, cause: unknown): SparkException {
  const { code, message } = cause as NodeJS.ErrnoException;
  const reason = code === "ENOSPC" || code === "EDQUOT" ? "the disk is full" : message;
  const setting = folder.includes(`${sep}vonk-resume-`) ? "--resume" : "spark.local.dir";
  return new SparkException(
    `Cannot write scratch files in ${folder}: ${reason}. ` +
      `Set ${setting} to a folder that can be written and has room.`,
    { cause },
  );
}
