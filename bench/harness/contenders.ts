// The command with which each engine runs a workload.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Workload } from "./catalogue.ts";
import { PEER_FOLDER, PYTHON, scalaJar, SPARK_HOME, type Peer } from "./installed.ts";
import type { Command } from "./measure.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const MASTER = "local[2]";
export const SPARK_HEAP = "8g";
export const SPARK_ENV = { SPARK_LOCAL_IP: "127.0.0.1", PYSPARK_PYTHON: PYTHON };

export const VONK = "vonk";
export const BASELINE = "vonk, the baseline";
export const DUCKDB = "DuckDB, in SQL";
export const SPARK = "Scala Spark";
export const SPARK_SQL = "Spark SQL";
export const WARM_SPARK = "Scala Spark, second run in a warm JVM";
export const PYSPARK = "PySpark";

export interface Setting {
  /** The folder that holds every scale's inputs. */
  readonly root: string;
  readonly data: string;
  readonly out: string;
  readonly scale: number;
}

export interface Contender {
  readonly label: string;
  /** The names of the workloads that it has. Default: all. */
  readonly only?: readonly string[];
  /** Its input, as a multiple of the chosen scale. Default: 1. */
  readonly growth?: number;
  /** For a run so long that repeating it would take most of the benchmark's time. */
  readonly once?: boolean;
  /** Runs before each run, off the clock. `data` is the folder of inputs. */
  prepare?(workload: Workload, data: string): Promise<void>;
  /** Runs before each run, off the clock, in the folder that the run will have. */
  rehearse?(command: Command, cwd: string): void;
  command(workload: Workload, setting: Setting): Command;
}

/** `checkout` is the built copy of vonk that runs this checkout's workloads. */
export function vonk(
  options: readonly string[] = ["--master", MASTER],
  checkout = ROOT,
): Contender {
  return {
    label: checkout === ROOT ? VONK : BASELINE,
    command: ({ folder, name }, { data, out, scale }) => {
      const jobs = join(ROOT, "bench", "workloads");
      const job =
        folder === "everyday"
          ? [join(jobs, "everyday.ts"), name, join(data, "everyday"), out]
          : [join(jobs, folder, `${name}.ts`), data, out, String(scale)];
      const submit = [process.execPath, join(checkout, "bin", "vonk.js"), "submit", ...options];
      return { argv: [...submit, ...job], env: SPARK_ENV };
    },
  };
}

export const EVERYDAY_DUCKDB: Contender = {
  label: DUCKDB,
  command: ({ name }, { data, out }) => ({
    argv: [PYTHON, join(PEER_FOLDER, "everyday.py"), name, join(data, "everyday"), out],
  }),
};

export function confOptions(settings: Record<string, string>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ["--conf", `${key}=${value}`]);
}

/** A heap that never has to grow, and the collector with the best throughput. */
const LOCAL_SPARK = [
  ...["--master", MASTER, "--driver-memory", SPARK_HEAP],
  ...["--driver-java-options", `-XX:+UseParallelGC -Xms${SPARK_HEAP}`],
];

export const QUIET_ON_LOOPBACK = confOptions({
  "spark.ui.enabled": "false",
  "spark.driver.host": "127.0.0.1",
  "spark.driver.bindAddress": "127.0.0.1",
});

function sparkSubmit(options: readonly string[], application: string[], env = {}): Command {
  const submit = [join(SPARK_HOME, "bin", "spark-submit"), ...QUIET_ON_LOOPBACK];
  return {
    argv: [...submit, "--conf", "spark.log.level=ERROR", ...options, ...application],
    env: { ...SPARK_ENV, ...env },
  };
}

export function scalaSpark(options: readonly string[] = LOCAL_SPARK, env = {}): Contender {
  return {
    label: SPARK,
    command: ({ name }, { root, data, out }) =>
      sparkSubmit(options, ["--class", "Peer", scalaJar(root), name, data, out], env),
  };
}

export const EVERYDAY_SPARK: Contender = {
  ...scalaSpark(),
  label: SPARK_SQL,
  only: ["parquet", "convert", "parquet-scan"],
};

const WORD_COUNTS = ["tiny", "wordcount"];

export function pySpark(options: readonly string[] = LOCAL_SPARK): Contender {
  return {
    label: PYSPARK,
    only: WORD_COUNTS,
    command: ({ inputs }, { data }) =>
      sparkSubmit(options, [join(PEER_FOLDER, "pyspark_peer.py"), join(data, inputs[0])]),
  };
}

export const LOCAL_PEERS: Record<Peer, Contender> = {
  spark: scalaSpark(),
  "spark-warm": {
    ...scalaSpark(LOCAL_SPARK, { BENCH_SECOND_RUN: "1" }),
    label: WARM_SPARK,
    once: true,
  },
  pyspark: pySpark(),
  duckdb: {
    label: DUCKDB,
    only: [...WORD_COUNTS, "sort", "join", "csv", "json-lines"],
    command: ({ name }, { data, out }) => ({
      argv: [PYTHON, join(PEER_FOLDER, "duckdb_peer.py"), name, data, out],
    }),
  },
  node: {
    label: "A plain Node script",
    only: WORD_COUNTS,
    command: ({ inputs }, { data }) => ({
      argv: [process.execPath, join(PEER_FOLDER, "plain-node.js"), join(data, inputs[0])],
    }),
  },
};
