// Finds the programs that vonk is compared with.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PEERS = ["spark", "spark-warm", "pyspark", "duckdb", "node"] as const;
export type Peer = (typeof PEERS)[number];

export const PEER_FOLDER = fileURLToPath(new URL("../peers", import.meta.url));
export const SPARK_HOME = process.env.SPARK_HOME ?? "";
export const PYTHON = process.env.PYSPARK_PYTHON ?? "python3";
const JAVA = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin", "java") : "java";

export type Search = { version: string } | { missing: string };

export function findPeer(peer: Peer): Search {
  if (peer === "node") return { version: `Node.js ${process.versions.node}` };
  if (peer === "duckdb") {
    const version = printedBy(PYTHON, "-c", "import duckdb; print(duckdb.__version__)");
    if (version) return { version: `DuckDB ${version}` };
    return { missing: `${PYTHON} cannot import duckdb; install it, or set PYSPARK_PYTHON` };
  }
  const spark = findSpark();
  if (peer !== "pyspark" || "missing" in spark) return spark;
  const version = printedBy(PYTHON, "--version");
  return version ? { version } : { missing: `${PYTHON} does not run; set PYSPARK_PYTHON` };
}

export function findSpark(): Search {
  const jars = join(SPARK_HOME, "jars");
  const names = SPARK_HOME && existsSync(jars) ? readdirSync(jars) : [];
  const version = /^spark-core_[\d.]+-(.+)\.jar$/m.exec(names.join("\n"))?.[1];
  if (!version) return { missing: "SPARK_HOME does not name a Spark installation" };
  const java = printedBy(JAVA, "--version");
  if (!java) return { missing: "Spark needs Java; put it on the PATH, or set JAVA_HOME" };
  return { version: `Spark ${version} on ${java}` };
}

/** Compiles the Scala workloads with the compiler among Spark's jars, once for each version. */
export function scalaJar(folder: string): string {
  const sources = readdirSync(PEER_FOLDER)
    .filter((name) => name.endsWith(".scala"))
    .map((name) => join(PEER_FOLDER, name));
  const jars = join(SPARK_HOME, "jars");
  const hash = createHash("sha256").update(readdirSync(jars).join());
  for (const source of sources) hash.update(readFileSync(source));
  const jar = join(folder, `peer-${hash.digest("hex").slice(0, 12)}.jar`);
  if (existsSync(jar)) return jar;

  console.error("Compiling the Scala workloads");
  mkdirSync(folder, { recursive: true });
  const partial = join(folder, "peer-partial.jar");
  const compiler = ["-cp", join(jars, "*"), "scala.tools.nsc.Main", "-usejavacp"];
  execFileSync(JAVA, [...compiler, "-d", partial, ...sources], { stdio: ["ignore", 2, 2] });
  renameSync(partial, jar);
  return jar;
}

/** The first line that a program prints, if it is there and succeeds. */
export function printedBy(program: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8" });
  return status === 0 ? stdout.split("\n")[0] : undefined;
}
