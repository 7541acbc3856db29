// What the driver and the tasks of a save tell each other.
import type { OutputFormat } from "../formats/table.ts";
import type { PartitionType } from "../partitions/values.ts";
import type { ExistingColumns, OutputOptions, SourceColumns } from "../writer.ts";
import { limitsFiles } from "./options.ts";

export interface OutputSpec {
  readonly format: OutputFormat;
  readonly options: OutputOptions;
  readonly target: string;
  /** Where tasks write. */
  readonly staging: string;
  readonly source?: SourceColumns;
  readonly existing?: ExistingColumns;
  /** The inputs' headers that have names such as `2024`, which JavaScript lists out of order. */
  readonly headers?: readonly (readonly string[])[];
  /** Undefined if the tasks' files are kept for later runs, and so have no name yet. */
  readonly naming?: Naming;
  /** Whether segments need a checksum. */
  readonly hasChecksums?: boolean;
  /** The side of a partitioned save's shuffle, if it has one. */
  readonly shuffle?: "map" | "reduce";
  /** If set, tasks get runs of files in place of records, and write them in this layout. */
  readonly rewriteTo?: { readonly layout: unknown };
}

/** What keeps the names of added files apart from those of a dataset's older files, and after them. */
export interface Naming {
  readonly firstNumber: number;
  readonly id?: string;
}

/** Where the files belong that one task's records start, in one partition of a dataset. */
export interface Place {
  readonly task: number;
  /** Such as `year=2026/day=1/`. */
  readonly folder: string;
  /** From `emptyMark`. */
  readonly mark: string;
}

export interface WrittenSegment {
  readonly path: string;
  readonly bytes: number;
  readonly checksum?: number;
  /** Set if it lies outside the staging folder, for later runs, and must stay there. */
  readonly isKept: boolean;
  readonly layout: unknown;
}

/** The segments that make one file. */
export type WrittenFile = readonly WrittenSegment[];

/** Consecutive records, in as many files as the limits on their size ask for. */
export interface WrittenRun {
  readonly place: Place;
  readonly records: number;
  readonly files: readonly WrittenFile[];
}

/** A type of the values of a partition field. It is undefined for null. */
export interface FieldUse {
  readonly name: string;
  readonly type: PartitionType | undefined;
  readonly example: string;
}

/** What one task attempt wrote into the staging folder. */
export interface WrittenPart {
  readonly runs: readonly WrittenRun[];
  readonly fields?: readonly FieldUse[];
}

/** Such as `day=1/part-00003-c00001.csv`. Names sort in the order of their records. */
export function partName(
  options: OutputOptions,
  { firstNumber, id }: Naming,
  { task, folder, mark }: Place,
  index: number,
  extension: string,
): string {
  const padded = (number: number): string => String(number).padStart(5, "0");
  const count = limitsFiles(options) ? `-c${padded(index)}` : "";
  return `${folder}part-${padded(firstNumber + task)}${count}${id ? `-${id}` : ""}${mark}${extension}`;
}

/** The spec without what may differ between two runs of a job, and does not change their records. */
export function lastingSpec(spec: OutputSpec): object {
  const { format, options, target, source, headers, shuffle } = spec;
  return { format, options, target, source, headers, shuffle };
}
