// Requests to S3, as the transfer thread makes them: addressed, signed, and with their errors explained.
import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import aws4 from "aws4";
import type { Reply, Request, S3Address, S3Settings } from "../remote/requests.ts";
import {
  cutShort,
  type Exchange,
  exchange,
  followRedirects,
  HURRIED,
  isSuccess,
  type Patience,
  RequestFailure,
  type Resource,
  statusFailure,
  textOf,
  withRetries,
} from "../remote/thread/exchange.ts";
import { type Access, accessOf, patienceOf, settingsFor } from "./access.ts";
import type { Credentials } from "./credentials.ts";
import { field } from "./xml.ts";

const TRANSIENT_CODES =
  /^(SlowDown|InternalError|ServiceUnavailable|RequestTimeout|OperationAborted|ConditionalRequestConflict|IncompleteBody|BadDigest|Throttling\w*|RequestLimitExceeded)$/;
const EXPIRED_CODES = /^(ExpiredToken\w*|TokenRefreshRequired|InvalidToken)$/;
/** The region, the conditions, the credentials and the clock may each need one correction. */
const MOST_CORRECTIONS = 4;
/** S3 allows 15 minutes. */
const TOLERATED_SKEW_MS = 5 * 60_000;
const HOST_LABEL = /^[a-z\d][a-z\d-]*$/;

export class S3Resource implements Resource {
  readonly patience: Patience;
  private readonly settings: S3Settings;

  constructor(private readonly address: S3Address) {
    this.settings = settingsFor(address.bucket, address.settings);
    this.patience = patienceOf(this.settings);
  }

  /** For a reply that is small enough to hold. */
  send(request: Request, signal: AbortSignal): Promise<Reply> {
    return withRetries(request.isHurried ? HURRIED : this.patience, signal, async () => {
      const response = await this.request(request, signal);
      const text = await textOf(response);
      const isXml = request.method === "POST" || (request.method === "GET" && !this.address.key);
      // S3 may send its status before it knows the outcome, and then an error as the body.
      if (isXml && /^\s*(<\?[^>]*>\s*)?<Error>/.test(text)) throw this.failure(response, text);
      if (isXml && !/(Result>|<\w+Result[^>]*\/>)\s*$/.test(text)) throw cutShort();
      // A removal of many keys has an outcome for each, and can be repeated whole.
      if (isXml && text.includes("<Error>")) throw this.failure(response, text);
      return { headers: response.headers as Reply["headers"], text };
    });
  }

  /** Writes an object again if it still exists. It takes no signal, so no write outlives the call. */
  async renew(body: string): Promise<void> {
    const { signal } = new AbortController();
    // In a bucket that is encrypted with KMS, each write gives another ETag.
    const { etag } = (await this.send({ method: "HEAD", isHurried: true }, signal)).headers;
    const headers = etag ? { "if-match": etag } : undefined;
    await this.send({ method: "PUT", headers, body, isHurried: true }, signal);
  }

  async request(request: Request, signal: AbortSignal): Promise<IncomingMessage> {
    const access = await accessOf(this.settings);
    const { regions } = access.learnt;
    const { bucket } = this.address;
    for (let corrections = 0; ; corrections++) {
      const credentials = await access.credentials.get();
      const region = regions.get(bucket) ?? access.region;
      const plain = this.exchangeFor(request, access, region);
      const { clockOffset } = access.learnt;
      const signed = credentials ? sign(plain, credentials, region, clockOffset) : plain;
      let response = await exchange(signed, signal);
      const named = response.headers["x-amz-bucket-region"] as string | undefined;
      if ((named ?? region) === region && plain.body === undefined) {
        response = await followRedirects(response, plain, {}, signal);
      }
      if (isSuccess(response)) return response;

      const text = await textOf(response);
      const failure = this.failure(response, text, credentials ?? null);
      const home = named ?? field(text, "Region") ?? region;
      const offset = Date.parse(response.headers.date ?? "") - Date.now();
      // The reply to HEAD has no body, so it names no code.
      const mayHaveExpired = failure.code
        ? EXPIRED_CODES.test(failure.code)
        : failure.status === 400 && credentials?.sessionToken;
      if (corrections === MOST_CORRECTIONS) throw failure;
      if (home !== region && HOST_LABEL.test(home)) regions.set(bucket, home);
      else if (failure.status === 501 && isConditional(request)) request = unconditional(request);
      else if (mayHaveExpired) access.credentials.reject(credentials);
      else if (failure.status === 403 && Math.abs(offset - clockOffset) > TOLERATED_SKEW_MS) {
        access.learnt.clockOffset = offset;
      } else throw failure;
    }
  }

