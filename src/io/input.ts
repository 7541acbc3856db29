// The driver's side of reading: lists an input's files, and looks into those that a job needs.
import { InputNotFoundError, SparkException } from "../common/errors.ts";
import { codecOf, codecOfName } from "./bytes/compression.ts";
import type { ColumnType } from "./formats/column-types.ts";
import type { ColumnOrder } from "./formats/format.ts";
import { formatOf, type InputSpec } from "./formats/table.ts";
import type { FileSystems } from "./fs/file-systems.ts";
import { withFingerprints } from "./fs/listed-source.ts";
import { listFiles } from "./fs/listing.ts";
import type { InputPath } from "./options.ts";
import { folderColumnTypes, type FolderField, type InputFile } from "./partitions/fields.ts";
import {
  applyPartitionFilter,
  filterFolders,
  type PartitionFilter,
  rejectsFolder,
} from "./partitions/selection.ts";
import type { Predicate } from "./pushdown.ts";
import { type FileRange, type InputPartition, partitionFiles } from "./splits.ts";

export interface InputDefinition {
  readonly path: InputPath;
  readonly spec: InputSpec;
  readonly minPartitions: number;
  readonly partitionFilter?: PartitionFilter;
  /** Such as `csv at job.ts:3`. Files are listed once an action needs them, maybe far from there. */
  readonly callSite: string;
  warn(message: string): void;
  /** Is given the headers that name columns by numbers. */
  onColumnOrders(orders: readonly ColumnOrder[]): void;
}

/** What one job reads of an input. */
export interface Selection {
  /** As many as the input has. Those that hold only skipped files are empty. */
  readonly partitions: readonly InputPartition[];
  readonly files: readonly InputFile[];
  readonly skipped?: SkippedFiles;
}

/** How many files are left unopened, and why. */
export interface SkippedFiles {
  readonly byOption: number;
  readonly byFilter: number;
}

interface Listed extends Selection {
  readonly hasFields: boolean;
  readonly folderTypes: ReadonlyMap<string, ColumnType>;
  readonly rejectedCount: number;
}

/** A file after the driver's first look into it. */
interface OpenedFile {
  readonly file: InputFile;
  /** Whether one task reads all of it. A file that was cut may prove to be compressed. */
  readonly isWhole: boolean;
}

/**
 * Files in `name=value` folders are cut into partitions by their names and sizes alone, and opened
 * only when a job needs them. So a filter can skip them, and yet changes no partition's index.
 */
export class Input {
  readonly spec: InputSpec;
  private listing: Listed | undefined;
  private readonly opened = new Map<InputFile, OpenedFile>();
  private used: readonly InputFile[] | undefined;

  constructor(
    private readonly systems: FileSystems,
    private readonly definition: InputDefinition,
  ) {
    this.spec = definition.spec;
  }

  get numPartitions(): number {
    return this.listed.partitions.length;
  }

  get partitions(): readonly InputPartition[] {
    return this.listed.partitions;
  }

  /** Whether its records get fields from folders. */
  get hasFields(): boolean {
    return this.listed.hasFields;
  }

  /** The types of those fields, whichever folders are read. */
  get folderTypes(): ReadonlyMap<string, ColumnType> {
    return this.listed.folderTypes;
  }

  /** The files that the latest job reads. The driver may look into these. */
  get filesInUse(): readonly InputFile[] {
    return this.used ?? this.listed.files;
  }

  set filesInUse(files: readonly InputFile[]) {
    this.used = files;
  }

  /** Leaves out the files in which `predicate` is false for every record. */
  select(predicate?: Predicate): Selection {
    const { files: all, partitions, hasFields, rejectedCount: byOption } = this.listed;
    const kept = predicate ? filterFolders(all, (it) => !rejectsFolder(predicate, it)) : all;
    const byFilter = all.length - kept.length;
    const skipped = byOption + byFilter > 0 ? { byOption, byFilter } : undefined;
    if (!hasFields) return { partitions, files: all, skipped };

    this.explained(() => this.open(kept.filter((file) => !this.opened.has(file))));
    const needed = new Map(kept.map((file) => [file, this.opened.get(file)!]));
    const narrowed = partitions.map((partition) => {
      const ranges = partition.ranges.flatMap((range) => rangeIn(needed.get(range.file), range));
      return { bytes: ranges.reduce((sum, { start, end }) => sum + end - start, 0), ranges };
    });
    return { partitions: narrowed, files: [...needed.values()].map((it) => it.file), skipped };
  }

  private get listed(): Listed {
    return (this.listing ??= this.explained(() => this.list()));
  }

