// Fetches the files that a reader will open next, so that small objects cost no round trip each.
import type { ByteRange } from "../../bytes/bytes.ts";
import type { ExpectedRange, FilePart, ListedFile } from "../file-system.ts";
import {
  type Head,
  isFilled,
  LARGEST_HEAD,
  MOST_REQUESTS,
  RemoteFile,
  SMALLEST_BLOCK,
} from "./remote-file.ts";
import type { Address } from "./requests.ts";

/** For files that are not open yet. */
const WAITING_BYTES = 4 * 2 ** 20;
/** What the Parquet reader takes at first. */
const TAIL_BYTES = 128 * 1024;
/** A split's reader reads its last record past its end. */
const BYTES_AFTER = 128 * 1024;

type AddressOf = (file: ListedFile) => Address;

export class ExpectedFiles {
  private readonly queues = new Set<Queue>();
  private latestHead: Head & { readonly version?: string } = { bytes: Buffer.alloc(0) };

  constructor(private readonly addressOf: AddressOf) {}

  /** Returns a function that drops what has not been opened. */
  expect(ranges: readonly ExpectedRange[], part: FilePart): () => void {
    const queue = new Queue(ranges, (range) => this.plan(range, part));
    this.queues.add(queue);
    queue.advance();
    return () => {
      this.queues.delete(queue);
      queue.stop();
    };
  }

  open(listed: ListedFile, name: string): RemoteFile {
    let file: RemoteFile | undefined;
    for (const queue of this.queues) file ??= queue.take(listed);
    file ??= this.create(listed, []);
    file.name = name;
    return file;
  }

  private plan(range: ExpectedRange, part: FilePart): RemoteFile {
    const { file, start = 0, end = file.size } = range;
    const within = (from: number, to: number): ByteRange[] =>
      [{ start: Math.max(0, from), end: Math.min(file.size, to) }].filter(isFilled);
    if (part === "tail") return this.create(file, within(file.size - TAIL_BYTES, file.size));
    if (part === "head") return this.create(file, within(0, SMALLEST_BLOCK));
    if (start <= SMALLEST_BLOCK) return this.create(file, within(0, end + BYTES_AFTER));
    const own = within(start, end + BYTES_AFTER);
    if (start < LARGEST_HEAD) return this.create(file, [...within(0, SMALLEST_BLOCK), ...own]);
    const version = `${file.path} ${file.size} ${file.etag ?? file.modified}`;
    if (this.latestHead.version !== version) this.latestHead = { version, bytes: Buffer.alloc(0) };
    const head = this.latestHead.bytes.length > 0 ? [] : within(0, SMALLEST_BLOCK);
    return this.create(file, [...head, ...own], this.latestHead);
  }

  private create(file: ListedFile, planned: ByteRange[], head?: Head): RemoteFile {
    return new RemoteFile(() => this.addressOf(file), file, planned, head);
  }
}

class Queue {
  /** The files of the ranges from `next` on, as far as they have been requested. */
  private readonly waiting: RemoteFile[] = [];
  private readonly lastIndex = new Map<ListedFile, number>();
  private next = 0;
  private current: RemoteFile | undefined;

  constructor(
    private readonly ranges: readonly ExpectedRange[],
    private readonly create: (range: ExpectedRange) => RemoteFile,
  ) {
    for (const [index, { file }] of ranges.entries()) this.lastIndex.set(file, index);
  }

  take(listed: ListedFile): RemoteFile | undefined {
    if ((this.lastIndex.get(listed) ?? -1) < this.next) return undefined;
    for (; this.ranges[this.next].file !== listed; this.next++) this.waiting.shift()?.close();
    const file = (this.current = this.waiting.shift() ?? this.create(this.ranges[this.next]));
    this.next++;
    file.onProgress = () => this.advance();
    file.requestPlanned();
    this.advance();
    return file;
  }

  advance(): void {
    const { waiting, ranges } = this;
    if (this.next + waiting.length >= ranges.length) return;
    let bytes = waiting.reduce((sum, file) => sum + file.bytesAhead, 0);
    while (bytes < WAITING_BYTES && waiting.length < MOST_REQUESTS) {
      const range = ranges[this.next + waiting.length];
      if (!range || (waiting.at(-1) ?? this.current)?.hasRequestedAll === false) return;
      const file = this.create(range);
      waiting.push(file);
      file.requestPlanned();
      bytes += file.bytesAhead;
    }
  }

  stop(): void {
    this.next = this.ranges.length;
    for (const file of this.waiting.splice(0)) file.close();
  }
}
