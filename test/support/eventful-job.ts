import { readdirSync } from "node:fs";
import { join } from "node:path";
import { vonk } from "./command.ts";

/** Text that would do harm if a page or a script took it for markup. */
export const MARKUP = `</script><img src=x onerror="document.title='taken'"><!-- & $& 日本`;

/**
 * Job 0 spills, retries a task and fills a cache. Job 1 joins that cache, and so skips a stage, and
 * is skewed. Job 2 fails.
 */
const JOB = `import { defineJob, TaskContext } from "vonk";

export default defineJob(async (sc) => {
  const counts = sc
    .range(0, 4000, 1, 4)
    .map((n) => {
      const task = TaskContext.get()!;
      if (n === 1000 && task.attemptNumber() === 0) throw new Error("a passing fault");
      return [n % 2000, 1];
    })
    .reduceByKey((a, b) => a + b, 2)
    .setName(${JSON.stringify(MARKUP)})
    .cache();
  await counts.count();
  const hot = sc.range(0, 60_000, 1, 2).map((n) => [0, n]);
  await counts.join(hot, 3).count();
  await sc.parallelize([1], 1).foreach(() => {
    throw new Error(${JSON.stringify(MARKUP)});
  });
});
`;

const SETTINGS = [
  "spark.eventLog.enabled=true",
  "spark.eventLog.dir=logs",
  "spark.shuffle.spill.numElementsForceSpillThreshold=500",
  "spark.db.password=hunter2",
];

/** Runs a job in which a bit of everything happens, with an event log and a report. */
export async function runEventfulJob(...options: string[]) {
  const settings = SETTINGS.flatMap((setting) => ["--conf", setting]);
  const result = await vonk(
    ["submit", "--master", "local[2,2]", "--report", "run.html", ...settings, ...options, "job.ts"],
    { files: { "job.ts": JOB }, env: { SPARK_USER: "user" } },
  );
  const logs = join(result.dir, "logs");
  const [log] = readdirSync(logs).map((name) => join(logs, name));
  return { ...result, logs, log, report: join(result.dir, "run.html") };
}
