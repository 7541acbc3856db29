/** The paths of the files in a run's scratch folder, which the driver and executors share. */
import { join } from "node:path";
import type { MaterializationId } from "../plan/plan.ts";

export interface RunFolders {
  readonly scratch: string;
  /** With `--resume`, shuffles and caches are on that folder's disk, so keeping them copies nothing. */
  readonly outputs?: string;
}

/** The common start of a materialization's paths. Making a folder for each would be slower. */
export function prefixOf(
  { scratch, outputs = scratch }: RunFolders,
  { kind, id }: MaterializationId,
  checkpointFolder?: string,
): string {
  if (checkpointFolder) return join(checkpointFolder, "part");
  return join(kind === "shuffle" || kind === "cache" ? outputs : scratch, `${kind}-${id}`);
}

/** The name includes the task's id, so that two attempts never share a file. */
export function pathOf(prefix: string, partition: number, taskId: number): string {
  return `${prefix}-${partition}-${taskId}`;
}

/** The task id in the names of files that the driver writes. */
export const BY_DRIVER = 0;

export function spillFolder(scratch: string, executorId: string): string {
  return join(scratch, `spill-${executorId}`);
}

/** Where `addFile` puts its copies. */
export function filesFolder(scratch: string): string {
  return join(scratch, "files");
}
