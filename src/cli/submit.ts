import { loadJobFile } from "./job-file.ts";
import type { PrintOptions } from "./options.ts";
import { runAndPrint, runToEnd } from "./run-to-end.ts";

/** `vonk submit`: runs a job file and prints what its function returns. */
export function submit(path: string, args: string[], options: PrintOptions): Promise<void> {
  return runToEnd(async () => {
    const job = await loadJobFile(path, args);
    if (job) await runAndPrint((sc) => job(sc, args), options);
  });
}
