// S3's operations on objects, by their qualified paths.
import { SparkException } from "../../../common/errors.ts";
import type { FileStatus } from "../file-system.ts";
import type { Reply, Request, S3Address, S3Settings } from "../remote/requests.ts";
import { start, type Transfer } from "../remote/transfers.ts";
import { element, elements, field } from "./xml.ts";

/** S3's limit for one request. */
const KEYS_PER_REMOVAL = 1000;
const MOST_SINGLE_REMOVALS = 8;

export interface StoredObject extends FileStatus {
  readonly path: string;
}

/** Objects, and the common prefixes of others, as paths that end in a slash. */
export interface Contents {
  readonly objects: StoredObject[];
  readonly prefixes: string[];
}

export interface Page extends Contents {
  /** The query that gives the next page, if there is one. */
  readonly next: Record<string, string> | undefined;
}

export interface PendingUpload {
  readonly path: string;
  readonly uploadId: string;
}

/** What the paths inside a folder start with. */
export function prefixOf(folder: string): string {
  return folder.endsWith("/") ? folder : `${folder}/`;
}

/** The bucket's root, as in `s3://lake/`, and the key. */
export function splitPath(path: string): [root: string, key: string] {
  const root = prefixOf(/^\w+:\/\/[^/]*/.exec(path)![0]);
  return [root, path.slice(root.length)];
}

export function statusOf({ headers }: Reply): FileStatus {
  const modified = Date.parse(headers["last-modified"] ?? "") || 0;
  return { size: Number(headers["content-length"]), modified, etag: headers.etag };
}

/** Throws only once all have ended, so that no request arrives after the clean-up that follows. */
export function finishAll(transfers: readonly Transfer<unknown>[], doing: string): void {
  const failed = transfers.filter(({ failure }) => failure && failure.status !== 404);
  failed[0]?.result(doing);
}

/** Wherever `doing` is a parameter, it completes "Cannot …". */
export class S3Client {
  constructor(
    private readonly settings: () => S3Settings,
    private readonly isHurried = false,
  ) {}

  /** A client that gives up soon. */
  hurried(): S3Client {
    return new S3Client(this.settings, true);
  }

  addressOf(path: string): S3Address {
    const [root, key] = splitPath(path);
    return { bucket: root.split("/")[2], key, settings: this.settings() };
  }

  send(path: string, request: Request): Transfer<Reply> {
    return start("send", this.addressOf(path), { ...request, isHurried: this.isHurried });
  }

  /** Undefined if there is no such object. */
  find(method: "GET" | "HEAD", path: string, doing: string): Reply | undefined {
    const transfer = this.send(path, { method });
    return transfer.failure?.status === 404 ? undefined : transfer.result(doing);
  }

  /** Unless it is `deep`, what lies in subfolders is given as their prefixes. */
  requestPage(prefix: string, deep = false, from: Page["next"] = {}): Transfer<Reply> {
    const [root, key] = splitPath(prefix);
    // Keys may hold characters that XML cannot.
    const query = { "list-type": "2", "encoding-type": "url", prefix: key, ...from };
    return this.send(root, { method: "GET", query: deep ? query : { ...query, delimiter: "/" } });
  }

  /** All that has the prefix. `first` is the first page, if that has been fetched. */
  list(
    prefix: string,
    doing: string,
    { deep = false, first }: { deep?: boolean; first?: Page } = {},
  ): Contents {
    const fetch = (from?: Page["next"]): Page =>
      parsePage(prefix, this.requestPage(prefix, deep, from).result(doing));
    const pages = [first ?? fetch()];
    for (let next; (next = pages.at(-1)!.next);) pages.push(fetch(next));
    return {
      objects: pages.flatMap(({ objects }) => objects),
      prefixes: [...new Set(pages.flatMap(({ prefixes }) => prefixes))],
    };
  }

  /** The paths are in one bucket. One that is missing is no error. */
  removeAll(paths: readonly string[], doing: string): void {
    const oneByOne = (some: readonly string[]): void =>
      finishAll(
        some.map((path) => this.send(path, { method: "DELETE" })),
        doing,
      );
    if (paths.length <= MOST_SINGLE_REMOVALS) return oneByOne(paths);
    for (let at = 0; at < paths.length; at += KEYS_PER_REMOVAL) {
      const some = paths.slice(at, at + KEYS_PER_REMOVAL);
      const keys = some.map((path) => `<Object>${element("Key", splitPath(path)[1])}</Object>`);
      const body = `<Delete><Quiet>true</Quiet>${keys.join("")}</Delete>`;
      const removal = this.send(splitPath(some[0])[0], {
        method: "POST",
        query: { delete: "" },
        body,
      });
      // Not every store removes many keys at once.
      if (removal.failure !== undefined) oneByOne(some);
    }
  }

  removeTree(folder: string, doing: string): void {
    const { objects } = this.list(prefixOf(folder), doing, { deep: true });
    this.removeAll(
      objects.map(({ path }) => path),
      doing,
    );
  }

  listUploads(prefix: string, doing: string): PendingUpload[] {
    const [root, key] = splitPath(prefix);
    const uploads: PendingUpload[] = [];
    for (let from = {}; ;) {
      const query = { uploads: "", prefix: key, ...from };
      const { text } = this.send(root, { method: "GET", query }).result(doing);
      for (const upload of elements(text, "Upload")) {
        uploads.push({ path: root + field(upload, "Key"), uploadId: field(upload, "UploadId")! });
      }
      const marker = field(text, "NextUploadIdMarker");
      if (field(text, "IsTruncated") !== "true" || !marker) return uploads;
      from = { "key-marker": field(text, "NextKeyMarker") ?? "", "upload-id-marker": marker };
    }
  }

  abortUpload({ path, uploadId }: PendingUpload): Transfer<Reply> {
    return this.send(path, { method: "DELETE", query: { uploadId } });
  }
}

export function parsePage(prefix: string, { text }: Reply): Page {
  const [root] = splitPath(prefix);
  const isEncoded = field(text, "EncodingType") === "url";
  const pathOf = (key: string): string =>
    root + (isEncoded ? decodeURIComponent(key.replaceAll("+", " ")) : key);
  const objects = elements(text, "Contents").map((xml) => ({
    path: pathOf(field(xml, "Key")!),
    size: Number(field(xml, "Size")),
    // In whole seconds, as the header of an object has it.
    modified: 1000 * Math.floor(Date.parse(field(xml, "LastModified") ?? "") / 1000) || 0,
    etag: field(xml, "ETag")?.replace(/^(?!"|W\/).+/, '"$&"'),
  }));
  const prefixes = elements(text, "CommonPrefixes").map((xml) => pathOf(field(xml, "Prefix")!));
  if (field(text, "IsTruncated") !== "true") return { objects, prefixes, next: undefined };
  const token = field(text, "NextContinuationToken");
  if (token) return { objects, prefixes, next: { "continuation-token": token } };
  throw new SparkException(
    `Cannot list ${prefix}: the server cut the listing short, and does not say how to go on.`,
  );
}
