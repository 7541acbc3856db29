import { SparkContext } from "../api/context.ts";
import { loadJobFile } from "./job-file.ts";
import { tell } from "./messages.ts";
import type { PrintOptions } from "./options.ts";
import { printResult } from "./print-result.ts";
import { finishForgottenActions, runToEnd } from "./run-to-end.ts";

/** `vonk submit`: runs a job file and prints what its function returns. */
export function submit(path: string, args: string[], options: PrintOptions): Promise<void> {
  return runToEnd(async () => {
    const job = await loadJobFile(path, args);
    if (!job) return;
    const sc = new SparkContext();
    let hasRunJob = false;
    sc.addSparkListener({ onJobStart: () => (hasRunJob = true) });
    const result = await job(sc, args);
    await printResult(result, options);
    await finishForgottenActions();
    if (result === undefined && !hasRunJob && sc.engine.hasRdds) {
      tell(
        "hint",
        "Nothing was computed, since transformations are lazy. Return the RDD, or call an action.",
      );
    }
  });
}
