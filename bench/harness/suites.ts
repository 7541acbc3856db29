import { readFileSync } from "node:fs";
import {
  EVERYDAY,
  FORMATS,
  JOURNAL,
  LARGE,
  LIMITS,
  MAIN,
  MEMORY,
  S3,
  UNKIND,
  type Workload,
} from "./catalogue.ts";
import { startCluster } from "./cluster.ts";
import {
  confOptions,
  EVERYDAY_DUCKDB,
  EVERYDAY_SPARK,
  LOCAL_PEERS,
  MASTER,
  pySpark,
  QUIET_ON_LOOPBACK,
  scalaSpark,
  vonk,
  type Contender,
} from "./contenders.ts";
import { MEBIBYTE } from "./figures.ts";
import { findSpark, printedBy, type Peer } from "./installed.ts";
import type { Race } from "./race.ts";
import { RESUME_CONTENDERS } from "./resume.ts";
import { s3Contenders } from "./s3.ts";
import {
  baselineTable,
  clusterTable,
  duckDbTable,
  enginesTable,
  memoryTable,
  pairTable,
  ratiosTable,
  resumeTable,
  s3Table,
} from "./tables.ts";

const CAP_MEBIBYTES = 256;

/** Who runs a suite, or why it cannot run on this machine. */
type Field = { contenders: Contender[]; close?(): Promise<void> } | { missing: string };

interface Entrants {
  readonly peers: readonly Peer[];
  readonly root: string;
  /** The folder of another build of vonk. */
  readonly baseline: string | undefined;
}

export interface Suite {
  readonly title: string;
  readonly workloads: readonly Workload[];
  open(entrants: Entrants): Field | Promise<Field>;
  tables(races: readonly Race[]): string[];
}

function builds(baseline: string | undefined): Contender[] {
  return baseline === undefined ? [vonk()] : [vonk(), vonk(undefined, baseline)];
}

function comparison(title: string, workloads: readonly Workload[], without?: Peer): Suite {
  return {
    title,
    workloads,
    open: ({ peers, baseline }) => ({
      contenders: [
        ...builds(baseline),
        ...peers.filter((peer) => peer !== without).map((peer) => LOCAL_PEERS[peer]),
      ],
    }),
    tables: (races) => [ratiosTable(races), baselineTable(races), enginesTable(races)],
  };
}

