import type { ByteSink, ByteSource } from "../bytes/bytes.ts";
import type { CommitOptions, CommitProtocol, CommitTraces } from "../commit/commit-protocol.ts";

/**
 * A store of files. Every method is synchronous, because `getNumPartitions()` and the readers are.
 * All but `qualify` take qualified paths. test/io/fs/suite.ts tests what each store must do.
 */
export interface FileSystem {
  /** How many files the driver looks into, as for fingerprints. Each costs an open and two reads. */
  readonly maxFingerprints: number;
  /** Whether each call is a request over the network, so that it pays to make many at once. */
  readonly isRemote?: boolean;
  /** The absolute form of a user's path: a URI, or a plain path on the local file system. */
  qualify(path: string): string;
  /** Undefined if nothing is at the path. */
  stat(path: string): PathStatus | undefined;
  /** A folder's entries, hidden ones included, in any order. It may leave out names without the prefix. */
  list(folder: string, namePrefix?: string): Entry[];
  /** Runs one listing of these paths, during which the store may reuse what it has learnt. */
  whileListing?<T>(paths: readonly string[], list: () => T): T;
  /** Resolves links, in a store that has them. */
  realPath?(path: string): string;
  /** `name` is what errors call the file. */
  open(path: string, name: string, listed?: ListedFile): RawFile;
  /** Starts to fetch what will be read, in this order. Returns a function that stops it. */
  readAhead?(ranges: readonly ExpectedRange[], part: FilePart): () => void;
  /** Copies a "virtual" file to this machine, in a store whose files cannot simply be opened. */
  download?(path: string, destination: string): void;
  /**
   * `doing` completes "Cannot …" if a write fails. A staged file may come with the `name` that it
   * will have in the output, if it needs no rewriting.
   */
  create(path: string, doing: string, name?: string): FileSink;
  /** Removes a file, or a folder with all that it holds. A missing path is no error. */
  remove(path: string): void;
  /** Makes a folder and its parents. Returns the clean-up to call once the context has stopped. */
  makeTemporaryFolder(path: string): () => void;
  /** Starts one save, or refuses a target that may not be written. */
  commitProtocol(target: string, options: CommitOptions): CommitProtocol;
  /**
   * Undoes what a killed driver left of a commit at or around a path, which need not exist. Calls
   * that share `traces` search each folder once.
   */
  restore?(path: string, traces?: CommitTraces): void;
}

export interface FileStatus {
  readonly size: number;
  readonly modified: number;
  /** The version of an object. */
  readonly etag?: string;
  /** The whole URL, if the path leaves out a query or password. It must never be shown or stored. */
  readonly url?: string;
}

export interface PathStatus extends FileStatus {
  /** "pipe" includes sockets and devices. A "virtual" file, as in /proc, reports a wrong size. */
  readonly kind: "file" | "folder" | "pipe" | "virtual";
}

export interface Entry {
  readonly name: string;
  readonly isFolder: boolean;
  /** A link makes this folder its own ancestor, so a walk into it would never end. */
  readonly isCycle?: boolean;
  /** Saves a call of `stat`, in a store whose listings include the status. */
  readonly status?: PathStatus;
}

/** An open file, whose content may change while it is read. */
export interface RawFile {
  /** Fills `target`. Returns the count, which falls short only at the file's end. */
  read(target: Uint8Array, position: number): number;
  /** The file's status, taken no earlier than the bytes of the last read. */
  stat(): FileStatus;
  readAhead?: ByteSource["readAhead"];
  close(): void;
}

/** A file as it was when the input was listed. */
export interface ListedFile extends FileStatus {
  readonly path: string;
  /** What the user called it, if `path` is only a copy, as of standard input. */
  readonly name?: string;
  /** A checksum of its first and last bytes, which an append keeps and a rewrite does not. */
  readonly fingerprint?: number;
  /** When the listing began, by the driver's clock. */
  readonly listedAt?: number;
}

export type Closable<T> = T & { close(): void };

export interface FileSink extends Closable<ByteSink> {
  /** After `close`, it stands for the file in place of the path that was given. It is opaque. */
  readonly path?: string;
  /** Ends a file that is not wanted, at less cost than `close`. */
  abort?(): void;
}

/** By default the whole file. */
export interface ExpectedRange {
  readonly file: ListedFile;
  readonly start?: number;
  readonly end?: number;
}

/** What a reader starts with: a file's first bytes, its last, or the whole range that it was given. */
export type FilePart = "head" | "tail" | "range";

export function listedFile(path: string, status: FileStatus, listedAt: number): ListedFile {
  const { size, modified, etag, url } = status;
  return { path, size, modified, listedAt, ...(etag && { etag }), ...(url && { url }) };
}
