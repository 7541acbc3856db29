import { closeSync, fdatasync, mkdirSync, openSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { KnownSecrets } from "../known-secrets.ts";
import type { Observation } from "../task-resume.ts";
import { encodeEntry, type Entry, KEY_BYTES } from "./entries.ts";

/** Against the loss of power. A killed process loses nothing that it has written. */
const SYNC_INTERVAL_MS = 1000;
const NO_KEY = "\0".repeat(KEY_BYTES);

/**
 * Appends to one segment. Each result is written at once, with no buffer: whatever runs next may
 * block the event loop, or be the last thing that the process does.
 */
export class SegmentWriter {
  private fd: number | undefined;
  private size = 0;
  private lastRead = 0;
  private readonly seenReads = new WeakSet<Observation>();
  private readonly unwrittenReads: Observation[] = [];
  private readonly secrets = new KnownSecrets();
  private syncTimer: NodeJS.Timeout | undefined;
  private syncing: Promise<void> | undefined;
  /** After a failed write, the offsets of later entries are unknown. */
  private failure: { readonly error: unknown } | undefined;

  constructor(private readonly path: string) {}

  /** Every later result depends on it, since the function may have kept what it read. */
  noteRead(read: Observation): void {
    if (!this.seenReads.has(read)) this.unwrittenReads.push(read);
    this.seenReads.add(read);
  }

  addResult(key: string, position: number, text: string): void {
    while (this.unwrittenReads.length > 0) {
      const [offset, read] = [this.size, JSON.stringify(this.unwrittenReads.pop())];
      this.append({ kind: "read", position: 0, lastRead: this.lastRead, key: NO_KEY, text: read });
      this.lastRead = offset + 1;
    }
    text = this.secrets.conceal(text);
    this.append({ kind: "result", position, lastRead: this.lastRead, key, text });
    this.syncTimer ??= setTimeout(() => void this.sync(), SYNC_INTERVAL_MS).unref();
  }

  async close(): Promise<void> {
    clearTimeout(this.syncTimer);
    await this.syncing;
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  private append(entry: Entry): void {
    if (this.failure) throw this.failure.error;
    const bytes = encodeEntry(entry);
    try {
      this.fd ??= this.create();
      for (let done = 0; done < bytes.length;) done += writeSync(this.fd, bytes, done);
    } catch (error) {
      this.failure = { error };
      throw error;
    }
    this.size += bytes.length;
  }

  private create(): number {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    return openSync(this.path, "wx", 0o600);
  }

  /** Some file systems cannot sync. An entry that is lost is only called again. */
  private async sync(): Promise<void> {
    await (this.syncing = promisify(fdatasync)(this.fd!).catch(() => {}));
    this.syncTimer = undefined;
  }
}