  private list(): Listed {
    const { systems } = this;
    const { path, spec, minPartitions, partitionFilter, callSite, warn } = this.definition;
    const { options } = spec;
    const { takesFolderField: takes, typeFolderField, isRaw, isSplittable } = formatOf(spec.format);
    const entersPartitions = takes !== undefined || partitionFilter !== undefined;
    const walk = { recursive: options.recursive, entersPartitions, allowsTables: isRaw };
    let all = listFiles(systems, path, walk);
    if (typeFolderField) {
      all = mapFields(all, (fields, file) =>
        fields.map((it) => typeFolderField(it, options, file)),
      );
    }
    const warnHere = (message: string): void => warn(`${callSite}: ${message}`);
    const kept = partitionFilter ? applyPartitionFilter(all, partitionFilter, warnHere) : all;
    const ofRecords = (files: readonly InputFile[]): InputFile[] =>
      mapFields(files, (fields) => fields.filter(({ name }) => takes?.(name, options)));

    let files = ofRecords(kept);
    const hasFields = files.some(({ fields }) => fields !== undefined);
    if (!hasFields) files = this.inspected(files);
    const splittable = (large: readonly InputFile[]): InputFile[] =>
      hasFields
        ? large.filter(({ path }) => isSplittable(options, () => codecOfName(path) !== undefined))
        : this.splittable(large);
    const isRemote = files.length > 0 && systems.of(files[0].path).isRemote;
    return {
      files,
      partitions: partitionFiles(files, spec, { minPartitions, splittable, isRemote }),
      hasFields,
      folderTypes: folderColumnTypes(kept === all ? files : ofRecords(all)),
      rejectedCount: all.length - kept.length,
    };
  }

  private open(files: readonly InputFile[]): void {
    const ranges = this.listed.partitions.flatMap((partition) => partition.ranges);
    const cut = new Set(ranges.flatMap(({ file, start }) => (start > 0 ? file : [])));
    const inspected = this.inspected(files);
    const splittable = new Set(this.splittable(inspected.filter((_, at) => cut.has(files[at]))));
    for (const [at, file] of inspected.entries()) {
      this.opened.set(files[at], { file, isWhole: !splittable.has(file) });
    }
  }

  /** The files with their fingerprints, once their format has checked them. */
  private inspected(listed: readonly InputFile[]): InputFile[] {
    const { systems, spec } = this;
    for (const { problem } of listed) if (problem) throw problem;
    const files = withFingerprints(listed, (path) => systems.of(path));
    const orders =
      files.length > 0 && formatOf(spec.format).inspect?.(files, spec.options, systems);
    if (orders) this.definition.onColumnOrders(orders);
    return files;
  }

  private splittable(files: readonly InputFile[]): InputFile[] {
    const { systems, spec } = this;
    const { isSplittable } = formatOf(spec.format);
    let stop: (() => void) | undefined;
    const isCompressed = (file: InputFile): boolean => {
      stop ??= systems.readAhead(
        files.map((it) => ({ file: it })),
        "head",
      );
      return systems.withSource(file, codecOf) !== undefined;
    };
    try {
      return files.filter((file) => isSplittable(spec.options, () => isCompressed(file)));
    } finally {
      stop?.();
    }
  }

  private explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof SparkException)) throw error;
      const Failure = error instanceof InputNotFoundError ? InputNotFoundError : SparkException;
      throw new Failure(`${this.definition.callSite}: ${error.message}`, { cause: error.cause });
    }
  }
}

/** A listed range in the opened file, whose size may have changed in between. */
function rangeIn(opened: OpenedFile | undefined, range: FileRange): FileRange[] {
  if (opened === undefined) return [];
  const { file, isWhole } = opened;
  const { start } = range;
  if (start > 0 && (isWhole || start >= file.size)) return [];
  const isLast = isWhole || range.end === range.file.size;
  return [{ file, start, end: isLast ? file.size : Math.min(range.end, file.size) }];
}

type Fields = readonly FolderField[];

/** Changes each folder's fields once, so that its files still share them. */
function mapFields(
  files: readonly InputFile[],
  change: (fields: Fields, path: string) => Fields,
): InputFile[] {
  const changed = new Map<Fields, Fields>();
  return files.map((file) => {
    if (file.fields === undefined) return file;
    if (!changed.has(file.fields)) changed.set(file.fields, change(file.fields, file.path));
    const fields = changed.get(file.fields)!;
    return { ...file, fields: fields.length > 0 ? fields : undefined };
  });
}
