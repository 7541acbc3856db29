import type { ByteSink } from "../bytes/bytes.ts";
import type { CommitOptions, CommitProtocol } from "../commit/commit-protocol.ts";

/**
 * A store of files. Every method is synchronous, because `getNumPartitions()` and the readers are.
 * All but `qualify` take qualified paths. test/io/fs/suite.ts tests what each store must do.
 */
export interface FileSystem {
  /** How many files of one input are fingerprinted. Each costs an open and two reads. */
  readonly maxFingerprints: number;
  /** The absolute form of a user's path: a URI, or a plain path on the local file system. */
  qualify(path: string): string;
  /** Undefined if nothing is at the path. */
  stat(path: string): PathStatus | undefined;
  /** A folder's entries, hidden ones included, in any order. */
  list(folder: string): Entry[];
  /** Resolves links, in a store that has them. */
  realPath?(path: string): string;
  /** `name` is what errors call the file. */
  open(path: string, name: string): RawFile;
  /** `doing` completes "Cannot …" if a write fails. */
  create(path: string, doing: string): Closable<ByteSink>;
  /** Removes a file, or a folder with all that it holds. A missing path is no error. */
  remove(path: string): void;
  /** Makes a folder and its parents. Returns the clean-up to call once the context has stopped. */
  makeTemporaryFolder(path: string): () => void;
  /** Starts one save, or refuses a target that may not be written. */
  commitProtocol(target: string, options: CommitOptions): CommitProtocol;
  /** Undoes what a killed driver left of a commit at or around a path, which need not exist. */
  restore?(path: string): void;
}

export interface FileStatus {
  readonly size: number;
  readonly modified: number;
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
