import { once } from "node:events";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { SparkContext } from "../api/context.ts";
import { describe } from "../records/describe.ts";
import { SparkException } from "../records/errors.ts";
import { importJob } from "./loader/load.ts";

export type JobFunction = (sc: SparkContext, args: string[]) => unknown;

const JOB_FORM = "export default defineJob((sc, args) => …)";

/** Resolves to the file's job function, or, if it is a plain script, runs it to its end. */
export async function loadJobFile(path: string, args: string[]): Promise<JobFunction | undefined> {
  process.argv = [process.execPath, path, ...args];
  const exported = (await importJob(path)) as Record<string, unknown>;
  const job = defaultExportOf(exported);
  if (typeof job === "function") return job as JobFunction;
  if (job !== undefined) {
    throw new SparkException(
      `The default export of ${basename(path)} is ${describe(job)}, not a function. Write: ${JOB_FORM}`,
    );
  }
  await once(process, "beforeExit");
  if (/\bdefineJob\(/.test(readFileSync(path, "utf8"))) {
    throw new SparkException(`${basename(path)} has no default export. Write: ${JOB_FORM}`);
  }
  return undefined;
}

/** A CommonJS file's default export is its `module.exports`, which may hold a `default` in turn. */
function defaultExportOf(exported: Record<string, unknown>): unknown {
  const value = exported.default;
  const isExportsObject = value != null && Object.getPrototypeOf(value) === Object.prototype;
  return isExportsObject ? (value as Record<string, unknown>).default : value;
}
