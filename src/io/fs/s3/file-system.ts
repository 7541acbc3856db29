import { posix } from "node:path";
import { SparkException } from "../../../common/errors.ts";
import type { CommitOptions, CommitProtocol } from "../../commit/commit-protocol.ts";
import { S3CommitProtocol } from "../../commit/s3.ts";
import { orElse } from "../errors.ts";
import type {
  Entry,
  ExpectedRange,
  FilePart,
  FileSink,
  FileSystem,
  ListedFile,
  PathStatus,
  RawFile,
} from "../file-system.ts";
import { changedError } from "../listed-source.ts";
import { inside, withoutSecrets } from "../paths.ts";
import { ExpectedFiles } from "../remote/expected-files.ts";
import type { S3Settings } from "../remote/requests.ts";
import { start } from "../remote/transfers.ts";
import { finishAll, S3Client, statusOf } from "./client.ts";
import { BucketListing } from "./listing.ts";
import { nameWithId, savesAround } from "./save-markers.ts";
import { complete, receiptOf, Upload } from "./upload.ts";

const MOST_LISTINGS = 8;
/** A staged file's path has the folder that its name is relative to, and the id of its save. */
const STAGED = /^(.*)\/_vonk-([\da-f-]{36})\.(staging|single)\//s;
/**
 * A task waits two round trips for each upload. So once it has made many files, it hands small ones
 * to the driver, which stores them side by side at the commit.
 */
const INLINING = { afterFiles: 16, fileBytes: 64 * 1024, totalBytes: 8 * 2 ** 20 };

interface Created {
  readonly id: string;
  count: number;
  inlinedBytes: number;
  latest?: Upload;
}

/** S3 and the stores that speak its protocol. A folder is a prefix of keys. */
export class S3FileSystem implements FileSystem {
  readonly maxFingerprints = 16;
  readonly isRemote = true;
  readonly client: S3Client;
  private readonly expected: ExpectedFiles;
  private listing: BucketListing | undefined;
  /** What this process has created for the latest save. */
  private created: Created = { id: "", count: 0, inlinedBytes: 0 };

  constructor(private readonly settings: () => S3Settings) {
    this.client = new S3Client(settings);
    this.expected = new ExpectedFiles(({ path }) =>
      this.client.addressOf(receiptOf(path)?.path ?? path),
    );
  }

  /** Settings with the endpoint and credentials that are in use now, for another machine. */
  resolvedSettings(): S3Settings {
    return start("resolve", this.settings()).result("find credentials for S3");
  }

  qualify(path: string): string {
    if (withoutSecrets(path) !== path) {
      throw new SparkException(
        `Cannot use ${withoutSecrets(path)} with keys in its path, where they would be shown. ` +
          "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead.",
      );
    }
    const [, scheme, bucket, key = ""] = /^(\w+):\/\/([\w.-]+)(?:\/(.*))?$/s.exec(path) ?? [];
    if (bucket === undefined) {
      throw new SparkException(
        `Cannot use ${path}: it must name one bucket, as in s3://bucket/folder.`,
      );
    }
    // As on a disk and in Hadoop, `a//b` and `a/./b` are `a/b`.
    const normal = posix.normalize(`/${key}`).slice(1).replace(/\/$/, "");
    return `${scheme.toLowerCase()}://${bucket}/${normal}`;
  }

  whileListing<T>(paths: readonly string[], list: (listing: BucketListing) => T): T {
    if (this.listing !== undefined) return list(this.listing);
    // Ctrl-C in the shell skips `finally`.
    queueMicrotask(() => (this.listing = undefined));
    for (let count = 0; count < MOST_LISTINGS; count++) {
      const listing = (this.listing = new BucketListing(this.client, paths));
      try {
        const result = list(listing);
        if (listing.isConsistent()) return result;
      } catch (error) {
        if (orElse(true, () => listing.isConsistent())) throw error;
      } finally {
        this.listing = undefined;
        listing.close();
      }
    }
    throw new SparkException(
      `Cannot list ${paths[0]}: saves were committed to it during each of ${MOST_LISTINGS} tries.`,
    );
  }

  /** An upload can be read only once it is complete. Its save's markers keep it hidden. */
  stat(path: string): PathStatus | undefined {
    const receipt = receiptOf(path);
    if (receipt === undefined) return this.whileListing([path], (listing) => listing.stat(path));
    if (receipt.content !== undefined)
      return { kind: "file", ...inlineFile(receipt.content).stat() };
    const doing = `read ${receipt.path}`;
    complete(this.client, [receipt], doing);
    return {
      kind: "file",
      ...statusOf(this.client.send(receipt.path, { method: "HEAD" }).result(doing)),
    };
  }

  list(folder: string, namePrefix?: string): Entry[] {
    // A folder that a listing has found keeps its name as it is, whatever that holds.
    const [, top, key] = /^(\w+:\/\/[^/]*)\/?(.*)$/s.exec(folder)!;
    const bare = folder.endsWith("//") ? folder : `${top}/${key.replace(/\/$/, "")}`;
    return this.whileListing([], (listing) => listing.list(bare, namePrefix));
  }

  open(path: string, name: string, listed?: ListedFile): RawFile {
    const receipt = receiptOf(path);
    if (receipt?.content !== undefined) return inlineFile(receipt.content);
    const status = listed ?? this.stat(path);
    if (status === undefined) throw changedError(name);
    return this.expected.open(listed ?? { path, ...status }, receipt?.path ?? name);
  }

  readAhead(ranges: readonly ExpectedRange[], part: FilePart): () => void {
    return this.expected.expect(ranges, part);
  }

  /** A file with a name is uploaded straight to its final key, in which it gets the id of its save. */
  create(path: string, doing: string, name?: string): FileSink {
    const [, folder, id, kind] = STAGED.exec(path) ?? [];
    if (name === undefined || id === undefined) return new Upload(this.client, path, doing);
    if (kind === "single") return new Upload(this.client, inside(folder, name), doing, name);
    if (this.created.id !== id) this.created = { id, count: 0, inlinedBytes: 0 };
    const { created } = this;
    created.inlinedBytes += created.latest?.inlinedBytes ?? 0;
    const inlines =
      ++created.count > INLINING.afterFiles && created.inlinedBytes < INLINING.totalBytes;
    const destination = inside(folder, nameWithId(name, id));
    return (created.latest = new Upload(
      this.client,
      destination,
      doing,
      name,
      inlines ? INLINING.fileBytes : 0,
    ));
  }

  remove(handle: string): void {
    const { client } = this;
    const receipt = receiptOf(handle);
    if (receipt?.content !== undefined) return;
    const { path = handle, uploadId } = receipt ?? {};
    const doing = `remove ${path}`;
    if (uploadId !== undefined) finishAll([client.abortUpload({ path, uploadId })], doing);
    if (receipt === undefined) client.removeTree(path, doing);
    client.removeAll([path], doing);
  }

  makeTemporaryFolder(path: string): () => void {
    return () => this.remove(path);
  }

  commitProtocol(target: string, options: CommitOptions): CommitProtocol {
    return new S3CommitProtocol(this, target, options);
  }

  restore(path: string): void {
    // A listing ends the abandoned saves that it meets.
    if (this.listing !== undefined) return;
    for (const save of savesAround(this.client, path, `read ${path}`))
      orElse(false, () => save.endIfAbandoned());
  }
}

function inlineFile(content: string): RawFile {
  const bytes = Buffer.from(content, "base64");
  return {
    read: (target, position) => bytes.subarray(position).copy(target),
    stat: () => ({ size: bytes.length, modified: 0 }),
    close() {},
  };
}
