// What `_SUCCESS` says about a folder, where its files cannot tell. Other readers ignore that file,
// and Spark empties it when it writes to the folder.
import { readRange } from "../bytes/bytes.ts";
import { orElse } from "../fs/errors.ts";
import type { FileSystem } from "../fs/file-system.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { inside } from "../fs/paths.ts";
import { PARTITION_TYPES, type PartitionType } from "../partitions/values.ts";
import { type CommitTraces, datasetRoot, SUCCESS } from "./commit-protocol.ts";

/** A larger `_SUCCESS` is another program's. */
const MOST_BYTES = 2 ** 20;

export interface PartitionColumn {
  readonly name: string;
  /** Undefined while the column has held only nulls. */
  readonly type?: PartitionType;
}

export interface Summary {
  /** Set for CSV files without a header. */
  readonly header?: false;
  /** The names that such files had, if any. */
  readonly columns?: readonly string[];
  /** From the outermost folder to the innermost. */
  readonly partitionBy?: readonly PartitionColumn[];
  /** Set for a folder that `saveTo` wrote, and so may replace. */
  readonly isSideOutput?: true;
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
  const { header, columns, partitionBy, isSideOutput } =
    orElse({}, () => JSON.parse(`${bytes}`)) ?? {};
  return {
    header: header === false ? header : undefined,
    columns: Array.isArray(columns) ? columns.map(String) : undefined,
    partitionBy:
      Array.isArray(partitionBy) && partitionBy.every(isColumn) ? partitionBy : undefined,
    isSideOutput: isSideOutput === true || undefined,
  };
}

/**
 * Call it before a folder is listed. The function that it returns tells whether a commit to it or
 * its dataset has overlapped the listing: each takes `_SUCCESS` away first and puts a new one last.
 */
export function watchCommits(
  system: FileSystem,
  folder: string,
): (traces?: CommitTraces) => boolean {
  const paths = [...new Set([folder, datasetRoot(folder)])].map((it) => inside(it, SUCCESS));
  const version = (path: string): number | undefined =>
    orElse(undefined, () => system.stat(path)?.modified);
  const before = paths.map(version);
  return (traces) => {
    // Without that file, only the lock shows a commit that is under way.
    if (before.includes(undefined)) system.restore?.(folder, traces);
    return paths.some((path, index) => version(path) !== before[index]);
  };
}

/** A summary with nothing to say is an empty file, as in Spark's output. */
export function summaryText(summary: Summary): string {
  const text = JSON.stringify(summary);
  return text === "{}" ? "" : `${text}\n`;
}

function isColumn(column: Partial<PartitionColumn> | null): boolean {
  return typeof column?.name === "string" && [undefined, ...PARTITION_TYPES].includes(column.type);
}
