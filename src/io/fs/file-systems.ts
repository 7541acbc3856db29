import { createRequire } from "node:module";
import { SparkException } from "../../common/errors.ts";
import type { ByteSource } from "../bytes/bytes.ts";
import { ListedSource } from "./listed-source.ts";
import type { CommitOptions, CommitProtocol } from "../commit/commit-protocol.ts";
import { schemeOf, splitList, withoutSecrets } from "./paths.ts";
import type {
  Closable,
  ExpectedRange,
  FilePart,
  FileSink,
  FileSystem,
  ListedFile,
} from "./file-system.ts";
import { LocalFileSystem } from "./local.ts";
import type { S3Settings } from "./remote/requests.ts";
import type { S3FileSystem } from "./s3/file-system.ts";
import type { Spooler } from "./spool.ts";

const require = createRequire(import.meta.url);

const S3_PREFIX = "spark.hadoop.fs.s3a.";
const IS_S3 = /^s3a?$/;
const IS_HTTP = /^https?$/;

export function s3SettingsIn(properties: Readonly<Record<string, string>>): S3Settings {
  const own = Object.entries(properties).filter(([name]) => name.startsWith(S3_PREFIX));
  return Object.fromEntries(own.map(([name, value]) => [name.slice(S3_PREFIX.length), value]));
}

export interface FileSystemsOptions {
  readonly local?: FileSystem;
  /** Serves every scheme that has no store of its own. */
  readonly cluster?: FileSystem & { hasConnector(path: string): boolean };
  readonly s3Settings?: () => S3Settings;
  /** The scheme of a user's path that names none. */
  readonly defaultScheme?: string;
  /** Only the driver has one. */
  readonly spooler?: Spooler;
}

/** The file systems of a driver or an executor, chosen by a path's scheme. */
export class FileSystems {
  private readonly byScheme: Map<string, FileSystem>;
  private s3: S3FileSystem | undefined;
  private http: FileSystem | undefined;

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
    const system = this.byScheme.get(scheme) ?? this.load(scheme, path) ?? this.options.cluster;
    if (system !== undefined) return system;
    // With one slash, as in "run:/log", it is also a valid relative path.
    if (!path.startsWith("://", scheme.length)) return this.byScheme.get("file")!;
    throw new SparkException(
      `Cannot use ${withoutSecrets(path)}: a local master has only this machine's files, S3 and HTTP, not ${scheme}:// ones. ` +
        "Copy or pipe the data, or run on a Spark cluster that can reach it.",
    );
  }

  /** Runs the listing of a user's paths. It may run again, if a save was committed meanwhile. */
  whileListing<T>(input: string | readonly string[], list: () => T): T {
    const named = new Map<FileSystem, string[]>();
    const lists = [input].flat().filter((it) => /(s3a?|https?):\/\//i.test(it));
    for (const path of lists.flatMap((it) => splitList(it, () => false))) {
      const system = this.of(path);
      if (!system.whileListing) continue;
      if (!named.has(system)) named.set(system, []);
      named.get(system)!.push(this.qualify(path));
    }
    const within =
      (inner: () => T, [system, paths]: [FileSystem, string[]]) =>
      (): T =>
        system.whileListing!(paths, inner);
    return [...named].reduce(within, list)();
  }

  /** What another machine needs to reach S3 as this one does. Undefined until S3 has been used. */
  resolvedS3Settings(): S3Settings | undefined {
    return this.s3?.resolvedSettings();
  }

  /** A local copy of a "virtual" file. */
  copyOf(path: string): ListedFile {
    const system = this.of(path);
    if (!system.download) return this.options.spooler!.copy(path);
    return this.options.spooler!.copy(path, (copy) => system.download!(path, copy));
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

  /** Only a job that names a remote store loads its code. */
  private load(scheme: string, path: string): FileSystem | undefined {
    const { cluster, s3Settings = () => ({}) } = this.options;
    let system: FileSystem | undefined;
    if (IS_HTTP.test(scheme) && path.startsWith("://", scheme.length)) {
      const { HttpFileSystem } = require("./http.ts") as typeof import("./http.ts");
      system = this.http ??= new HttpFileSystem();
    } else if (IS_S3.test(scheme) && path.startsWith("://", scheme.length)) {
      const store = require("./s3/file-system.ts") as typeof import("./s3/file-system.ts");
      // A cluster's own connector comes first, since its settings can do more than vonk knows of.
      system = cluster?.hasConnector(path)
        ? cluster
        : (this.s3 ??= new store.S3FileSystem(s3Settings));
    }
    if (system !== undefined) this.byScheme.set(scheme, system);
    return system;
  }
}
