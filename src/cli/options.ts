import { InvalidArgumentError, Option } from "commander";
import { FORMAT_NAMES, type FormatName } from "../console/results/format.ts";
import { UsageError } from "./exit.ts";

/** The options that every command which makes a context has. */
export interface RunOptions {
  readonly conf?: readonly (readonly [string, string])[];
  readonly propertiesFile?: string;
  readonly verbose?: boolean;
  /** Those of `SETTING_OPTIONS`, under commander's names for them. */
  readonly [attribute: string]: unknown;
}

export interface PrintOptions {
  readonly format?: FormatName;
  readonly limit?: number;
  readonly take?: number;
  readonly top?: number;
  readonly escapeFormulas: boolean;
}

/** Options that are another way to write a setting, with that setting. */
export const SETTING_OPTIONS: ReadonlyMap<Option, string> = new Map([
  [
    new Option("--master <url>", "local[*] (the default), local[N], spark://…, yarn or k8s://…"),
    "spark.master",
  ],
  [new Option("--name <name>", "the application's name"), "spark.app.name"],
  [new Option("--files <a,b>", "files that tasks find with SparkFiles.get(name)"), "spark.files"],
  [
    new Option("--executor-memory <size>", "memory cap of each executor, such as 2g"),
    "spark.executor.memory",
  ],
  [new Option("--driver-memory <size>", "memory cap of the driver"), "spark.driver.memory"],
  [
    new Option("--log-level <level>", "error, warn (the default), info, debug or off"),
    "spark.log.level",
  ],
  [new Option("--log-lineage", "print each job's lineage on stderr"), "spark.logLineage"],
  [
    new Option("--progress <mode>", "bar (the default on a terminal), dashboard or none"),
    "spark.vonk.progress",
  ],
  [new Option("--report <file>", "write a report of the run, in HTML"), "spark.vonk.report"],
  [new Option("--ui", "serve that report live, and print its address"), "spark.vonk.ui"],
  [
    new Option("--resume <dir>", "keep finished work in this folder, and do only what is missing"),
    "spark.vonk.resumeDir",
  ],
  // spark-submit's flags for a cluster. As there, a local master takes no notice of them.
  [new Option("--num-executors <n>").hideHelp(), "spark.executor.instances"],
  [new Option("--executor-cores <n>").hideHelp(), "spark.executor.cores"],
  [new Option("--total-executor-cores <n>").hideHelp(), "spark.cores.max"],
  [new Option("--driver-cores <n>").hideHelp(), "spark.driver.cores"],
  [new Option("--queue <name>").hideHelp(), "spark.yarn.queue"],
]);

const USE_NPM = "Install npm packages beside the job file and import them.";

/** spark-submit's flags that mean nothing without a JVM or Python, with what to do instead. */
const FOREIGN_FLAGS = {
  "--class": "A vonk job has no main class: name its .ts or .js file, as in vonk submit job.ts.",
  "--jars": USE_NPM,
  "--packages": USE_NPM,
  "--exclude-packages": USE_NPM,
  "--repositories": USE_NPM,
  "--driver-class-path": USE_NPM,
  "--driver-library-path": USE_NPM,
  "--driver-java-options": "For more memory, use --driver-memory.",
  "--py-files": "Whatever a job's functions import travels with them.",
};

export const RUN_OPTIONS: readonly Option[] = [
  ...SETTING_OPTIONS.keys(),
  new Option("-c, --conf <key=value>", "a setting, under Spark's name; repeatable").argParser(
    addSetting,
  ),
  new Option("--properties-file <file>", "a file of settings, such as spark-defaults.conf"),
  new Option("-v, --verbose", "print the settings, and whole stack traces"),
  new Option("--deploy-mode <mode>").hideHelp().argParser((mode) => {
    if (mode === "client") return mode;
    throw new UsageError(
      `--deploy-mode must be client, not "${mode}": the driver always runs here.`,
    );
  }),
  ...Object.entries(FOREIGN_FLAGS).map(([flag, instead]) =>
    new Option(`${flag} <value>`).hideHelp().argParser(() => {
      const runtime = flag === "--py-files" ? "Python" : "the JVM";
      throw new UsageError(`${flag} is for Spark jobs on ${runtime}. ${instead}`);
    }),
  ),
];

export const PRINT_OPTIONS: readonly Option[] = [
  new Option("--format <format>", `${FORMAT_NAMES.join(", ")} (default: text)`).argParser(
    parseFormat,
  ),
  new Option(
    "--limit <n|all>",
    "print the first N results and say how many there were (default: 10 on a terminal, otherwise all)",
  ).argParser((text) => (text.toLowerCase() === "all" ? Infinity : parseCount(text, ", or all"))),
  new Option("--take <n>", "print the first N results and stop the work early")
    .argParser((text) => parseCount(text))
    .conflicts("top"),
  new Option("--top <n>", "print the N largest results; pairs count by their value").argParser(
    (text) => parseCount(text),
  ),
  new Option("--no-escape-formulas", "in csv and tsv, leave cells such as =A1 as they are"),
];

/** Whether this argument is one of the options in `--help`, as `--limit` or `--limit=5`. */
export function isVonkOption(argument: string): boolean {
  const [flag] = argument.split("=", 1);
  return [...RUN_OPTIONS, ...PRINT_OPTIONS].some(
    (option) => !option.hidden && (flag === option.long || flag === option.short),
  );
}

function addSetting(text: string, earlier: RunOptions["conf"] = []): RunOptions["conf"] {
  const equals = text.indexOf("=");
  const key = text.slice(0, Math.max(equals, 0)).trim();
  if (key === "") {
    throw new InvalidArgumentError("Write it as key=value, such as spark.default.parallelism=8.");
  }
  return [...earlier, [key, text.slice(equals + 1)]];
}

function parseFormat(text: string): FormatName {
  const format = FORMAT_NAMES.find((name) => name === text.toLowerCase());
  if (format) return format;
  throw new InvalidArgumentError(`It must be one of ${FORMAT_NAMES.join(", ")}.`);
}

function parseCount(text: string, orElse = ""): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number${orElse}.`);
}
