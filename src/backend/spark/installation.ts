/** Finds the user's Spark, and compiles the bridge for it. */
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { SparkException } from "../../records/errors.ts";
import { JvmLog } from "./jvm-log.ts";

const GET_SPARK =
  "Install Apache Spark 3.5 or 4, the version that the cluster runs, and set SPARK_HOME to its folder.";
const SUPPORTED_VERSION = /^(3\.5|4\.\d+)\./;

export interface Installation {
  readonly home: string;
  /** Such as `spark-core_2.13-4.1.2.jar`. */
  readonly coreJar: string;
}

export function findSpark(env: NodeJS.ProcessEnv): Installation {
  const home = env.SPARK_HOME ? resolve(env.SPARK_HOME) : homeOnPath(env);
  const jars = existsSync(join(home, "jars")) ? readdirSync(join(home, "jars")) : [];
  const [coreJar, version] =
    jars.map((jar) => /^spark-core_[\d.]+-(.+)\.jar$/.exec(jar)).find(Boolean) ?? [];
  if (coreJar === undefined || !existsSync(join(home, "bin", "spark-submit"))) {
    const source = env.SPARK_HOME ? "SPARK_HOME" : "The spark-submit on the PATH";
    throw new SparkException(
      `${source} leads to ${home}, which lacks Spark's bin and jars folders. ${GET_SPARK}`,
    );
  }
  if (!SUPPORTED_VERSION.test(version!)) {
    throw new SparkException(
      `vonk cannot run on Spark ${version}, which is in ${home}. ${GET_SPARK}`,
    );
  }
  return { home, coreJar };
}

function homeOnPath(env: NodeJS.ProcessEnv): string {
  const submit = (env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "spark-submit"))
    .find((path) => existsSync(path));
  if (submit === undefined) {
    throw new SparkException(
      `A cluster master needs Apache Spark on this machine, but SPARK_HOME is not set and spark-submit is not on the PATH. ${GET_SPARK}`,
    );
  }
  const bin = dirname(realpathSync(submit));
  // pip and conda put the scripts apart from the rest, with this to find it.
  const finder = join(bin, "find_spark_home.py");
  const isApart = existsSync(finder) && !existsSync(join(bin, "..", "jars"));
  return (isApart && spawnSync(finder, { env, encoding: "utf8" }).stdout?.trim()) || dirname(bin);
}

/** The bridge's jar for this Spark. It is compiled once, and then kept in the user's cache. */
export function bridgeJar({ home, coreJar }: Installation, scratch: string): string {
  const folder = fileURLToPath(new URL("./bridge/", import.meta.url));
  const sources = readdirSync(folder).map((name) => join(folder, name));
  const hash = createHash("sha256").update(coreJar);
  for (const source of sources) hash.update(readFileSync(source));
  const jar = join(cacheFolder() ?? scratch, `vonk-bridge-${hash.digest("hex").slice(0, 16)}.jar`);
  if (existsSync(jar)) return jar;

  const builder = join(folder, "Build.java");
  const unfinished = `${jar}.${basename(scratch)}`;
  const { status, error, stderr } = spawnSync(
    join(home, "bin", "spark-class"),
    [
      "org.codehaus.janino.SimpleCompiler",
      builder,
      "Build",
      unfinished,
      ...sources.filter((it) => it !== builder),
    ],
    {
      env: { ...process.env, SPARK_HOME: home },
      encoding: "utf8",
      stdio: ["ignore", "ignore", "pipe"],
    },
  );
  if (status !== 0) {
    const log = new JvmLog();
    for (const line of (error?.message ?? stderr).split("\n")) log.add(line);
    throw log.explain(`Cannot compile vonk's bridge for the Spark in ${home}.`);
  }
  renameSync(unfinished, jar);
  return jar;
}

function cacheFolder(): string | undefined {
  try {
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "vonk");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
    return folder;
  } catch {
    // A service's account may have no home.
    return undefined;
  }
}
