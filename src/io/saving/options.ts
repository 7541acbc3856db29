// The meaning of the save options that all formats share, and which of them go together.
import { SparkException } from "../../common/errors.ts";
import type { SaveMode } from "../commit/commit-protocol.ts";

interface Options {
  readonly overwrite?: boolean | "partitions";
  readonly append?: boolean;
  readonly singleFile?: boolean;
  readonly partitionBy?: readonly string[];
  readonly maxFileSize?: number | string;
  readonly maxRecordsPerFile?: number;
}

/** As in Spark's settings, each unit is 1,024 times the one before. */
export function bytesOf(size: unknown): number | undefined {
  const match = typeof size === "string" && /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i.exec(size);
  const power = match && match[2] ? "kmgt".indexOf(match[2].toLowerCase()) + 1 : 0;
  const bytes = match ? Number(match[1]) * 1024 ** power : size;
  return typeof bytes === "number" && bytes >= 1 && bytes < Infinity ? bytes : undefined;
}

export function modeOf({ overwrite, append }: Options): SaveMode {
  if (overwrite === "partitions") return overwrite;
  return append ? "append" : overwrite ? "overwrite" : "new";
}

export function limitsFiles({ maxFileSize, maxRecordsPerFile }: Options): boolean {
  return maxFileSize !== undefined || maxRecordsPerFile !== undefined;
}

export function checkCombination(call: string, options: Options): void {
  const refuse = (problem: string): never => {
    throw new SparkException(`${call}: ${problem}`);
  };
  const ofFolders = ["partitionBy", "append", "maxFileSize", "maxRecordsPerFile"] as const;
  const other = options.singleFile && ofFolders.find((name) => options[name]);
  if (other) refuse(`${other} needs a folder of files, so it cannot go with singleFile.`);
  if (options.append && options.overwrite) {
    refuse("append keeps the old files and overwrite replaces them. Pass only one of the two.");
  }
  if (options.overwrite === "partitions" && !options.partitionBy) {
    refuse(
      'overwrite: "partitions" needs partitionBy. To replace all that is at the path, pass ' +
        "{ overwrite: true }.",
    );
  }
}

export function onlyPartitionFields(call: string): SparkException {
  return new SparkException(
    `${call}: partitionBy takes all the columns, and leaves none for the files. ` +
      "Partition by fewer, or add a property to the records.",
  );
}
