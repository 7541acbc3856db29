// Cuts the files of an input into partitions, where Spark would.
import { formatOf, type InputSpec } from "./formats/table.ts";
import type { InputFile } from "./partitions/fields.ts";

export interface FileRange {
  readonly file: InputFile;
  readonly start: number;
  readonly end: number;
}

export interface InputPartition {
  /** How many bytes there are to read. */
  readonly bytes: number;
  readonly ranges: readonly FileRange[];
}

/** Hadoop's block size for local files. */
const BLOCK_BYTES = 32 * 2 ** 20;
/** Hadoop lets a file's last split be a tenth larger rather than make a tiny one. */
const SPLIT_SLOP = 1.1;
/**
 * Up to `mostUnpacked` files, partitions are Spark's. Past it, a task for each file costs too much.
 * Opening a file takes about as long as reading `openCostBytes` of one.
 */
const LOCAL = { mostUnpacked: 1000, openCostBytes: 32 * 1024, leastPartitions: 1 };
/** Here each file costs a request, and more tasks make more requests at once. */
const REMOTE = { mostUnpacked: 64, openCostBytes: 2 ** 20, leastPartitions: 32 };

interface Cutting {
  readonly minPartitions: number;
  /** Those of the files in whose middle a task can start. It may open them. */
  splittable(files: readonly InputFile[]): InputFile[];
  readonly isRemote: boolean | undefined;
}

export function partitionFiles(
  files: readonly InputFile[],
  { format: name, options }: InputSpec,
  { minPartitions, splittable, isRemote }: Cutting,
): InputPartition[] {
  const format = formatOf(name);
  const totalBytes = files.reduce((sum, file) => sum + file.size, 0);
  const goalBytes = format.wholeFilePartitionBytes?.(totalBytes, files.length, minPartitions);
  const recordLength = format.recordLength?.(options);
  const splitBytes =
    recordLength === undefined
      ? Math.max(1, Math.min(Math.floor(totalBytes / minPartitions), BLOCK_BYTES))
      : Math.max(recordLength, BLOCK_BYTES - (BLOCK_BYTES % recordLength));

  const cut = new Set(splittable(files.filter(({ size }) => size / splitBytes > SPLIT_SLOP)));
  const ranges: FileRange[] = [];
  for (const file of files) {
    let start = 0;
    if (cut.has(file)) {
      for (; (file.size - start) / splitBytes > SPLIT_SLOP; start += splitBytes) {
        ranges.push({ file, start, end: start + splitBytes });
      }
    }
    // An empty file is a record if files are read whole, and otherwise gets no range.
    if (start < file.size || goalBytes !== undefined) ranges.push({ file, start, end: file.size });
  }

  const { mostUnpacked, openCostBytes, leastPartitions } = isRemote ? REMOTE : LOCAL;
  if (files.length <= mostUnpacked) return pack(ranges, goalBytes ?? 0);
  const totalCost = totalBytes + ranges.length * openCostBytes;
  const goalCost = totalCost / Math.max(minPartitions, leastPartitions);
  return pack(ranges, Math.min(BLOCK_BYTES, goalCost), openCostBytes);
}

/** Gathers ranges in order, closing a partition once it has reached `goalBytes`. */
function pack(ranges: readonly FileRange[], goalBytes: number, openCost = 0): InputPartition[] {
  const partitions: { bytes: number; ranges: FileRange[] }[] = [];
  for (const range of ranges) {
    let last = partitions.at(-1);
    if (last === undefined || last.bytes + last.ranges.length * openCost >= goalBytes) {
      partitions.push((last = { bytes: 0, ranges: [] }));
    }
    last.bytes += range.end - range.start;
    last.ranges.push(range);
  }
  return partitions;
}
