import { tmpdir } from "node:os";
import { join } from "node:path";
import { LOG_LEVELS } from "../console/log-levels.ts";
import { REDACTION_REGEX } from "../events/redaction.ts";
import { SparkConf } from "./conf.ts";
import { warningAboutName } from "./setting-names.ts";
import {
  commaList,
  duration,
  memorySize,
  oneOf,
  parseValue,
  portNumber,
  redactionRegex,
  size,
  someText,
  trueOrFalse,
  verbatimText,
  wholeNumber,
  type ValueKind,
} from "./setting-values.ts";

interface Setting<T> {
  readonly key: string;
  readonly kind: ValueKind<T>;
  read(conf: SparkConf): T;
}

/** `fallback` is the default, or a function that computes it when a context is made. */
function setting<T, const Default extends T | undefined = undefined>(
  key: string,
  kind: ValueKind<T>,
  fallback?: Default | ((conf: SparkConf) => Default),
): Setting<T | Default> {
  const read = (conf: SparkConf): T | Default => {
    if (conf.contains(key)) return parseValue(key, kind, conf.get(key));
    return fallback instanceof Function ? fallback(conf) : fallback!;
  };
  return { key, kind, read };
}

/** Spark's own switch for the bar, which `spark.vonk.progress` overrides. */
const SHOW_CONSOLE_PROGRESS = "spark.ui.showConsoleProgress";
/** A cluster obeys this too, with a UI that has no token. So `--ui` sets only `spark.vonk.ui`. */
const UI_ENABLED = "spark.ui.enabled";
const IN_PROCESS = "spark.vonk.inProcess";

/** Every setting that vonk reads. Sizes are bytes and times milliseconds. See docs/command.md. */
export const SETTINGS = {
  master: setting("spark.master", someText, "local[*]"),
  appName: setting("spark.app.name", someText, "vonk"),
  logLevel: setting("spark.log.level", oneOf(LOG_LEVELS), "warn"),
  logLineage: setting("spark.logLineage", trueOrFalse, false),
  progress: setting("spark.vonk.progress", oneOf(["bar", "dashboard", "none"]), (conf) =>
    conf.getBoolean(SHOW_CONSOLE_PROGRESS, process.stderr.isTTY === true) ? "bar" : "none",
  ),
  report: setting("spark.vonk.report", someText),
  ui: setting("spark.vonk.ui", trueOrFalse, (conf) => conf.getBoolean(UI_ENABLED, false)),
  uiPort: setting("spark.ui.port", portNumber, 4040),
  eventLogEnabled: setting("spark.eventLog.enabled", trueOrFalse, false),
  eventLogDir: setting("spark.eventLog.dir", someText, () => join(tmpdir(), "spark-events")),
  redactionRegex: setting(REDACTION_REGEX, redactionRegex),
  defaultParallelism: setting("spark.default.parallelism", wholeNumber(1)),
  localDir: setting("spark.local.dir", someText, () => tmpdir()),
  executorMemory: setting("spark.executor.memory", memorySize),
  driverMemory: setting("spark.driver.memory", memorySize),
  /** 0 means no limit. */
  maxResultSize: setting("spark.driver.maxResultSize", size, 1024 ** 3),
  maxRecordSize: setting("spark.vonk.maxRecordSize", size),
  invalidBytes: setting("spark.vonk.invalidBytes", oneOf(["fail", "replace"]), "fail"),
  /** Empty when lines end in the usual ways. */
  lineSep: setting("spark.hadoop.textinputformat.record.delimiter", verbatimText, ""),
  closeTimeout: setting("spark.vonk.closeTimeout", duration, 30_000),
  ioEncryption: setting("spark.io.encryption.enabled", trueOrFalse, false),
  maxFailures: setting("spark.task.maxFailures", wholeNumber(1)),
  inProcess: setting(IN_PROCESS, trueOrFalse, false),
  // Rewritten functions would pass over breakpoints.
  optimizer: setting(
    "spark.vonk.optimizer",
    trueOrFalse,
    (conf) => !conf.getBoolean(IN_PROCESS, false),
  ),
  optimizerMinInput: setting("spark.vonk.optimizer.minInputSize", size, 4 << 20),
  node: setting("spark.vonk.node", someText),
  shipNode: setting("spark.vonk.shipNode", trueOrFalse, false),
  nodeMemory: setting("spark.vonk.nodeMemory", memorySize),
  localExecution: setting("spark.localExecution.enabled", trueOrFalse, false),
  files: setting("spark.files", commaList, (): string[] => []),
  checkpointDir: setting("spark.checkpoint.dir", someText),
  resumeDir: setting("spark.vonk.resumeDir", someText),
  localityWait: setting("spark.locality.wait", duration, 3000),
  initialNumPartitions: setting("spark.rdd.limit.initialNumPartitions", wholeNumber(1), 1),
  scaleUpFactor: setting("spark.rdd.limit.scaleUpFactor", wholeNumber(1), 4),
  forceSpillRecords: setting("spark.shuffle.spill.numElementsForceSpillThreshold", wholeNumber(1)),
};

type Values = {
  readonly [Field in keyof typeof SETTINGS]: ReturnType<(typeof SETTINGS)[Field]["read"]>;
};

/** `vonk explain` adds it to the settings of the command. */
export const EXPLAIN = "spark.vonk.explain";

export interface Settings extends Omit<Values, "optimizerMinInput"> {
  /** Undefined if the optimiser is off. */
  readonly optimizerMinInput: number | undefined;
  readonly explain: boolean;
  readonly executorEnv: Readonly<Record<string, string>>;
  /** One for each setting that looks mistyped, or that is overridden. */
  readonly warnings: readonly string[];
}

/** The names of the settings that vonk reads, besides `spark.executorEnv.*`. */
export const SETTING_NAMES: readonly string[] = [
  ...Object.values(SETTINGS).map(({ key }) => key),
  SHOW_CONSOLE_PROGRESS,
  UI_ENABLED,
];

/** Parses and checks every setting that vonk reads. A bad value throws, naming the setting. */
export function readSettings(conf: SparkConf): Settings {
  const entries = Object.entries(SETTINGS).map(([field, { read }]) => [field, read(conf)]);
  const values = Object.fromEntries(entries) as Values;
  const executorEnv = conf.getExecutorEnv();
  const warnings = conf
    .getAll()
    .flatMap(([key]) => warningAboutName(key, [...SETTING_NAMES, EXPLAIN]) ?? []);
  const localDir = process.env.SPARK_LOCAL_DIRS?.trim() || values.localDir;
  if (conf.contains(SETTINGS.localDir.key) && localDir !== values.localDir) {
    warnings.push(`As in Spark, SPARK_LOCAL_DIRS (${localDir}) overrides spark.local.dir.`);
  }
  return {
    ...values,
    // A job that drops the command's settings must still run no task.
    explain: new SparkConf().contains(EXPLAIN),
    localDir,
    optimizerMinInput: values.optimizer ? values.optimizerMinInput : undefined,
    // A task that ran in the driver would lack these variables, and its reads could not be traced.
    localExecution: values.localExecution && executorEnv.length === 0 && !values.resumeDir,
    executorEnv: Object.fromEntries(executorEnv),
    warnings,
  };
}
