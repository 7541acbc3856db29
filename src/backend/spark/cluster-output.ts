/** The two kinds of place that a cluster's output can go to. */
import { randomUUID } from "node:crypto";
import { chmodSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { inside } from "../../io/paths.ts";
import {
  alreadyExists,
  checkIsJobOutput,
  LOCAL_OUTPUT,
  type OutputStore,
} from "../../io/staging.ts";
import { type HadoopFiles, listedOf, nameOf } from "./hadoop-files.ts";

/** A folder that all machines have mounted. */
export const SHARED_OUTPUT: OutputStore = {
  ...LOCAL_OUTPUT,
  makeStaging(target) {
    const staging = LOCAL_OUTPUT.makeStaging(target);
    // Workers may run as another user. Whoever may write beside the target may write here.
    chmodSync(staging, statSync(dirname(staging)).mode & 0o2777);
    return staging;
  },
};

/** As Hadoop's own committer does, it moves the winning attempts into place by renaming them. */
export function hadoopOutput(files: HadoopFiles): OutputStore {
  const rename = (from: string, to: string): void =>
    void files.perform(`move ${from} to ${to}`, "rename", from, { to });
  const remove = (path: string): void => void files.perform(`remove ${path}`, "remove", path);
  return {
    openSource: (file) => files.openSource(file),
    openSink: (path, doing) => files.openSink(path, doing),
    absolute: (path) =>
      files.perform<{ path: string }>(`save to ${path}`, "qualify", path).head.path,
    targetOf: (path) => path,
    checkTarget(target, overwrite) {
      const [existing] = files.entries("stat", target);
      if (existing && !overwrite) throw alreadyExists(target, existing.isFolder);
      for (const entry of existing?.isFolder ? files.entries("list", target) : []) {
        checkIsJobOutput(target, nameOf(entry), !entry.isFolder);
      }
    },
    makeStaging(target) {
      const staging = `${target.slice(0, target.lastIndexOf("/"))}/.vonk-staging-${randomUUID()}`;
      files.perform(`save to ${target}`, "makeTemporary", staging);
      return staging;
    },
    publish(staging, output, target) {
      const aside = inside(staging, "replaced");
      const replaces = files.entries("stat", target).length > 0;
      if (replaces) rename(target, aside);
      try {
        rename(output, target);
      } catch (error) {
        if (replaces) rename(aside, target);
        throw error;
      }
    },
    removeStaging: remove,
    makeFolder: (path) => void files.perform(`make ${path}`, "makeFolder", path),
    rename,
    remove,
    describe: (path) => listedOf(files.entries("stat", path)[0]),
  };
}
