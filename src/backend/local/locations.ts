import { EXTENT_FIELDS, type Extents } from "../../scheduler/map-output-tracker.ts";
import type { Written } from "../../scheduler/task.ts";

/** Every block of one file. */
export function extentsOfFile(partition: number, { taskId, blocks }: Written): Extents {
  const extents = new Float64Array((blocks.length / 2) * EXTENT_FIELDS);
  for (let i = 0, offset = 0; i < blocks.length; offset += blocks[i + 1], i += 2) {
    extents.set([partition, taskId, offset, blocks[i + 1]], (i / 2) * EXTENT_FIELDS);
  }
  return extents;
}

export function bytesIn(extents: Extents): number {
  let bytes = 0;
  for (let i = EXTENT_FIELDS - 1; i < extents.length; i += EXTENT_FIELDS) bytes += extents[i];
  return bytes;
}
