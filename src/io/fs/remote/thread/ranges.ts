import type { IncomingMessage } from "node:http";
import type { FileStatus } from "../../file-system.ts";
import { CHANGED } from "../requests.ts";
import { copyInto } from "../shared-buffers.ts";
import { cutShort, readBody, RequestFailure, type Resource, withRetries } from "./exchange.ts";

/** The object is gone, is another one, or has become too short. */
const CHANGED_STATUSES = [404, 410, 412, 416];

/** Where a reply's body starts in the file, and the file's status. The size may be NaN. */
export function describeReply({ statusCode, headers }: IncomingMessage): [number, FileStatus] {
  const [, start, total] = /^bytes (\d+)-\d+\/(\d+)?/.exec(headers["content-range"] ?? "") ?? [];
  const isPartial = statusCode === 206;
  const size = Number(isPartial ? total : headers["content-length"]);
  const modified = Date.parse(headers["last-modified"] ?? "") || 0;
  return [isPartial ? Number(start) : 0, { size, modified, etag: headers.etag }];
}

/** After a failure it goes on from the byte where it stopped. */
export function fetchRange(
  resource: Resource,
  version: FileStatus,
  position: number,
  target: Uint8Array,
  signal: AbortSignal,
  onArrived: (count: number) => void,
): Promise<void> {
  const changed = (): RequestFailure => new RequestFailure("it has changed", { code: CHANGED });
  const end = position + target.length;
  let at = position;
  return withRetries(resource.patience, signal, async (progressed) => {
    const headers = {
      range: `bytes=${at}-${end - 1}`,
      ...(version.etag && { "if-match": version.etag }),
    };
    const response = await resource.request({ method: "GET", headers }, signal).catch((error) => {
      throw CHANGED_STATUSES.includes(error.status) ? changed() : error;
    });
    const [start, found] = describeReply(response);
    if (!isSameVersion(version, found) || !(start <= at)) {
      response.destroy();
      throw start <= at ? changed() : new RequestFailure("the server sent another range");
    }
    // A server may ignore the range, and send more than was asked for.
    let next = start;
    await readBody(response, (piece) => {
      const wanted = piece.subarray(Math.max(0, at - next), Math.max(0, end - next));
      copyInto(target, at - position, wanted);
      at += wanted.length;
      next += piece.length;
      if (wanted.length > 0) progressed();
      onArrived(at - position);
      return next > end;
    }).catch((error) => {
      if (at < end) throw error;
    });
    if (at < end) throw cutShort();
  });
}

/** Not every server acts on `If-Match`. */
function isSameVersion(listed: FileStatus, found: FileStatus): boolean {
  if (found.size !== listed.size && !Number.isNaN(found.size)) return false;
  const bare = (etag: string): string => etag.replace(/^W\/|"/g, "");
  if (listed.etag && found.etag) return bare(listed.etag) === bare(found.etag);
  return !listed.modified || !found.modified || listed.modified === found.modified;
}
