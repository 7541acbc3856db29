// Workers reach S3 with the driver's credentials. Those stay in the bridge, which tasks ask for
// them, so they are in none of the settings, properties and files that Spark shows or keeps.
import { orElse } from "../../io/fs/errors.ts";
import type { FileSystems } from "../../io/fs/file-systems.ts";
import type { S3Settings } from "../../io/fs/remote/requests.ts";
import type { CallJvm, Head } from "./messages.ts";

/** Secrets.java knows this type of message. */
const S3_ACCESS = "s3Access";
/** Far shorter than the time before their expiry at which the driver renews credentials. */
const SHARE_EVERY_MS = 5000;
const ASK_EVERY_MS = 1000;

/** In the driver. Call it before each job, and it goes on until the returned function is called. */
export function shareS3Access(systems: FileSystems, send: (head: Head) => void): () => void {
  const share = (): void => {
    // A task reports what it then lacks, and a job that has no use for S3 goes on.
    const settings = orElse(undefined, () => systems.resolvedS3Settings());
    if (settings !== undefined) send({ type: S3_ACCESS, settings: JSON.stringify(settings) });
  };
  share();
  const timer = setInterval(share, SHARE_EVERY_MS).unref();
  return () => clearInterval(timer);
}

/** On a worker. */
export function driversS3Settings(call: CallJvm): () => S3Settings {
  let settings: S3Settings = {};
  let askedAt = -Infinity;
  return () => {
    if (performance.now() - askedAt < ASK_EVERY_MS) return settings;
    const shared = call<{ settings?: string }>({ type: S3_ACCESS }).head.settings;
    askedAt = performance.now();
    return (settings = shared ? JSON.parse(shared) : settings);
  };
}
