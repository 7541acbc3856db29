import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SparkContext } from "vonk";
import { record, withContext } from "../support/context.ts";

export interface Run<T> {
  result: T;
  /** How many tasks ran. */
  tasks: number;
  reasons: string[];
}

/** Runs `job` with `dir`/resume as its resume folder, on one executor. */
export function resumed<T>(dir: string, job: (sc: SparkContext) => T, settings = {}) {
  const own = { "spark.vonk.resumeDir": join(dir, "resume"), ...ONE_EXECUTOR, ...settings };
  return withContext(own, async (sc): Promise<Run<Awaited<T>>> => {
    const [tasks, stages] = [record(sc, "onTaskStart"), record(sc, "onStageResumed")];
    const result = await job(sc);
    const reasons = stages.flatMap((stage) => stage.reasons.map(({ reason }) => reason));
    return { result, tasks: tasks.length, reasons };
  });
}

export function clean<T>(job: (sc: SparkContext) => T) {
  return withContext({ ...ONE_EXECUTOR, "spark.vonk.inProcess": true }, job);
}

const ONE_EXECUTOR = { "spark.master": "local[1]" };

export function filesUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
}

export function linesOf(path: string): string[] {
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}

/** The lines that functions have logged since the last call. */
export function takeLog(path: string): string[] {
  const lines = linesOf(path);
  rmSync(path, { force: true });
  return lines;
}

export function savedLines(folder: string): string[] {
  return filesUnder(folder)
    .filter((path) => /part-[^/\\]*$/.test(path))
    .flatMap(linesOf);
}
