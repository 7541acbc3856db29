// What a driver or an executor asks of its transfer thread. All of it is plain data.
import type { MessagePort } from "node:worker_threads";
import type { FileStatus } from "../file-system.ts";

/** Spark's `spark.hadoop.fs.s3a.` settings, without that prefix. */
export type S3Settings = Readonly<Record<string, string>>;

export interface S3Address {
  readonly bucket: string;
  readonly key: string;
  readonly settings: S3Settings;
}

export type Address = S3Address | { readonly url: string };

export interface Request {
  readonly method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  readonly query?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  /** Gives up soon, as a clean-up must when the process is exiting. */
  readonly isHurried?: boolean;
}

export interface Reply {
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly text: string;
}

export interface Operations {
  send(to: S3Address, request: Request): Reply;
  /** Writes an object again and again until it is cancelled. One that was removed stays so. */
  keepRenewing(to: S3Address, body: string, everyMs: number): void;
  /**
   * Fills `target`, which is shared memory, and keeps the count of its bytes in `arrived`. It fails
   * with `CHANGED` if the version is another.
   */
  fetchRange(
    from: Address,
    version: FileStatus,
    position: number,
    target: Uint8Array,
    arrived?: Int32Array,
  ): void;
  /** Undefined if the server does not give ranges of the file. */
  probe(url: string): FileStatus | undefined;
  download(url: string, path: string): void;
  /** Settings that need no environment, profile or role to stand for the same access. */
  resolve(settings: S3Settings): S3Settings;
}

export const CHANGED = "Changed";

export interface Failure {
  /** It completes "Cannot …: ", and holds no secret. */
  readonly message: string;
  readonly status?: number;
  /** S3's name for the error. */
  readonly code?: string;
}

export type Order =
  | { readonly id: number; readonly operation: keyof Operations; readonly args: unknown[] }
  | { readonly id: number; readonly operation: "cancel" };

/** Each operation gets exactly one, also when it is cancelled. */
export interface Answer {
  readonly id: number;
  readonly value?: unknown;
  readonly failure?: Failure;
}

export interface ThreadData {
  readonly port: MessagePort;
  /** Counts the thread's start, answers and progress, for `Atomics.wait`. */
  readonly counter: Int32Array;
}
