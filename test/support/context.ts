import { expect } from "chai";
import { SparkConf, SparkContext } from "vonk";
import "./aws-environment.ts";

export function newContext(settings: Record<string, string | number | boolean> = {}) {
  const defaults = {
    "spark.master": "local[2]",
    "spark.log.level": "off",
    // Inputs here are too small to be optimised otherwise.
    "spark.vonk.optimizer": true,
    "spark.vonk.optimizer.minInputSize": 0,
  };
  return new SparkContext(new SparkConf().setAll({ ...defaults, ...settings }));
}

/** Runs `body` with a new context, and stops it afterwards. */
export async function withContext<T>(settings, body: (sc: SparkContext) => T): Promise<Awaited<T>> {
  const sc = newContext(settings);
  try {
    return await body(sc);
  } finally {
    await sc.stop();
  }
}

/** The error that the promise rejects with. */
export function failure(promise: Promise<unknown>): Promise<any> {
  return promise.then(
    (value) => expect.fail(`Expected a failure, but got ${JSON.stringify(value)}`),
    (error) => error,
  );
}

/** Every event of these kinds that the context posts from now on. */
export function record(sc: SparkContext, ...names: string[]): any[] {
  const events = [];
  sc.addSparkListener(Object.fromEntries(names.map((name) => [name, (it) => events.push(it)])));
  return events;
}
