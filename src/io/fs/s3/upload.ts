// Writes an object in parts. An upload that is left unfinished is a file that nobody can see yet.
import type { FileSink } from "../file-system.ts";
import type { Reply } from "../remote/requests.ts";
import { copyInto, returnBuffer, takeBuffer } from "../remote/shared-buffers.ts";
import type { Transfer } from "../remote/transfers.ts";
import type { S3Client } from "./client.ts";
import { element, field } from "./xml.ts";

/** S3 takes parts of 5 MB or more, and at most 10,000. These double, and so reach 496 GB. */
const FIRST_PART_BYTES = 8 * 2 ** 20;
const PARTS_OF_ONE_SIZE = 2000;
/** For the whole process. */
const MOST_BYTES_UNDER_WAY = 3 * FIRST_PART_BYTES;
/** Fewer than a process's connections, so that a save's heartbeat never queues behind them. */
const MOST_COMPLETIONS = 48;
const LAST_WAIT_MS = 2000;
/** Tells whether an object is the one that an upload made. */
const TAG_HEADER = "x-amz-meta-vonk-upload";
const TYPE = { "content-type": "binary/octet-stream" };
const HANDLE = /^(.*)#upload=([\w-]+)$/s;

/** All that another process needs to complete an upload. */
export interface Receipt {
  readonly path: string;
  /** The name in the output that the file was created for. */
  readonly name: string | undefined;
  readonly tag: string;
  readonly uploadId?: string;
  readonly etags: readonly string[];
  /** In Base64, for a file that is too small to be worth an upload. */
  readonly content?: string;
}

/** The receipt that the path of a closed sink stands for. Undefined for an ordinary path. */
export function receiptOf(handle: string): Receipt | undefined {
  const [, path, encoded] = HANDLE.exec(handle) ?? [];
  return encoded
    ? { path, ...JSON.parse(Buffer.from(encoded, "base64url").toString()) }
    : undefined;
}

function handleOf({ path, ...rest }: Receipt): string {
  return `${path}#upload=${Buffer.from(JSON.stringify(rest)).toString("base64url")}`;
}

let underWay: { readonly transfer: Transfer<Reply>; readonly bytes: Buffer }[] = [];

/** With a `name`, `close` leaves the upload unfinished, and `path` is then a handle with its receipt. */
export class Upload implements FileSink {
  path: string | undefined;
  private readonly tag = crypto.randomUUID();
  private readonly parts: Transfer<Reply>[] = [];
  private creation: Transfer<Reply> | undefined;
  private buffer: Buffer | undefined;
  private filled = 0;
  private hasEnded = false;

  constructor(
    private readonly client: S3Client,
    private readonly destination: string,
    private readonly doing: string,
    private readonly name?: string,
    /** A file of up to this size goes into its receipt. */
    private readonly inlineBytes = 0,
  ) {}

