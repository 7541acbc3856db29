// Copies standard input or a pipe to a file, so that it can be split and read more than once.
// The copy is synchronous, because getNumPartitions() is.
import { closeSync, constants, openSync, readSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isatty } from "node:tty";
import { SparkException } from "../../common/errors.ts";
import { notify } from "../../events/notices.ts";
import { isDescriptorPath } from "./paths.ts";
import { attempt, explained } from "./errors.ts";
import { codeOf } from "./file-tree.ts";
import type { ListedFile } from "./file-system.ts";
import { LocalFile } from "./local.ts";

const HINT_AFTER_MS = 3000;
const BUFFER_BYTES = 2 ** 20;
const SHORTEST_PAUSE_MS = 0.02;
const LONGEST_PAUSE_MS = 20;

export interface SpoolerHost {
  scratchDir(): string;
  warn(message: string): void;
  onCopy?(path: string): void;
}

/** A context has one, so that a pipe is copied once and serves several RDDs and actions. */
export class Spooler {
  /** Undefined for a pipe whose copy was begun but never finished. */
  private readonly pipes = new Map<string, ListedFile | undefined>();
  private copyCount = 0;

  constructor(private readonly host: SpoolerHost) {}

  /** `pipe` is "-" for standard input. */
  copyPipe(pipe: string): ListedFile {
    if (!this.pipes.has(pipe)) {
      this.pipes.set(pipe, undefined);
      this.pipes.set(pipe, this.copy(pipe));
    }
    const copy = this.pipes.get(pipe);
    if (copy !== undefined) return copy;
    throw new SparkException(
      `Cannot read "${pipe}" again: an earlier try was broken off, and what it took is gone.`,
    );
  }

  /** `download` makes the copy of a file that this machine cannot open. */
  copy(name: string, download?: (path: string) => void): ListedFile {
    const path = join(this.host.scratchDir(), `input-${this.copyCount++}`);
    if (download) download(path);
    else spool(name, path, (message) => this.host.warn(message));
    this.host.onCopy?.(path);
    const { size, mtimeMs } = statSync(path);
    return { path, size, modified: mtimeMs, name };
  }
}

function spool(path: string, copyPath: string, warn: (message: string) => void): void {
  const name = path === "-" ? "standard input" : path;
  const waiting = `vonk is waiting for the end of ${name}`;
  const hint = (): void => warn(`${waiting}: the job starts once all of it has arrived.`);
  const doing = `copy ${name} to ${dirname(copyPath)} (spark.local.dir)`;
  const copy = new LocalFile(copyPath, "w", doing);
  let descriptor: number | undefined;
  notify({ kind: "copyStarted", path });
  try {
    if (path !== "-") {
      descriptor = attempt(`read ${name}`, () => openWithoutBlocking(path));
      drain(descriptor, copy, name, hint);
    } else if (isatty(0)) {
      const endKey = process.platform === "win32" ? "Ctrl-Z and Enter" : "Ctrl-D";
      warn(`${waiting}. Type the input and press ${endKey}, or name a file instead.`);
      // The shell keeps the terminal in raw mode, in which that key does not end the input.
      const wasRaw = process.stdin.isRaw;
      if (wasRaw) process.stdin.setRawMode(false);
      drain(0, copy, name);
      if (wasRaw) process.stdin.setRawMode(true);
    } else {
      // Opening the stream makes a pipe non-blocking, so that a silent one still gets the hint.
      void process.stdin;
      drain(0, copy, name, hint);
    }
  } finally {
    notify({ kind: "copyEnded", path });
    if (descriptor !== undefined) closeSync(descriptor);
    copy.close();
  }
}

/** Reads from the descriptor never block, so a signal can break in between any two of them. */
function openWithoutBlocking(path: string): number {
  const open = (): number => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  if (isDescriptorPath(path)) return open();
  // Windows has no such flag, and opening one of its pipes twice would make two connections.
  if (process.platform === "win32") return openSync(path, "r");
  // A non-blocking read of a named pipe also reports the end before any writer has opened it.
  // So a blocking open first waits for the writer.
  notify({ kind: "pipeOpening", path });
  let waited: number | undefined;
  try {
    waited = openSync(path, "r");
    return open();
  } finally {
    notify({ kind: "pipeOpened", path });
    if (waited !== undefined) closeSync(waited);
  }
}

function drain(descriptor: number, copy: LocalFile, name: string, hint?: () => void): void {
  const buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  let hintAt = performance.now() + HINT_AFTER_MS;
  let pause = SHORTEST_PAUSE_MS;
  for (;;) {
    const count = readAvailable(descriptor, buffer, name);
    if (count === 0) return;
    if (count === undefined) {
      Atomics.wait(sleeper, 0, 0, pause);
      pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS);
    } else {
      copy.write(buffer.subarray(0, count));
      pause = SHORTEST_PAUSE_MS;
    }
    if (performance.now() >= hintAt) {
      hint?.();
      hintAt = Infinity;
    }
  }
}

/** The count of bytes read: 0 at the end, and undefined if none have arrived yet. */
function readAvailable(descriptor: number, buffer: Buffer, name: string): number | undefined {
  try {
    return readSync(descriptor, buffer);
  } catch (error) {
    const code = codeOf(error);
    if (code === "EAGAIN" || code === "EINTR") return undefined;
    // Windows reports the end of a pipe as an error.
    if (code === "EOF") return 0;
    throw explained(error, `read ${name}`);
  }
}
