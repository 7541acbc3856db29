// Files behind http:// and https:// URLs.
import { createWriteStream } from "node:fs";
import type { IncomingMessage } from "node:http";
import type { Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { unescape } from "node:querystring";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { FileStatus } from "../../file-system.ts";
import type { Request } from "../requests.ts";
import {
  cutShort,
  DEFAULT_PATIENCE,
  exchange,
  followRedirects,
  isSuccess,
  RequestFailure,
  type Resource,
  statusFailure,
  withRetries,
} from "./exchange.ts";
import { describeReply } from "./ranges.ts";

/** Readers know zstd by its first bytes, so it is left as it is. */
const DECODERS: Readonly<Record<string, (() => Transform) | null>> = {
  gzip: createUnzip,
  "x-gzip": createUnzip,
  deflate: createUnzip,
  br: createBrotliDecompress,
  zstd: null,
};

export class WebResource implements Resource {
  readonly patience = DEFAULT_PATIENCE;
  private readonly url: URL;

  constructor(url: string) {
    this.url = new URL(url);
  }

  async request(
    { method, headers: given }: Request,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const { url } = this;
    const headers: Record<string, string> = { ...given, "accept-encoding": "identity" };
    headers["user-agent"] = "vonk";
    // A server that redirects would compare it with an ETag of its own. The reply's is checked.
    delete headers["if-match"];
    const login = Buffer.from(unescape(`${url.username}:${url.password}`)).toString("base64");
    const credentials: Record<string, string> =
      url.username || url.password ? { authorization: `Basic ${login}` } : {};
    const { timeoutMs } = this.patience;
    const first = { origin: url, path: url.pathname + url.search, method, headers, timeoutMs };
    const reply = await exchange({ ...first, headers: { ...headers, ...credentials } }, signal);
    const response = await followRedirects(reply, first, credentials, signal);
    if (isSuccess(response)) return response;
    response.destroy();
    const failure = statusFailure(response);
    if (failure.status === 401 || failure.status === 403) {
      failure.message = `access is denied (${failure.status}). If the URL is signed, it may have expired`;
    }
    throw failure;
  }

  /** It asks for one byte, since HEAD is not allowed everywhere, and never by a URL signed for GET. */
  probe(signal: AbortSignal): Promise<FileStatus | undefined> {
    return withRetries(this.patience, signal, async () => {
      try {
        const response = await this.request(
          { method: "GET", headers: { range: "bytes=0-0" } },
          signal,
        );
        const [start, status] = describeReply(response);
        const isPartial = response.statusCode === 206;
        if (isPartial) response.resume();
        else response.destroy();
        const isUsable = isPartial && start === 0 && status.size > 0;
        return isUsable && codingsOf(response).length === 0 ? status : undefined;
      } catch (error) {
        // An empty file has no first byte, and some servers refuse every range.
        if ([400, 416, 501].includes((error as RequestFailure).status!)) return undefined;
        throw error;
      }
    });
  }

  download(path: string, signal: AbortSignal): Promise<void> {
    return withRetries(this.patience, signal, async () => {
      const response = await this.request({ method: "GET" }, signal);
      const decoders = codingsOf(response).flatMap((coding) => DECODERS[coding]?.() ?? []);
      const file = createWriteStream(path);
      try {
        await pipeline([response, ...decoders.reverse(), file]);
      } catch (error) {
        // The next attempt must not share the file with a write that is still under way.
        if (!file.closed) await new Promise<void>((resolve) => file.once("close", resolve));
        const { code = "", syscall } = error as NodeJS.ErrnoException;
        if (error instanceof RequestFailure) throw error;
        if (/^(ECONNRESET|Z_BUF_ERROR|HPE_|ERR_STREAM)/.test(code)) throw cutShort();
        throw new RequestFailure(
          syscall
            ? `its copy cannot be written to spark.local.dir (${code})`
            : `it is not in the Content-Encoding that the server names (${code})`,
        );
      }
    });
  }
}

/** Servers also put names here that are no codings, such as `utf-8`. */
function codingsOf({ headers }: IncomingMessage): string[] {
  const names = (headers["content-encoding"] ?? "").toLowerCase().split(/\s*,\s*/);
  return names.filter((name) => Object.hasOwn(DECODERS, name));
}
