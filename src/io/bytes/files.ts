import { closeSync, fstatSync, openSync, readSync, writeSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { SparkException } from "../../records/errors.ts";
import type { ByteSink, ByteSource } from "./bytes.ts";

/** A file as it was when the input was listed. */
export interface ListedFile {
  readonly path: string;
  /** What the user called it, if `path` is only a copy, as of standard input. */
  readonly name?: string;
  readonly size: number;
  readonly inode: number;
  readonly modified: number;
}

/** Turns a failed system call into "Cannot <doing>: <reason>". Other errors stay as they are. */
export function explained(error: unknown, doing: string): unknown {
  const { errno, code } = (error ?? {}) as NodeJS.ErrnoException;
  if (error instanceof SparkException || typeof code !== "string" || !/^E[A-Z]+$/.test(code)) {
    return error;
  }
  const reason = getSystemErrorMap().get(errno ?? 0)?.[1] ?? (error as Error).message;
  return new SparkException(`Cannot ${doing}: ${reason} (${code}).`);
}

export function attempt<T>(doing: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw explained(error, doing);
  }
}

class OpenFile {
  constructor(protected descriptor: number) {}

  close(): void {
    const { descriptor } = this;
    this.descriptor = -1;
    if (descriptor >= 0) closeSync(descriptor);
  }
}

/** Reads a file up to its listed size, so that a growing log looks the same to every attempt. */
export class FileSource extends OpenFile implements ByteSource {
  readonly name: string;
  readonly size: number;
  readonly version: string;
  readonly hasChanged: boolean;

  constructor(file: ListedFile) {
    const name = file.name === "-" ? "standard input" : (file.name ?? file.path);
    super(attempt(`read ${name}`, () => openSync(file.path, "r")));
    this.name = name;
    this.size = file.size;
    this.version = `${file.path}:${file.size}:${file.modified}`;
    try {
      const now = fstatSync(this.descriptor);
      this.hasChanged = now.mtimeMs !== file.modified || now.size !== file.size;
      const wasReplaced = now.ino !== file.inode && this.hasChanged;
      if (wasReplaced || now.size < file.size) throw this.changed();
    } catch (error) {
      this.close();
      throw explained(error, `read ${name}`);
    }
  }

  read(target: Uint8Array, position: number): number {
    const wanted = Math.max(0, Math.min(target.length, this.size - position));
    for (let filled = 0; filled < wanted;) {
      const length = Math.min(wanted - filled, 2 ** 30);
      const count = attempt(`read ${this.name}`, () =>
        readSync(this.descriptor, target, filled, length, position + filled),
      );
      if (count === 0) throw this.changed();
      filled += count;
    }
    return wanted;
  }

  private changed(): SparkException {
    return new SparkException(
      `${this.name} was replaced or cut short after the input was listed. ` +
        "Make a new RDD to read what it holds now.",
    );
  }
}

export class FileSink extends OpenFile implements ByteSink {
  /** `doing` completes "Cannot …" if a write fails. */
  constructor(
    path: string,
    private readonly doing: string,
  ) {
    super(attempt(doing, () => openSync(path, "w")));
  }

  write(bytes: Uint8Array): void {
    for (let written = 0; written < bytes.length;) {
      written += attempt(this.doing, () => writeSync(this.descriptor, bytes, written));
    }
  }

  /** A network file system may report a full disk only now. */
  override close(): void {
    attempt(this.doing, () => super.close());
  }
}

export type Closable<T> = T & { close(): void };

/** Opens files: this machine's, or also those of a cluster's file systems. */
export interface FileAccess {
  /** `hasChanged` says that the file has been written to since it was listed. */
  openSource(file: ListedFile): Closable<ByteSource> & { readonly hasChanged?: boolean };
  /** `doing` completes "Cannot …" if a write fails. */
  openSink(path: string, doing: string): Closable<ByteSink>;
}

export const LOCAL_FILES: FileAccess = {
  openSource: (file) => new FileSource(file),
  openSink: (path, doing) => new FileSink(path, doing),
};
