// Reads a file as it was when it was listed, though another program may be writing to it.
import { crc32 } from "node:zlib";
import { SparkException } from "../../common/errors.ts";
import { sleepSync } from "../../common/sleep.ts";
import type { ByteSource } from "../bytes/bytes.ts";
import type { FileStatus, FileSystem, ListedFile, RawFile } from "./file-system.ts";

/** How much of each end of a file its fingerprint covers. */
const SAMPLE_BYTES = 4096;
/** An append sets a file's time a moment before its size. */
const APPEND_MS = 50;

/**
 * Gives the newest files of each file system a fingerprint, since they may still be growing. Any
 * change to a file without one is an error.
 */
export function withFingerprints(
  files: readonly ListedFile[],
  systemOf: (path: string) => FileSystem,
): ListedFile[] {
  const filled = files.filter((file) => file.size > 0 && file.name === undefined);
  const counts = new Map<FileSystem, number>();
  const newest = new Set<ListedFile>();
  for (const file of filled.sort((a, b) => b.modified - a.modified)) {
    const system = systemOf(file.path);
    // An object cannot grow, and its ETag tells whether it was replaced.
    if (system.isRemote) continue;
    counts.set(system, (counts.get(system) ?? 0) + 1);
    if (counts.get(system)! <= system.maxFingerprints) newest.add(file);
  }
  return files.map((file) => {
    if (!newest.has(file)) return file;
    const raw = systemOf(file.path).open(file.path, file.path);
    try {
      const { size, modified } = raw.stat();
      return { ...file, size, modified, fingerprint: fingerprintOf(raw, size) };
    } finally {
      raw.close();
    }
  });
}

function fingerprintOf(raw: RawFile, size: number): number {
  const sample = Buffer.allocUnsafe(Math.min(size, 2 * SAMPLE_BYTES));
  const head = sample.subarray(0, SAMPLE_BYTES);
  const tail = sample.subarray(SAMPLE_BYTES);
  const count = raw.read(head, 0) + raw.read(tail, size - tail.length);
  return count < sample.length ? -1 : crc32(sample);
}

/**
 * Has the size that was listed, so that a growing log looks the same to every attempt. It checks
 * the file after each read, and fails rather than join the bytes of two versions.
 */
export class ListedSource implements ByteSource {
  readonly size: number;
  readonly version: string;
  readonly readAhead: ByteSource["readAhead"];
  /** The latest status under which the listed bytes were found to be still there. */
  private checked: FileStatus;
  /** The end of the last read, where a record that the next read completes may start. */
  private lastRead = { position: 0, length: 0, checksum: 0 };
  /** All of a tiny file, which then costs one read and one check however often it is looked at. */
  private readonly content: Buffer | undefined;

  constructor(
    private readonly file: ListedFile,
    readonly name: string,
    private readonly raw: RawFile,
  ) {
    this.size = file.size;
    this.version = `${file.path}:${file.size}:${file.etag ?? file.modified}`;
    this.readAhead = raw.readAhead?.bind(raw);
    this.checked = file;
    try {
      if (file.size > 0 && file.size <= 2 * SAMPLE_BYTES) {
        this.content = Buffer.allocUnsafe(file.size);
        if (raw.read(this.content, 0) < file.size) throw changedError(this.name);
      }
      // A replacement can have the same size and time, as after `cp -p` or within one clock tick.
      if (file.fingerprint !== undefined && !this.hasFingerprint()) throw changedError(this.name);
      this.check();
    } catch (error) {
      raw.close();
      throw error;
    }
  }

  get hasGrown(): boolean {
    return this.checked.size > this.size;
  }

  read(target: Uint8Array, position: number): number {
    const wanted = Math.max(0, Math.min(target.length, this.size - position));
    if (wanted > 0 && this.content) return this.content.copy(target, 0, position);
    if (wanted > 0 && this.readChecked(target.subarray(0, wanted), position) < wanted) {
      throw changedError(this.name);
    }
    return wanted;
  }

  readAppended(target: Uint8Array, position: number): number {
    return this.hasGrown ? this.readChecked(target, position) : 0;
  }

  close(): void {
    this.raw.close();
  }

  private readChecked(target: Uint8Array, position: number): number {
    const count = this.raw.read(target, position);
    this.check();
    const length = Math.min(count, SAMPLE_BYTES);
    const checksum = crc32(target.subarray(count - length, count));
    this.lastRead = { position: position + count - length, length, checksum };
    return count;
  }

  private check(): void {
    const { checked, raw } = this;
    let now = raw.stat();
    if (now.size === checked.size && now.modified === checked.modified) return;
    if (now.size === checked.size) {
      sleepSync(APPEND_MS);
      now = raw.stat();
    }
    // A file that was written to without growing may differ in bytes that the fingerprint omits.
    const isPlausible = now.size > checked.size || this.size <= 2 * SAMPLE_BYTES;
    if (!(isPlausible && this.hasFingerprint() && this.hasLastRead()))
      throw changedError(this.name);
    this.checked = now;
  }

  private hasFingerprint(): boolean {
    const { size, content, raw, file } = this;
    return size === 0 || (content ? crc32(content) : fingerprintOf(raw, size)) === file.fingerprint;
  }

  private hasLastRead(): boolean {
    const { position, length, checksum } = this.lastRead;
    const bytes = Buffer.allocUnsafe(length);
    return this.raw.read(bytes, position) === length && crc32(bytes) === checksum;
  }
}

export function changedError(name: string): SparkException {
  return new SparkException(
    `${name} was replaced, cut short or written to after the input was listed. ` +
      "Make a new RDD to read what it holds now.",
  );
}
