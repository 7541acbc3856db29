import { createRequire } from "node:module";

/**
 * Settings of Apache Spark that vonk does not read: those that people often set, whose typos are
 * worth catching, and those so like another name that they would be taken for a typo.
 */
const SPARK_ONLY = `
  app.id archives broadcast.compress checkpoint.compress cores.max driver.cores
  driver.extraJavaOptions driver.host driver.memoryOverhead driver.minMemoryOverhead driver.port
  dynamicAllocation.enabled eventLog.compress eventLog.rolling.enabled executor.cores
  executor.extraJavaOptions executor.heartbeatInterval executor.instances executor.memoryOverhead
  executor.minMemoryOverhead io.compression.codec jars jars.packages logConf memory.fraction
  memory.storageFraction network.timeout rdd.compress scheduler.mode serializer shuffle.compress
  shuffle.spill.compress speculation sql.shuffle.partitions submit.deployMode task.cpus`
  .trim()
  .split(/\s+/)
  .map((name) => `spark.${name}`);

/** Prefixes under which the user or another system chooses the names. */
const OPEN_PREFIXES = /^spark\.(executorEnv|hadoop|kubernetes|yarn)\./;

/**
 * A warning if `key` looks like a mistyped setting. A name far from every known one passes: Spark
 * has hundreds of settings, and jobs keep their own in the conf too.
 */
export function warningAboutName(key: string, vonkNames: readonly string[]): string | undefined {
  const known = [...vonkNames, ...SPARK_ONLY];
  if (known.includes(key) || OPEN_PREFIXES.test(key)) return undefined;

  const meant = vonkNames.find((name) => isTruncated(key, name)) ?? nearestName(key, known);
  if (meant === undefined) return undefined;
  return `Unknown setting ${key} has no effect. Did you mean ${meant}?`;
}

/** Such as `spark.executor.mem`, or `spark.localExecution` without its `.enabled`. */
function isTruncated(key: string, name: string): boolean {
  return (
    key.includes(".") && name.startsWith(key) && /^(\w+|\.enabled)$/.test(name.slice(key.length))
  );
}

function nearestName(key: string, known: readonly string[]): string | undefined {
  const { distance } = createRequire(import.meta.url)(
    "fastest-levenshtein",
  ) as typeof import("fastest-levenshtein");
  const isOurs = key.startsWith("spark.vonk.");
  const typed = comparable(key);
  const ranked = known
    .map((name) => ({ name, edits: distance(typed, comparable(name)) }))
    .sort((a, b) => a.edits - b.edits);
  if (ranked[0].edits <= Math.min(3, Math.floor(typed.length / 4))) return ranked[0].name;
  // Only vonk uses names under `spark.vonk.`, so an unknown one is always a mistake.
  if (isOurs) return ranked.find(({ name }) => name.startsWith("spark.vonk."))?.name;
  return key.startsWith("spark.") ? undefined : known.find((name) => distance(key, name) <= 2);
}

/** People leave out `spark.` and `vonk.`, and mix up case, dots, dashes and underscores. */
function comparable(name: string): string {
  return name
    .toLowerCase()
    .replace(/^(spark[._-])?(vonk[._-])?/, "")
    .replace(/[._-]/g, "");
}
