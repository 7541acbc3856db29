// One HTTP request, and the rules for trying it again.
import { readFileSync } from "node:fs";
import http, { type IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import type { SecureContext } from "node:tls";
import { orElse } from "../../errors.ts";
import type { Failure, Request } from "../requests.ts";

const require = createRequire(import.meta.url);

const MOST_CONNECTIONS = 64;
const MOST_REDIRECTS = 10;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 5000;
const LONGEST_RETRY_AFTER_MS = 60_000;
/** A stall has taken long already, so it counts as this many attempts. */
const STALL_COST = 3;
/** A server that has never answered is more likely misnamed than restarting. */
const UNKNOWN_SERVER_COST = 2;
const TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504];
/** Errors of certificates and of invalid requests, which another attempt would only repeat. */
const LASTING_ERRORS = /CERT|SIGNATURE|^EPROTO$|^ERR_(TLS|SSL|INVALID|UNESCAPED)/;

export interface Patience {
  readonly attempts: number;
  /** How long a connection may be silent. */
  readonly timeoutMs: number;
}

export const DEFAULT_PATIENCE: Patience = { attempts: 10, timeoutMs: 30_000 };
export const HURRIED: Patience = { attempts: 5, timeoutMs: 3000 };

export class RequestFailure extends Error implements Failure {
  status?: number;
  code?: string;
  /** How many attempts it uses up. Undefined if it is not worth another. */
  cost?: number;
  retryAfterMs?: number;

  constructor(message: string, details: Partial<RequestFailure> = {}) {
    super(message);
    Object.assign(this, details);
  }
}

/** A file at a URL, or an object in a bucket. */
export interface Resource {
  readonly patience: Patience;
  /** Makes one attempt. It throws a `RequestFailure` unless the reply is a success. */
  request(request: Request, signal: AbortSignal): Promise<IncomingMessage>;
}

export interface Exchange {
  readonly origin: URL;
  /** With its query, and sent as it is: a URL would resolve the `..` in a key. */
  readonly path: string;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  /** Has further certificates to trust. */
  readonly caFile?: string;
  readonly timeoutMs: number;
}

const agents = new Map<string, http.Agent>();
const knownServers = new Set<string>();

function agentFor(protocol: string, caFile: string | undefined): http.Agent {
  const key = `${protocol}${caFile}`;
  if (!agents.has(key)) {
    const isSecure = protocol === "https:";
    const { Agent } = isSecure ? (require("node:https") as typeof http) : http;
    const trust = isSecure && caFile ? { secureContext: contextTrusting(caFile) } : {};
    agents.set(key, new Agent({ keepAlive: true, maxSockets: MOST_CONNECTIONS, ...trust }));
  }
  return agents.get(key)!;
}

/** Naming any certificates replaces Node's own, so those are named too. */
function contextTrusting(caFile: string): SecureContext {
  const tls = require("node:tls") as typeof import("node:tls");
  const extra = orElse([], () => [readFileSync(process.env.NODE_EXTRA_CA_CERTS!)]);
  return tls.createSecureContext({ ca: [...tls.rootCertificates, ...extra, readFileSync(caFile)] });
}

export function exchange(given: Exchange, signal: AbortSignal): Promise<IncomingMessage> {
  const { origin, path, method, headers, body, timeoutMs: timeout } = given;
  const { protocol, host, port } = origin;
  const hostname = origin.hostname.replace(/^\[|\]$/g, "");
  const agent = agentFor(protocol, given.caFile);
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let response: IncomingMessage | undefined;
    const request = http.request({
      protocol,
      hostname,
      port,
      path,
      method,
      headers,
      agent,
      timeout,
    });
    const abort = (): void => void request.destroy(signal.reason);
    signal.addEventListener("abort", abort);
    request.on("close", () => signal.removeEventListener("abort", abort));
    request.on("response", (arrived) => {
      knownServers.add(host);
      resolve((response = arrived));
    });
    request.on("timeout", () => {
      const message = `${host} sent nothing for ${timeout / 1000} s`;
      (response ?? request).destroy(new RequestFailure(message, { cost: STALL_COST }));
    });
    request.on("error", (error: NodeJS.ErrnoException) => {
      if (error instanceof RequestFailure) return reject(error);
      const { code = error.name } = error;
      const isUnknown = /^(ECONNREFUSED|ENOTFOUND)$/.test(code) && !knownServers.has(host);
      const cost = LASTING_ERRORS.test(code) ? undefined : isUnknown ? UNKNOWN_SERVER_COST : 1;
      reject(new RequestFailure(`the connection to ${host} failed (${code})`, { cost }));
    });
    request.end(body);
  });
}