  private exchangeFor(request: Request, access: Access, region: string): Exchange {
    const { bucket, key } = this.address;
    const { method, query = {}, body } = request;
    const domain = region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    const origin = new URL(access.endpoint ?? `https://s3.${region}.${domain}`);
    const isAddress = /^(localhost|[\d.]+|\[.*\])$/.test(origin.hostname);
    const isPathStyle = access.isPathStyle ?? !/\.amazonaws\.com(\.cn)?$/.test(origin.hostname);
    // A certificate for *.host does not cover a bucket with a dot in its name.
    const isInHost = !isPathStyle && !isAddress && HOST_LABEL.test(bucket);
    if (isInHost) origin.hostname = `${bucket}.${origin.hostname}`;
    const names = [...(isInHost ? [] : [bucket]), ...(key === "" ? [] : key.split("/"))];
    const pairs = Object.entries(query).map(([name, value]) => `${name}=${escaped(value)}`);
    const path =
      `${origin.pathname.replace(/\/$/, "")}/${names.map(escaped).join("/")}` +
      (pairs.length > 0 ? `?${pairs.join("&")}` : "");

    const headers: Record<string, string> = { ...request.headers, "user-agent": "vonk" };
    if (this.settings["requester.pays.enabled"] === "true")
      headers["x-amz-request-payer"] = "requester";
    if (body !== undefined) {
      // Every store knows this checksum, while many reject the newer ones.
      headers["content-md5"] = createHash("md5").update(body).digest("base64");
      headers["content-length"] = String(Buffer.byteLength(body));
    }
    const { timeoutMs } = request.isHurried ? HURRIED : this.patience;
    return { origin, path, method, headers, body, timeoutMs, caFile: process.env.AWS_CA_BUNDLE };
  }

  /** `credentials` is null for a request that had none. */
  private failure(
    response: IncomingMessage,
    text: string,
    credentials?: Credentials | null,
  ): RequestFailure {
    const failure = statusFailure(response);
    const code = (failure.code = /^[\w.]+$/.exec(field(text, "Code") ?? "")?.[0]);
    const { status } = failure;
    if (TRANSIENT_CODES.test(code ?? "")) failure.cost = 1;
    if (code === "NoSuchBucket") {
      failure.message = `the bucket "${this.address.bucket}" does not exist. Check its name, and the endpoint`;
    } else if (EXPIRED_CODES.test(code ?? "")) {
      failure.message = `the credentials have expired, or are not valid (${code}). Renew them`;
    } else if (code === "InvalidObjectState") {
      failure.message = "the object is archived. Restore it first";
    } else if (status === 401 || status === 403 || code === "AccessDenied") {
      failure.status = 403;
      failure.message = `access is denied (${code ?? status}). ${adviceOn(code, credentials)}`;
    } else if (status! >= 300 && status! < 400) {
      failure.message += ". Set the endpoint or the region that the bucket is in";
    } else if (code !== undefined) {
      failure.message = `the server replied ${code} (${status})`;
      const said = field(text, "Message") ?? "";
      // Only plain words are passed on, since a server may quote the request.
      if (failure.cost === undefined && /^[\w' ,.:-]{1,200}$/.test(said) && !/\w{20}/.test(said)) {
        failure.message += `: ${said}`;
      }
    }
    return failure;
  }
}

function isConditional({ headers = {} }: Request): boolean {
  return Object.keys(headers).some((name) => name.startsWith("if-"));
}

/** For a store without conditional requests. */
function unconditional(request: Request): Request {
  const headers = Object.entries(request.headers!).filter(([name]) => !name.startsWith("if-"));
  return { ...request, headers: Object.fromEntries(headers) };
}

function adviceOn(code: string | undefined, credentials: Credentials | null | undefined): string {
  if (credentials === null) {
    return "No credentials were found: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
  }
  if (code === "InvalidAccessKeyId") return "The server does not know the access key";
  if (code === "SignatureDoesNotMatch") return "The secret key is not that of the access key";
  return "Check which credentials are in use, and what their policy and the bucket's allow";
}

function sign(
  plain: Exchange,
  credentials: Credentials,
  region: string,
  clockOffset: number,
): Exchange {
  const { origin, path, method } = plain;
  const headers = {
    ...plain.headers,
    "X-Amz-Content-Sha256": "UNSIGNED-PAYLOAD",
    "X-Amz-Date": new Date(Date.now() + clockOffset).toISOString().replace(/[:-]|\.\d+/g, ""),
  };
  const request = { service: "s3", region, host: origin.host, path, method, headers };
  return { ...plain, headers: aws4.sign(request, credentials).headers as Record<string, string> };
}

/** All but RFC 3986's unreserved characters, as a signature needs it. */
function escaped(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (it) => `%${it.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