export const SUITES: Record<string, Suite> = {
  main: comparison("The main workloads", MAIN),
  unkind: comparison("Workloads that are unkind to the fast path", UNKIND, "spark-warm"),
  formats: comparison(
    "CSV and JSON Lines, against spark.read with a schema",
    FORMATS,
    "spark-warm",
  ),
  everyday: {
    title: "Everyday jobs, against DuckDB",
    workloads: EVERYDAY,
    open({ peers, baseline }) {
      if (!peers.includes("duckdb")) return { missing: "DuckDB writes its input" };
      const spark = peers.includes("spark") ? [EVERYDAY_SPARK] : [];
      return { contenders: [...builds(baseline), EVERYDAY_DUCKDB, ...spark] };
    },
    tables: (races) => [duckDbTable(races), baselineTable(races), enginesTable(races)],
  },
  growth: {
    title: "Ten times the input",
    workloads: LARGE,
    open: () => ({
      contenders: [
        { ...vonk(), label: "A fifth of the usual input", growth: 0.2 },
        { ...vonk(), label: "Twice the usual input", growth: 2 },
      ],
    }),
    tables: (races) => [pairTable(races)],
  },
  cores: {
    title: "Two cores against one",
    workloads: LARGE,
    open: pinnedContenders,
    tables: (races) => [pairTable(races)],
  },
  memory: {
    title: `Larger than memory, with --executor-memory ${CAP_MEBIBYTES}m`,
    workloads: MEMORY,
    open: () => {
      const capped = vonk(["--master", "local[2]", "--executor-memory", `${CAP_MEBIBYTES}m`]);
      return { contenders: [{ ...capped, once: true }] };
    },
    tables: (races) => [memoryTable(races, CAP_MEBIBYTES * MEBIBYTE)],
  },
  journal: {
    title: `The journal of mapAsync, with ${CAP_MEBIBYTES}m for the driver and for each executor`,
    workloads: JOURNAL,
    open: () => {
      const caps = ["--executor-memory", "--driver-memory"].flatMap((it) => [
        it,
        `${CAP_MEBIBYTES}m`,
      ]);
      const capped = { ...vonk(["--master", "local[2]", "--resume", "kept", ...caps]), once: true };
      return {
        contenders: [
          { ...capped, label: "All results" },
          { ...capped, label: "A tenth of them", growth: 0.1 },
        ],
      };
    },
    tables: (races) => [memoryTable(races, CAP_MEBIBYTES * MEBIBYTE), pairTable(races)],
  },
  limits: {
    title: "Large plans and many files",
    workloads: LIMITS,
    open: () => ({ contenders: [{ ...vonk(), once: true }] }),
    tables: (races) => [memoryTable(races)],
  },
  s3: {
    title: "Reading from S3, with the server on the same cores",
    workloads: S3,
    open: () =>
      process.env.WEED
        ? s3Contenders(process.env.WEED)
        : { missing: "it needs SeaweedFS's program in WEED" },
    tables: (races) => [s3Table(races), enginesTable(races)],
  },
  resume: {
    title: "With --resume",
    workloads: LARGE,
    open: () => ({ contenders: RESUME_CONTENDERS }),
    tables: (races) => [resumeTable(races), enginesTable(races)],
  },
  progress: {
    title: "With the stage bar",
    workloads: LARGE,
    open: () => ({
      contenders: [
        { ...vonk(["--master", MASTER, "--progress", "none"]), label: "Without the bar" },
        { ...vonk(["--master", MASTER, "--progress", "bar"]), label: "With it" },
      ],
    }),
    tables: (races) => [pairTable(races)],
  },
  cluster: {
    title: "The word count on a standalone cluster of two one-core workers",
    workloads: MAIN.filter(({ name }) => name === "wordcount"),
    open: clusterContenders,
    tables: (races) => [clusterTable(races)],
  },
};

function pinnedContenders(): Field {
  if (!printedBy("taskset", "--version")) return { missing: "it needs Linux's taskset" };
  const cores = allowedCores();
  if (cores.length < 2) return { missing: "it needs two cores" };
  const pinned = (label: string, count: number): Contender => ({
    label,
    command(workload, setting) {
      const { argv, env } = vonk(["--master", `local[${count}]`]).command(workload, setting);
      return { argv: ["taskset", "-c", cores.slice(0, count).join(","), ...argv], env };
    },
  });
  return { contenders: [pinned("Two executors on two cores", 2), pinned("One on one core", 1)] };
}

/** A container may be given any cores, listed as in `2-3,8`. */
function allowedCores(): number[] {
  const list = /^Cpus_allowed_list:\s*(.*)/m.exec(readFileSync("/proc/self/status", "latin1"))![1];
  return list.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

async function clusterContenders({ peers, root }: Entrants): Promise<Field> {
  const spark = findSpark();
  if ("missing" in spark) return spark;
  const cluster = await startCluster(root);
  const options = [
    ...["--master", cluster.url, "--executor-memory", "4g"],
    ...confOptions({
      "spark.executor.extraJavaOptions": "-XX:+UseParallelGC",
      // No job starts until both executors are there.
      "spark.cores.max": "2",
      "spark.scheduler.minRegisteredResourcesRatio": "1",
    }),
  ];
  const contenders = [vonk([...options, ...QUIET_ON_LOOPBACK])];
  if (peers.includes("spark")) contenders.push(scalaSpark(options));
  if (peers.includes("pyspark")) contenders.push(pySpark(options));
  return { contenders, close: cluster.stop };
}
