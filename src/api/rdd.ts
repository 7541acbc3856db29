import { refuseExtraArguments } from "./rdd/extra-arguments.ts";
import { SaveFunctions } from "./rdd/saving.ts";

/**
 * A resilient distributed dataset: records in partitions, with the lineage to compute them.
 * Transformations such as `map` are lazy and return a new RDD. Actions such as `collect` run a job
 * and return a promise.
 *
 * @example
 * const counts = sc.textFile("book.txt")
 *   .flatMap((line) => line.split(" "))
 *   .map((word) => [word, 1])
 *   .reduceByKey((a, b) => a + b);
 * console.log(await counts.take(5));
 */
export class RDD<out T> extends SaveFunctions<T> {}

refuseExtraArguments(RDD.prototype);
