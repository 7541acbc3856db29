// What `_SUCCESS` says about a folder, where its files cannot tell. Other readers ignore that file,
// and Spark empties it when it writes to the folder.
import { readRange } from "../bytes/bytes.ts";
import { orElse } from "../fs/errors.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { inside } from "../fs/paths.ts";
import { SUCCESS } from "./commit-protocol.ts";

/** A larger `_SUCCESS` is another program's. */
const MOST_BYTES = 2 ** 20;
const TYPES = ["string", "number", "bigint", "boolean", "date", "null"] as const;

export interface PartitionColumn {
  readonly name: string;
  /** "null" while the column has held nothing else. */
  readonly type: (typeof TYPES)[number];
}

export interface Summary {
  /** Set for CSV files without a header. */
  readonly header?: false;
  /** From the outermost folder to the innermost. */
  readonly partitionBy?: readonly PartitionColumn[];
  /** The number of the next part, so that appended files are read after the older ones. */
  readonly nextPart?: number;
  /** The ids of the resumable saves that the folder holds. */
  readonly saves?: readonly string[];
}

/** Empty if the folder has none that can be read. */
export function readSummary(systems: FileSystems, folder: string): Summary {
  return orElse({}, () => loadSummary(systems, folder));
}

/** Throws if the file cannot be read, so that a save never replaces a summary that it has not seen. */
export function loadSummary(systems: FileSystems, folder: string): Summary {
  const path = inside(folder, SUCCESS);
  const status = systems.of(path).stat(path);
  if (status?.kind !== "file" || status.size === 0 || status.size > MOST_BYTES) return {};
  const bytes = systems.withSource({ path, ...status }, (source) => readRange(source, 0, Infinity));
  const { header, partitionBy, nextPart, saves } = orElse({}, () => JSON.parse(`${bytes}`)) ?? {};
  return {
    header: header === false ? header : undefined,
    partitionBy:
      Array.isArray(partitionBy) && partitionBy.every(isColumn) ? partitionBy : undefined,
    nextPart: Number.isSafeInteger(nextPart) && nextPart > 0 ? nextPart : undefined,
    saves: Array.isArray(saves) ? saves : undefined,
  };
}

/** A summary with nothing to say is an empty file, as in Spark's output. */
export function summaryText(summary: Summary): string {
  const text = JSON.stringify(summary);
  return text === "{}" ? "" : `${text}\n`;
}

function isColumn(column: Partial<PartitionColumn> | null): boolean {
  return typeof column?.name === "string" && TYPES.includes(column.type!);
}
