import { basename } from "node:path";
import { SparkException } from "../../common/errors.ts";
import type { ByteSink } from "../bytes/bytes.ts";
import type { CommitOptions, CommitProtocol, CommitTraces } from "../commit/commit-protocol.ts";
import { HadoopStore } from "../commit/hadoop.ts";
import { hasScheme } from "./paths.ts";
import type {
  Closable,
  Entry,
  FileStatus,
  FileSystem,
  ListedFile,
  PathStatus,
  RawFile,
} from "./file-system.ts";

/** A call costs as much as copying some 100 KB. */
const BYTES_AT_ONCE = 1 << 20;
/** Reading a smaller file from another machine is quicker than asking where its blocks are. */
const MIN_LOCATED_BYTES = 8 << 20;

/** The operations of Staging.java. HadoopFiles.java has all the others. */
const STAGING_OPERATIONS = ["recover", "stage", "publish", "permit", "unstage"];

type Reply<H> = { readonly head: H; readonly bodies: readonly Uint8Array[] };
type CallJvm = <H>(
  head: { type: string; [field: string]: unknown },
  bodies?: Uint8Array[],
) => Reply<H>;
type BlockLocation = { readonly end: number; readonly hosts: readonly string[] };

/** A cluster's file systems, such as HDFS, reached through the JVM that runs beside this process. */
export class HadoopFileSystem implements FileSystem {
  readonly maxFingerprints = 16;
  private readonly locations = new WeakMap<ListedFile, readonly BlockLocation[]>();

  private readonly store = new HadoopStore(this, (doing, operation, path, fields) => {
    return this.perform<{ path: string }>(doing, operation, path, fields).head;
  });

  constructor(private readonly call: CallJvm) {}

  qualify(path: string): string {
    return this.perform<{ path: string }>(`use ${path}`, "qualify", path).head.path;
  }

  /** Whether the cluster has the classes for this path's scheme. */
  hasConnector(path: string): boolean {
    const request = { type: "file", operation: "qualify", path };
    return this.call<{ kind?: string }>(request).head.kind !== "missingConnector";
  }

  stat(path: string): PathStatus | undefined {
    return this.entries("stat", path)[0]?.status;
  }

  list(folder: string): Entry[] {
    return this.entries("list", folder);
  }

  open(path: string): RawFile {
    const doing = `read ${path}`;
    let buffer: Uint8Array = new Uint8Array(0);
    let bufferStart = 0;
    type Status = FileStatus & { hasChanged: boolean };
    let status: Status | undefined;
    const fetch = (position: number, wanted: number): FileStatus => {
      // Read ahead only for a sequential reader.
      const isInOrder = buffer.length > 0 && position === bufferStart + buffer.length;
      const length = isInOrder ? BYTES_AT_ONCE : Math.min(wanted, BYTES_AT_ONCE);
      const { head, bodies } = this.perform<Status>(doing, "read", path, { position, length });
      [buffer] = bodies;
      bufferStart = position;
      return (status = head);
    };
    return {
      read(target, position) {
        let filled = 0;
        while (filled < target.length) {
          const at = position + filled;
          if (at < bufferStart || at >= bufferStart + buffer.length)
            fetch(at, target.length - filled);
          if (buffer.length === 0) break;
          const piece = buffer.subarray(at - bufferStart).subarray(0, target.length - filled);
          target.set(piece, filled);
          filled += piece.length;
          // These bytes may predate the change, so the reader's check must fetch them again.
          if (status!.hasChanged) buffer = buffer.subarray(0, 0);
        }
        return filled;
      },
      stat: () => status ?? fetch(0, 0),
      close: () => void this.perform(doing, "close", path),
    };
  }

  create(path: string, doing: string): Closable<ByteSink> {
    this.perform(doing, "create", path);
    return {
      write: (bytes) => {
        for (let at = 0; at < bytes.length; at += BYTES_AT_ONCE) {
          this.perform(doing, "write", path, {}, bytes.subarray(at, at + BYTES_AT_ONCE));
        }
      },
      close: () => void this.perform(doing, "close", path),
    };
  }

  remove(path: string): void {
    this.perform(`remove ${path}`, "remove", path);
  }

  makeTemporaryFolder(path: string): () => void {
    this.perform(`make the folder ${path}`, "makeTemporary", path);
    // The JVM removes the folder when the application ends, even if the driver is killed.
    return () => {};
  }

  commitProtocol(target: string, { mode }: CommitOptions): CommitProtocol {
    return this.store.commitProtocol(target, mode);
  }

  restore(path: string, traces?: CommitTraces): void {
    if (this.stat(path)?.kind !== "file") this.store.restore(path, traces);
  }

  /** The machines that hold this position of a file, if the file system knows them. */
  hostsOf(file: ListedFile, position: number): readonly string[] {
    if (!hasScheme(file.path) || file.size < MIN_LOCATED_BYTES) return [];
    if (!this.locations.has(file)) {
      // Locality is only a preference, so a failure is left for the task to report.
      const request = { type: "file", operation: "locate", path: file.path };
      this.locations.set(file, this.call<{ blocks?: BlockLocation[] }>(request).head.blocks ?? []);
    }
    return this.locations.get(file)!.find(({ end }) => end > position)?.hosts ?? [];
  }

  private entries(operation: "list" | "stat", path: string): Entry[] {
    type Entries = { entries: (FileStatus & { path: string; isFolder: boolean })[] };
    const { entries } = this.perform<Entries>(`list ${path}`, operation, path).head;
    return entries.map(({ path, isFolder, size, modified }) => ({
      name: basename(path),
      isFolder,
      status: { kind: isFolder ? "folder" : "file", size, modified },
    }));
  }

  /** `doing` completes "Cannot …". */
  private perform<H>(
    doing: string,
    operation: string,
    path: string,
    fields = {},
    body?: Uint8Array,
  ): Reply<H> {
    const type = STAGING_OPERATIONS.includes(operation) ? "staging" : "file";
    const reply = this.call<H & { error?: string; kind?: string }>(
      { type, operation, path, ...fields },
      body && [body],
    );
    const { error, kind } = reply.head;
    if (error === undefined) return reply;
    const advice =
      kind === "missingConnector"
        ? " Add that file system's connector to Spark, as with spark.jars."
        : "";
    throw new SparkException(
      `Cannot ${doing}: ${error.split("\n", 1)[0].replace(/\.?$/, ".")}${advice}`,
    );
  }
}
