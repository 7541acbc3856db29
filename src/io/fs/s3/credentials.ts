// Finds credentials in the AWS CLI's order. The SDK's providers take 0.1 to 0.3 s to load, so each
// is loaded only when it is the one to ask.
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";

const require = createRequire(import.meta.url);

/** Credentials are renewed this long before they expire. */
const RENEWAL_MARGIN_MS = 5 * 60_000;
const LEAST_RENEWAL_PAUSE_MS = 10_000;
const NEEDS_A_PROVIDER = /^(role_arn|credential_process|sso_session|sso_start_url|login_session)$/;

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

export type Profile = Readonly<Record<string, string | undefined>>;

/** Undefined stands for no credentials, with which public buckets can be read. */
type Find = () => Promise<Credentials | undefined>;

/** Keeps credentials until they are about to expire. */
export class CredentialCache {
  private current: Promise<Credentials | undefined> | undefined;
  private latest: Credentials | undefined;
  private renewAt = Infinity;

  constructor(private readonly find: Find) {}

  get(): Promise<Credentials | undefined> {
    if (this.current === undefined || Date.now() >= this.renewAt) this.current = this.renew();
    return this.current;
  }

  /** For credentials that the server calls expired. */
  reject(credentials: Credentials | undefined): void {
    if (credentials === this.latest) this.current = this.latest = undefined;
  }

  private async renew(): Promise<Credentials | undefined> {
    this.renewAt = Infinity;
    try {
      // An instance's metadata service that fails to answer looks like having no credentials.
      this.latest = (await this.find()) ?? this.latest;
    } catch (error) {
      // The old ones serve for as long as they last.
      if (!(Number(this.latest?.expiration) > Date.now())) {
        this.current = undefined;
        throw error;
      }
    }
    const expiry = this.latest?.expiration?.getTime() ?? Infinity;
    const soonest = Math.min(Date.now() + LEAST_RENEWAL_PAUSE_MS, (Date.now() + expiry) / 2);
    this.renewAt = Math.max(expiry - RENEWAL_MARGIN_MS, soonest);
    return this.latest;
  }
}

function profileName(): string | undefined {
  return process.env.AWS_PROFILE || process.env.AWS_DEFAULT_PROFILE || undefined;
}

/** The profile's settings. The endpoint in its section of services is `s3.endpoint_url`. */
export async function loadProfile(): Promise<Profile | undefined> {
  const isFilled = (path: string | undefined, name: string): boolean =>
    Boolean(
      statSync((path || join("~", ".aws", name)).replace(/^~/, homedir()), {
        throwIfNoEntry: false,
      })?.size,
    );
  const { AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE } = process.env;
  if (
    !isFilled(AWS_CONFIG_FILE, "config") &&
    !isFilled(AWS_SHARED_CREDENTIALS_FILE, "credentials")
  ) {
    return undefined;
  }
  const loader =
    require("@smithy/shared-ini-file-loader") as typeof import("@smithy/shared-ini-file-loader");
  const sections = await loader.parseKnownFiles({ ignoreCache: true });
  const profile = sections[profileName() ?? "default"];
  return profile && { ...profile, ...sections[`services.${profile.services}`] };
}

export function keysOf(
  accessKeyId: string | undefined,
  secretAccessKey: string | undefined,
  sessionToken: string | undefined,
  source: string,
): Credentials | undefined {
  if (!accessKeyId && !secretAccessKey) return undefined;
  if (!accessKeyId || !secretAccessKey) {
    throw new Error(`only one of the access key and the secret key is set in ${source}`);
  }
  return {
    accessKeyId: accessKeyId.trim(),
    secretAccessKey: secretAccessKey.trim(),
    sessionToken: sessionToken?.trim() || undefined,
  };
}

export async function findCredentials(region: string): Promise<Credentials | undefined> {
  const { env } = process;
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = env;
  const keys = keysOf(
    AWS_ACCESS_KEY_ID,
    AWS_SECRET_ACCESS_KEY,
    AWS_SESSION_TOKEN,
    "the environment",
  );
  if (keys !== undefined) return keys;

  const name = profileName();
  const profile = await loadProfile();
  const source = `the profile "${name ?? "default"}"`;
  if (name !== undefined && name !== "default" && profile === undefined) {
    throw new Error(
      `${source}, which AWS_PROFILE names, is in neither ~/.aws/config nor ~/.aws/credentials`,
    );
  }
  const options = { profile: name, ignoreCache: true, clientConfig: { region } };
  if (env.AWS_WEB_IDENTITY_TOKEN_FILE && !profile?.role_arn) {
    return ask(
      "the web identity token",
      require("@aws-sdk/credential-provider-web-identity").fromTokenFile(options),
    );
  }
  if (Object.keys(profile ?? {}).some((key) => NEEDS_A_PROVIDER.test(key))) {
    return ask(source, require("@aws-sdk/credential-provider-ini").fromIni(options));
  }
  const { aws_access_key_id, aws_secret_access_key, aws_session_token } = profile ?? {};
  const stored = keysOf(aws_access_key_id, aws_secret_access_key, aws_session_token, source);
  if (stored !== undefined) return stored;

  if (env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || env.AWS_CONTAINER_CREDENTIALS_FULL_URI) {
    return ask("the container", require("@aws-sdk/credential-provider-http").fromHttp({}));
  }
  if (env.AWS_EC2_METADATA_DISABLED?.toLowerCase() === "true") return undefined;
  const ofInstance: Find = require("@smithy/credential-provider-imds").fromInstanceMetadata({
    profile: name,
  });
  // Outside EC2 nothing answers.
  return ofInstance().catch(() => undefined);
}

async function ask(source: string, provider: Find): Promise<Credentials | undefined> {
  try {
    return await provider();
  } catch (error) {
    const { message, name } = error as Error;
    // The command line of a process, what it printed, and a reply that is not JSON may hold secrets.
    const reason = /Command failed/.test(message)
      ? "its credential_process failed"
      : /JSON/.test(message)
        ? "the answer was not valid JSON"
        : message.split("\n", 1)[0] || name;
    throw new Error(`${source} gave no credentials: ${reason}`, { cause: error });
  }
}
