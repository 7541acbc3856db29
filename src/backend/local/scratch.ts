/** The private folder of a run, and the clearing of those that dead runs left. */
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { hasEnded } from "../../io/processes.ts";
import { SparkException } from "../../records/errors.ts";

/** A process id means something only on its own machine, and in its own container. */
function prefix(): string {
  let namespace = "";
  try {
    namespace = readlinkSync("/proc/self/ns/pid");
  } catch {
    // Only Linux has them.
  }
  return `vonk-${crc32(hostname() + namespace).toString(36)}-`;
}

/** As in Spark, `localDir` may be a list. vonk uses its first folder. */
export function createScratch(localDir: string): string {
  const parent = resolve(localDir.split(",")[0].trim());
  try {
    mkdirSync(parent, { recursive: true });
    const scratch = mkdtempSync(join(parent, `${prefix()}${process.pid}-`));
    removeAbandoned(parent);
    return scratch;
  } catch (cause) {
    throw new SparkException(
      `Cannot make a scratch folder in ${parent}: ${(cause as Error).message}. ` +
        "Set spark.local.dir to a folder that can be written and has room.",
      { cause },
    );
  }
}

function removeAbandoned(parent: string): void {
  const pattern = new RegExp(`^${prefix()}(\\d+)-\\w{6}$`);
  try {
    for (const name of readdirSync(parent)) {
      const pid = pattern.exec(name)?.[1];
      if (pid === undefined || !hasEnded(Number(pid))) continue;
      const path = join(parent, name);
      const { uid } = lstatSync(path);
      if (uid === (process.getuid?.() ?? uid)) removeNow(path);
    }
  } catch {
    // Another run may be clearing them too.
  }
}

/** The retries are for an executor that is being killed, and may still add a file. */
const REMOVAL = { recursive: true, force: true, maxRetries: 3, retryDelay: 20 };

/** Never throws: a job's outcome matters more, and a later run clears what is left. */
export function removeNow(path: string): void {
  for (let attempt = 0; attempt < 2; attempt++) {
    try {
      return rmSync(path, REMOVAL);
    } catch {
      continue;
    }
  }
}

export function removeLater(path: string): Promise<void> {
  return rm(path, REMOVAL).catch(() => {});
}
