import { SparkException } from "../../common/errors.ts";
import type { ByteSink, ByteSource } from "../bytes/bytes.ts";
import { ListedSource } from "./listed-source.ts";
import type { CommitOptions, CommitProtocol } from "../commit/commit-protocol.ts";
import { schemeOf } from "./paths.ts";
import type { Closable, FileSystem, ListedFile } from "./file-system.ts";
import { LocalFileSystem } from "./local.ts";
import type { Spooler } from "./spool.ts";

export interface FileSystemsOptions {
  readonly local?: FileSystem;
  /** Serves every scheme that has no store of its own. */
  readonly cluster?: FileSystem;
  /** The scheme of a user's path that names none. */
  readonly defaultScheme?: string;
  /** Only the driver has one. */
  readonly spooler?: Spooler;
}

/** The file systems of a driver or an executor, chosen by a path's scheme. */
export class FileSystems {
  private readonly byScheme: ReadonlyMap<string, FileSystem>;

  constructor(readonly options: FileSystemsOptions = {}) {
    this.byScheme = new Map([["file", options.local ?? new LocalFileSystem()]]);
  }

  /** Qualifies a user's path. Pipes and devices are local, whatever the default file system is. */
  qualify(path: string): string {
    const isDevice = /^\/(dev|proc\/self)\//.test(path);
    return this.of(path, isDevice ? "file" : this.options.defaultScheme).qualify(path);
  }

  /** The file system of a qualified path. */
  of(path: string, defaultScheme = "file"): FileSystem {
    const scheme = schemeOf(path) ?? defaultScheme;
    const system = this.byScheme.get(scheme) ?? this.options.cluster;
    if (system !== undefined) return system;
    // With one slash, as in "run:/log", it is also a valid relative path.
    if (!path.startsWith("://", scheme.length)) return this.byScheme.get("file")!;
    throw new SparkException(
      `Cannot use ${path}: a local master has only this machine's files, not ${scheme}:// ones. ` +
        "Copy or pipe the data, or run on a Spark cluster that can reach it.",
    );
  }

  openSource(file: ListedFile): Closable<ByteSource> {
    const name = file.name === "-" ? "standard input" : (file.name ?? file.path);
    return new ListedSource(file, name, this.of(file.path).open(file.path, name));
  }

  /** Opens a file for one look at it. */
  withSource<T>(file: ListedFile, read: (source: ByteSource) => T): T {
    const source = this.openSource(file);
    try {
      return read(source);
    } finally {
      source.close();
    }
  }

  /** `doing` completes "Cannot …" if a write fails. */
  openSink(path: string, doing: string): Closable<ByteSink> {
    return this.of(path).create(path, doing);
  }

  /** Starts one save to a user's path. */
  commitProtocol(path: string, options: CommitOptions): CommitProtocol {
    const target = this.qualify(path);
    return this.of(target).commitProtocol(target, options);
  }
}