  write(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length;) {
      const doublings = Math.floor(this.parts.length / PARTS_OF_ONE_SIZE);
      this.buffer ??= takeBuffer(FIRST_PART_BYTES * 2 ** doublings);
      const piece = bytes.subarray(at, at + this.buffer.length - this.filled);
      copyInto(this.buffer, this.filled, piece);
      this.filled += piece.length;
      at += piece.length;
      if (this.name !== undefined && this.filled > this.inlineBytes) this.create();
      if (this.filled === this.buffer.length) this.sendPart();
    }
  }

  get inlinedBytes(): number {
    return this.creation === undefined ? this.filled : 0;
  }

  close(): void {
    if (this.hasEnded) return;
    const { client, destination: path, doing, name, tag } = this;
    try {
      if (this.creation === undefined) {
        const body = this.buffer?.subarray(0, this.filled) ?? Buffer.alloc(0);
        if (name === undefined)
          client.send(path, { method: "PUT", headers: TYPE, body }).result(doing);
        else this.path = handleOf({ path, name, tag, etags: [], content: body.toString("base64") });
      } else {
        if (this.filled > 0) this.sendPart();
        const etags = this.parts.map((part) => part.result(doing).headers.etag!);
        const receipt = { path, name, tag, uploadId: this.uploadId(), etags };
        if (name === undefined) complete(client, [receipt], doing);
        else this.path = handleOf(receipt);
      }
    } catch (error) {
      this.abort();
      throw error;
    }
    this.release();
  }

  abort(): void {
    if (this.hasEnded) return;
    this.release();
    if (this.creation === undefined || this.creation.failure !== undefined) return;
    // If this fails, the driver's clean-up finds the upload.
    void this.client.hurried().abortUpload({ path: this.destination, uploadId: this.uploadId() })
      .failure;
  }

  private release(): void {
    this.hasEnded = true;
    if (this.buffer !== undefined) returnBuffer(this.buffer);
    this.buffer = undefined;
    const own = underWay.filter(({ transfer }) => this.parts.includes(transfer));
    underWay = underWay.filter((it) => !own.includes(it));
    for (const { transfer, bytes } of own) transfer.cancel(() => returnBuffer(bytes));
  }

  private create(): Transfer<Reply> {
    const headers = { ...TYPE, [TAG_HEADER]: this.tag };
    const request = { method: "POST", query: { uploads: "" }, headers, body: "" } as const;
    return (this.creation ??= this.client.send(this.destination, request));
  }

  private uploadId(): string {
    return field(this.create().result(this.doing).text, "UploadId")!;
  }

  private sendPart(): void {
    const query = { partNumber: String(this.parts.length + 1), uploadId: this.uploadId() };
    const bytes = this.buffer!.subarray(0, this.filled);
    const transfer = this.client.send(this.destination, { method: "PUT", query, body: bytes });
    this.parts.push(transfer);
    this.buffer = undefined;
    this.filled = 0;
    underWay.push({ transfer, bytes });
    while (underWay.reduce((sum, it) => sum + it.bytes.length, 0) >= MOST_BYTES_UNDER_WAY) {
      const oldest = underWay.shift()!;
      const { failure } = oldest.transfer;
      returnBuffer(oldest.bytes);
      if (failure && this.parts.includes(oldest.transfer)) oldest.transfer.result(this.doing);
    }
  }
}

/** The requests of the latest call of `complete`. */
let completions: Transfer<Reply>[] = [];

/** For a clean-up after a signal, since a file that appeared after it would stay. */
export function endCompletions(): void {
  const deadline = Date.now() + LAST_WAIT_MS;
  for (const transfer of completions) {
    transfer.waitUntil(() => Date.now() > deadline);
    transfer.cancel();
  }
}

/**
 * Turns uploads into objects, side by side. One that is complete already is no error. It throws
 * only once every request has ended.
 */
export function complete(
  client: S3Client,
  receipts: readonly Receipt[],
  doing: string,
  conditions: Readonly<Record<string, string>> = {},
): void {
  const send = ({ path, tag, uploadId, etags, content }: Receipt): Transfer<Reply> => {
    if (uploadId === undefined) {
      return client.send(path, {
        method: "PUT",
        headers: { ...conditions, ...TYPE, [TAG_HEADER]: tag },
        body: Uint8Array.from(Buffer.from(content!, "base64")),
      });
    }
    const parts = etags.map(
      (etag, index) =>
        `<Part>${element("PartNumber", String(index + 1))}${element("ETag", etag)}</Part>`,
    );
    const body = `<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`;
    const headers = { ...conditions, "content-type": "application/xml" };
    return client.send(path, { method: "POST", query: { uploadId }, headers, body });
  };
  const transfers: Transfer<Reply>[] = (completions = []);
  const check = (index: number): void => {
    if (!transfers[index]?.failure) return;
    // An attempt whose reply was lost may have succeeded.
    const { path, tag } = receipts[index];
    const head = client.send(path, { method: "HEAD" });
    if (head.failure || head.result(doing).headers[TAG_HEADER] !== tag)
      transfers[index].result(doing);
  };
  try {
    for (let index = 0; index < receipts.length + MOST_COMPLETIONS; index++) {
      check(index - MOST_COMPLETIONS);
      if (index < receipts.length) transfers.push(send(receipts[index]));
    }
  } finally {
    for (const transfer of transfers) void transfer.failure;
  }
}
