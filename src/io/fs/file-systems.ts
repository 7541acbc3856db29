import { SparkException } from "../../common/errors.ts";
import type { ByteSource } from "../bytes/bytes.ts";
import { ListedSource } from "./listed-source.ts";
import type { CommitOptions, CommitProtocol } from "../commit/commit-protocol.ts";
import { schemeOf } from "./paths.ts";
import type {
  Closable,
  ExpectedRange,
  FilePart,
  FileSink,
  FileSystem,
  ListedFile,
} from "./file-system.ts";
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

  /** Runs the listing of a user's paths. It may run again, if a save was committed meanwhile. */
  whileListing<T>(input: string | readonly string[], list: () => T): T {
    return list();
  }

  /** A local copy of a "virtual" file. */
  copyOf(path: string): ListedFile {
    return this.options.spooler!.copy(path);
  }

  /** Starts to fetch what will be read, in this order. Returns a function that stops it. */
  readAhead(ranges: readonly ExpectedRange[], part: FilePart): () => void {
    const bySystem = new Map<FileSystem, ExpectedRange[]>();
    for (const range of ranges) {
      const system = this.of(range.file.path);
      if (!system.readAhead) continue;
      if (!bySystem.has(system)) bySystem.set(system, []);
      bySystem.get(system)!.push(range);
    }
    const stops = [...bySystem].map(([system, own]) => system.readAhead!(own, part));
    return () => stops.forEach((stop) => stop());
  }

  openSource(file: ListedFile): Closable<ByteSource> {
    const name = file.name === "-" ? "standard input" : (file.name ?? file.path);
    return new ListedSource(file, name, this.of(file.path).open(file.path, name, file));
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
  openSink(path: string, doing: string, name?: string): FileSink {
    return this.of(path).create(path, doing, name);
  }

  /** Starts one save to a user's path. */
  commitProtocol(path: string, options: CommitOptions): CommitProtocol {
    const target = this.qualify(path);
    return this.of(target).commitProtocol(target, options);
  }
}