/** Follows the redirects of a reply. `credentials` are headers that go to the first origin only. */
export async function followRedirects(
  response: IncomingMessage,
  first: Exchange,
  credentials: Readonly<Record<string, string>>,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  let url = new URL(first.origin.origin + first.path);
  for (let count = 0; isRedirect(response); count++) {
    response.resume();
    const { protocol } = url;
    const { location } = response.headers;
    if (count === MOST_REDIRECTS) throw new RequestFailure("its redirects go round in a circle");
    if (!URL.canParse(location!, url.href)) throw new RequestFailure("its redirect is not a URL");
    url = new URL(location!, url);
    if (url.protocol !== "https:" && url.protocol !== protocol) {
      throw new RequestFailure(`it redirects from ${protocol}// to ${url.protocol}//`);
    }
    const headers = { ...first.headers, ...(url.origin === first.origin.origin && credentials) };
    const path = url.pathname + url.search;
    response = await exchange({ ...first, origin: url, path, headers }, signal);
  }
  return response;
}

function isRedirect({ statusCode, headers }: IncomingMessage): boolean {
  return [301, 302, 303, 307, 308].includes(statusCode!) && headers.location !== undefined;
}

export function isSuccess({ statusCode }: IncomingMessage): boolean {
  return statusCode! >= 200 && statusCode! < 300;
}

/** The failure that a reply's status stands for. The server's own words could quote a secret. */
export function statusFailure({ statusCode: status, headers }: IncomingMessage): RequestFailure {
  const after = headers["retry-after"] ?? "";
  const wait = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now() || 0;
  return new RequestFailure(`the server replied ${status} ${http.STATUS_CODES[status!] ?? ""}`, {
    status,
    cost: TRANSIENT_STATUSES.includes(status!) ? 1 : undefined,
    retryAfterMs: Math.min(wait, LONGEST_RETRY_AFTER_MS),
  });
}

export function cutShort(): RequestFailure {
  return new RequestFailure("the connection was lost in the middle of a reply", { cost: 1 });
}

const ballast: unknown[] = [];

/**
 * A socket leaves buffers outside the heap, and V8 lets some 50 MB of them gather. Filling the young
 * generation in step with them has them freed after a few.
 */
function hastenCollection(bytes: number): void {
  ballast[0] = new Array(bytes >> 5);
}

/** Gives each piece of the body to `take`, until that returns true or the body ends. */
export function readBody(
  response: IncomingMessage,
  take: (piece: Buffer) => boolean | void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    response.on("data", (piece: Buffer) => {
      hastenCollection(piece.length);
      if (response.destroyed || take(piece) !== true) return;
      response.destroy();
      resolve();
    });
    response.on("end", resolve);
    response.on("error", (error) => reject(error instanceof RequestFailure ? error : cutShort()));
    if (response.destroyed) reject(cutShort());
  });
}

export async function textOf(response: IncomingMessage): Promise<string> {
  const pieces: Buffer[] = [];
  await readBody(response, (piece) => void pieces.push(piece));
  return Buffer.concat(pieces).toString();
}

/** Backs off exponentially, with jitter. An attempt that calls `progressed` starts the count anew. */
export async function withRetries<T>(
  { attempts }: Patience,
  signal: AbortSignal,
  attempt: (progressed: () => void) => Promise<T>,
): Promise<T> {
  let spent = 0;
  let failures = 0;
  const progressed = (): void => void (spent = failures = 0);
  for (;;) {
    try {
      return await attempt(progressed);
    } catch (error) {
      if (!(error instanceof RequestFailure) || error.cost === undefined) throw error;
      signal.throwIfAborted();
      failures++;
      if ((spent += error.cost) >= attempts) {
        if (failures > 1) error.message += `, in each of ${failures} attempts`;
        throw error;
      }
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS);
      const jittered = pause * (0.5 + Math.random() / 2);
      await sleep(Math.max(jittered, error.retryAfterMs ?? 0), undefined, { signal });
    }
  }
}
