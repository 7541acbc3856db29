import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
  writeSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { ByteSink } from "../bytes/bytes.ts";
import type { CommitOptions, CommitProtocol, CommitTraces } from "../commit/commit-protocol.ts";
import { isPartitionFolder } from "../partitions/folder-names.ts";
import { LocalCommitProtocol, restoreLocal, type Sharing } from "../commit/local.ts";
import { codeOf, realAncestors, removeTree, unlessLocked } from "./file-tree.ts";
import { localPath } from "./paths.ts";
import { attempt, explained } from "./errors.ts";
import type {
  Closable,
  Entry,
  FileStatus,
  FileSystem,
  PathStatus,
  RawFile,
} from "./file-system.ts";

/** This machine's files. */
export class LocalFileSystem implements FileSystem {
  readonly maxFingerprints = 1000;
  readonly qualify = localPath;

  constructor(private readonly sharing?: Sharing) {}

  stat(path: string): PathStatus | undefined {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats && { kind: kindOf(path, stats), size: stats.size, modified: stats.mtimeMs };
    } catch (error) {
      if (["ENOTDIR", "ENAMETOOLONG"].includes(codeOf(error))) return undefined;
      throw explained(error, `read ${path}`);
    }
  }

  list(folder: string): Entry[] {
    let ancestors: string[] | undefined;
    return attempt(`list ${folder}`, () =>
      readdirSync(folder, { withFileTypes: true }).map((entry) => {
        const { name } = entry;
        const link = entry.isSymbolicLink() ? join(folder, name) : undefined;
        const isFolder = (link && existsSync(link) ? statSync(link) : entry).isDirectory();
        if (!isFolder) return { name, isFolder };
        ancestors ??= realAncestors(folder);
        const real = link ? realpathSync.native(link) : join(ancestors[0], name);
        return { name, isFolder, isCycle: ancestors.includes(real) };
      }),
    );
  }

  realPath(path: string): string {
    return attempt(`list ${path}`, () => realpathSync.native(path));
  }

  open(path: string, name: string): RawFile {
    return new LocalFile(path, "r", `read ${name}`);
  }

  create(path: string, doing: string): Closable<ByteSink> {
    return new LocalFile(path, "w", doing);
  }

  /** It leaves a file that another program has locked. */
  remove(path: string): void {
    attempt(`remove ${path}`, () => unlessLocked(() => removeTree(path)));
  }

  makeTemporaryFolder(path: string): () => void {
    attempt(`make the folder ${path}`, () => mkdirSync(path, { recursive: true }));
    return () => this.remove(path);
  }

  commitProtocol(target: string, { mode }: CommitOptions): CommitProtocol {
    return new LocalCommitProtocol(target, mode, this.sharing);
  }

  restore(path: string, traces?: CommitTraces): void {
    restoreLocal(path, traces);
  }
}

function kindOf(path: string, stats: Stats): PathStatus["kind"] {
  if (!stats.isFile()) return stats.isDirectory() ? "folder" : "pipe";
  const { size, blocks } = stats;
  // A file in a partition folder is opened only if a job needs it, and /proc has no such folders.
  if ((size > 0 && blocks > 0) || isPartitionFolder(basename(dirname(path)))) return "file";
  // The files of /proc report no size, and those of /sys one page, whatever they hold.
  let file: LocalFile | undefined;
  try {
    file = new LocalFile(path, "r", `read ${path}`);
    const endsThere = file.read(Buffer.alloc(2), Math.max(0, size - 1)) === Math.min(size, 1);
    return endsThere || file.stat().size !== size ? "file" : "virtual";
  } catch {
    // Its size cannot be trusted. Whoever reads the file gets the error.
    return "virtual";
  } finally {
    file?.close();
  }
}

export class LocalFile implements RawFile, ByteSink {
  private descriptor: number;

  /** `doing` completes "Cannot …" if an operation fails. */
  constructor(
    path: string,
    flags: "r" | "w",
    private readonly doing: string,
  ) {
    this.descriptor = attempt(doing, () => openSync(path, flags));
  }

  read(target: Uint8Array, position: number): number {
    let filled = 0;
    for (let count = 1; count > 0 && filled < target.length; filled += count) {
      const length = Math.min(target.length - filled, 2 ** 30);
      count = attempt(this.doing, () =>
        readSync(this.descriptor, target, filled, length, position + filled),
      );
    }
    return filled;
  }

  stat(): FileStatus {
    const { size, mtimeMs } = attempt(this.doing, () => fstatSync(this.descriptor));
    return { size, modified: mtimeMs };
  }

  write(bytes: Uint8Array): void {
    for (let written = 0; written < bytes.length;) {
      written += attempt(this.doing, () => writeSync(this.descriptor, bytes, written));
    }
  }

  /** A network file system may report a full disk only now. */
  close(): void {
    const { descriptor } = this;
    this.descriptor = -1;
    if (descriptor >= 0) attempt(this.doing, () => closeSync(descriptor));
  }
}
