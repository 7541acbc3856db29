// Where a bucket is, and who asks for it: by Spark's settings, else as the AWS CLI would find it.
import type { S3Settings } from "../remote/requests.ts";
import { DEFAULT_PATIENCE, type Patience } from "../remote/thread/exchange.ts";
import { CredentialCache, findCredentials, keysOf, loadProfile } from "./credentials.ts";

/** Marks the settings that a driver has resolved, to which a worker adds nothing of its own. */
const RESOLVED = "vonk.resolved";
const ANONYMOUS = /^[\w.]*Anonymous\w*CredentialsProvider$/;
/** A job may change these between two requests. */
const VARIABLES = [
  "ACCESS_KEY_ID",
  "SECRET_ACCESS_KEY",
  "SESSION_TOKEN",
  "PROFILE",
  "CONFIG_FILE",
  "SHARED_CREDENTIALS_FILE",
  "REGION",
  "DEFAULT_REGION",
  "ENDPOINT_URL",
  "ENDPOINT_URL_S3",
].map((name) => `AWS_${name}`);
const MILLISECONDS: Readonly<Record<string, number>> = { "": 1, ms: 1, s: 1000, m: 60_000 };

export interface Access {
  /** Undefined for Amazon's own, which depends on the region. */
  readonly endpoint: URL | undefined;
  readonly region: string;
  readonly isPathStyle: boolean | undefined;
  readonly credentials: CredentialCache;
  /** What servers have told: the regions of buckets, and how far their clock is ahead. */
  readonly learnt: { readonly regions: Map<string, string>; clockOffset: number };
}

const known = new Map<string, Promise<Access>>();

/** With the settings of the form `bucket.NAME.endpoint` in place of the general ones. */
export function settingsFor(bucket: string, settings: S3Settings): S3Settings {
  const prefix = `bucket.${bucket}.`;
  const own = Object.entries(settings).flatMap(([name, value]) =>
    name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
  );
  const hasOwnKeys = `${prefix}access.key` in settings;
  return { ...settings, ...(hasOwnKeys && { "session.token": "" }), ...Object.fromEntries(own) };
}

export function accessOf(settings: S3Settings): Promise<Access> {
  const key = JSON.stringify([settings, VARIABLES.map((name) => process.env[name])]);
  if (!known.has(key)) known.set(key, findAccess(settings));
  return known.get(key)!;
}

export function patienceOf(settings: S3Settings): Patience {
  const retries = Number.parseInt(settings["retry.limit"]);
  const attempts = retries >= 0 ? retries + 1 : Number(process.env.AWS_MAX_ATTEMPTS);
  const [, count, unit] = /^(\d+)\s*([a-z]*)$/.exec(settings["connection.timeout"] ?? "") ?? [];
  return {
    attempts: attempts || DEFAULT_PATIENCE.attempts,
    timeoutMs: Number(count) * MILLISECONDS[unit] || DEFAULT_PATIENCE.timeoutMs,
  };
}

export async function resolveSettings(settings: S3Settings): Promise<S3Settings> {
  const { endpoint, region, isPathStyle, credentials } = await accessOf(settings);
  const keys = await credentials.get();
  return {
    ...settings,
    ...(isPathStyle !== undefined && { "path.style.access": String(isPathStyle) }),
    [RESOLVED]: "true",
    endpoint: endpoint?.href ?? "",
    "endpoint.region": region,
    "access.key": keys?.accessKeyId ?? "",
    "secret.key": keys?.secretAccessKey ?? "",
    "session.token": keys?.sessionToken ?? "",
  };
}

async function findAccess(settings: S3Settings): Promise<Access> {
  const isResolved = RESOLVED in settings;
  const env = isResolved ? {} : process.env;
  const profile = (isResolved ? undefined : await loadProfile()) ?? {};
  const ignoresConfigured =
    env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS ?? profile.ignore_configured_endpoint_urls;
  const configured =
    env.AWS_ENDPOINT_URL_S3 ||
    env.AWS_ENDPOINT_URL ||
    profile["s3.endpoint_url"] ||
    profile.endpoint_url;
  const endpoint = settings.endpoint || (ignoresConfigured === "true" ? undefined : configured);
  const region =
    settings["endpoint.region"] ||
    env.AWS_REGION ||
    env.AWS_DEFAULT_REGION ||
    profile.region ||
    "us-east-1";
  if (!/^[\w-]+$/.test(region)) throw new Error(`"${region}" is not the name of a region`);
  const style =
    settings["path.style.access"] ??
    { path: "true", virtual: "false" }[profile["s3.addressing_style"]!];

  const credentials = new CredentialCache(async () => {
    if (ANONYMOUS.test(settings["aws.credentials.provider"] ?? "")) return undefined;
    const { "access.key": id, "secret.key": secret, "session.token": token } = settings;
    const keys = keysOf(id, secret, token, "spark.hadoop.fs.s3a");
    return keys ?? (isResolved ? undefined : findCredentials(region));
  });
  return {
    endpoint: endpoint
      ? endpointUrl(endpoint, settings["connection.ssl.enabled"] !== "false")
      : undefined,
    region,
    isPathStyle: style === undefined ? undefined : style.toLowerCase() === "true",
    credentials,
    learnt: { regions: new Map(), clockOffset: 0 },
  };
}

/** Hadoop's setting may be only a host. */
function endpointUrl(given: string, isSecure: boolean): URL | undefined {
  const text = given.includes("://") ? given : `${isSecure ? "https" : "http"}://${given}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text)) {
    throw new Error("the endpoint that is set for S3 is not an http:// or https:// URL");
  }
  const url = new URL(text);
  return url.origin === "https://s3.amazonaws.com" ? undefined : url;
}
