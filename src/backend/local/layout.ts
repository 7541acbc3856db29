/** Where each file lies in a run's scratch folder. Driver and executors agree through this. */
import { join } from "node:path";
import type { Kept } from "../../plan/plan.ts";

/** All files of one shuffle, cache or collection, so that it is released with one removal. */
export function folderOf(scratch: string, { kind, id }: Kept): string {
  return join(scratch, `${kind}-${id}`);
}

/** Named by the task too, so that two attempts never share a file. */
export function fileName(partition: number, taskId: number): string {
  return `part-${partition}-${taskId}`;
}

/** In place of a task's id, for what the driver publishes. */
export const BY_DRIVER = 0;

export function spillFolder(scratch: string, executorId: string): string {
  return join(scratch, `spill-${executorId}`);
}

export function filesFolder(scratch: string): string {
  return join(scratch, "files");
}
