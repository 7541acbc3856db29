import type { RDD } from "vonk";

export function countWords(lines: RDD<string>, partitions?: number): RDD<[string, number]> {
  return lines
    .flatMap((line) => line.split(" "))
    .map((word) => [word, 1])
    .reduceByKey((a, b) => a + b, partitions);
}
