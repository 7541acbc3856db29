// A module that two jobs share. Its functions reach the executors like any others.
import type { RDD, SparkContext } from "vonk";

/** Reads a graph with one "source target" on each line. Blank lines and # comments are passed over. */
export function readLinks(sc: SparkContext, file: string): RDD<[string, string]> {
  return sc
    .textFile(file)
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => {
      const ends = line.split(/\s+/);
      if (ends.length !== 2) throw new Error(`Expected "source target", but got: ${line}`);
      return [ends[0], ends[1]];
    });
}
