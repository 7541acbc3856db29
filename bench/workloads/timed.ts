import { defineJob, type SparkContext } from "vonk";

export interface Arguments {
  /** The folder of input files. */
  data: string;
  /** A folder that does not exist yet, for a workload that saves its result. */
  out: string;
  /** For a workload that makes its own input. */
  scale: number;
}

/**
 * Makes a workload a job that prints its answer and its time, as every peer does:
 *
 *     vonk submit bench/workloads/main/sort.ts DATA OUT [SCALE]
 */
export function timed(workload: (sc: SparkContext, args: Arguments) => Promise<string>) {
  return defineJob(async (sc, [data, out, scale = "1"]) => {
    // On a cluster, this starts the executors before the clock.
    if (!sc.master.startsWith("local")) await sc.parallelize([1, 2], 2).count();
    const start = performance.now();
    const digest = await workload(sc, { data, out, scale: Number(scale) });
    console.log(`digest=${digest}\njob_seconds=${((performance.now() - start) / 1000).toFixed(3)}`);
  });
}
