// What a save must know of the files that stay: those of the dataset that it adds to, or those of
// the partitions beside the one that it writes. It looks at a sample of them.
import { basename } from "node:path";
import { describe } from "../../common/describe.ts";
import { SparkException } from "../../common/errors.ts";
import { compressionOfName } from "../bytes/compression.ts";
import { datasetRoot, isJobOutput, notJobOutput, SUCCESS } from "../commit/commit-protocol.ts";
import { loadSummary, type PartitionColumn, type Summary } from "../commit/summary.ts";
import type { StructType } from "../formats/column-types.ts";
import type { FileColumns } from "../formats/format.ts";
import { wider } from "../formats/source-types.ts";
import { type OutputFormat, saveFormatOf } from "../formats/table.ts";
import { orElse } from "../fs/errors.ts";
import { type FileSystem, listedFile } from "../fs/file-system.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { inside, isHidden, parentOf } from "../fs/paths.ts";
import { refuseTable } from "../fs/tables.ts";
import { fieldsOfFile, type FolderText, parseFolderName } from "../partitions/folder-names.ts";
import { partitionText, partitionValue } from "../partitions/values.ts";
import type { ExistingColumns, OutputOptions } from "../writer.ts";

const FORMAT_NAMES = { text: "text", csv: "CSV", jsonLines: "JSON Lines", parquet: "Parquet" };
const COMPRESSED = /\.(gz|zstd?|bz2|snappy|deflate)$/;
/** Spark numbers a task's files with three digits. */
const VONK_PART = /^part-\d{5,}(?!.*[-.]c\d{3}\.)/;
/** The names that DuckDB and pyarrow give the files of a partition. */
const OTHER_ENGINES_PART = /^(data_[\da-f-]+|[\da-f]{32}-\d+)\./;
/** Hadoop's checksum of `_SUCCESS`, which would be wrong for the new one. */
const STALE_CHECKSUM = `.${SUCCESS}.crc`;
const FILES_TO_COMPARE = 8;

/** A folder that holds files. `path` leads to it from the top of the walk. */
interface Leaf {
  readonly path: readonly string[];
  readonly files: readonly string[];
}

/** The existing files that a save keeps. */
export interface Survey {
  readonly columns?: ExistingColumns;
  /** Set if the target itself keeps data. */
  readonly kept?: {
    readonly summary: Summary;
    readonly lastNumber: number;
    readonly compression: string | undefined;
    /** Those of the sampled files. */
    readonly fields: readonly FolderText[];
  };
  /** Files that go at the commit, since they have no records and their columns were a guess. */
  readonly obsolete: readonly string[];
}

const NOTHING: Survey = { obsolete: [] };

export class Dataset {
  private readonly system: FileSystem;
  private readonly types = new Map<string, FileColumns | undefined>();

  constructor(
    private readonly systems: FileSystems,
    private readonly target: string,
    private readonly format: OutputFormat,
    private readonly options: OutputOptions & { readonly header?: boolean },
    private readonly isAddedTo: boolean,
  ) {
    this.system = systems.of(target);
  }

  /** `leaving` names the files that the save replaces. Throws if it cannot add to the others. */
  survey(leaving: ReadonlySet<string> = new Set()): Survey {
    const { systems, target } = this;
    const own = this.isAddedTo
      ? systems.whileListing(target, () => this.surveyTarget(leaving))
      : NOTHING;
    return own.kept && own.columns ? own : { ...own, columns: this.siblings() ?? own.columns };
  }

  /** The files of the partitions that these new files lie in. Throws if one is not a job's output. */
  filesBeside(names: Iterable<string>, columns: readonly PartitionColumn[]): string[] {
    if (!this.exists()) return [];
    // Programs differ in what they escape, and in how they spell a time.
    const keyOf = (fields: readonly FolderText[]): string =>
      JSON.stringify(
        fields.map(([, text], level) => {
          const { type } = columns[level];
          const value = text && type ? partitionValue(text, type) : undefined;
          return value === undefined ? text : partitionText(value);
        }),
      );
    const partitions = new Set<string>();
    const prefixes = new Set<string>();
    // They also differ in which folder holds null, and which the empty string.
    const folderKey = (path: readonly string[]): string =>
      keyOf(
        fieldsOfFile(path, "").map(([name, text]) => [name, text === "NULL" ? null : text || null]),
      );
    for (const name of names) {
      const path = name.split("/");
      const file = path.pop()!;
      partitions.add(keyOf(fieldsOfFile(path, file)));
      path.forEach((_, level) => prefixes.add(folderKey(path.slice(0, level + 1))));
    }
    const found: string[] = [];
    const enters = (path: readonly string[]): boolean =>
      this.checkFolder(path) && prefixes.has(folderKey(path));
    const leaves = this.systems.whileListing(this.target, () => [
      ...this.leaves(this.target, enters),
    ]);
    for (const { path, files } of leaves) {
      if (path.length < columns.length) continue;
      for (const file of files.filter((it) => partitions.has(keyOf(fieldsOfFile(path, it))))) {
        const name = [...path, file].join("/");
        const isPart = OTHER_ENGINES_PART.test(file) && hasFormat(file, this.format);
        if (!isPart && !isJobOutput(file)) throw notJobOutput(this.target, name);
        found.push(name);
      }
    }
    return found;
  }

  private exists(): boolean {
    return this.system.stat(this.target)?.kind === "folder";
  }

  private surveyTarget(leaving: ReadonlySet<string>): Survey {
    const { target, system, options } = this;
    if (!this.exists()) return NOTHING;
    const top = system.list(target).map(({ name }) => name);
    refuseTable(target, (log) =>
      top.includes(basename(log)) ? orElse([], () => system.list(log).map((it) => it.name)) : [],
    );
    const obsolete = top.filter((name) => name === STALE_CHECKSUM);
    const leaves = this.sample(
      target,
      (path) => this.checkFolder(path),
      (path, file) => !leaving.has([...path, file].join("/")) && this.checkFile(path, file),
    );
    if (leaves.length === 0) return { obsolete };

    let summary = loadSummary(this.systems, target);
    const files = leaves.flatMap((leaf) => leaf.files);
    if (options.header === false && (!VONK_PART.test(files[0]) || this.startDifferently(leaves)))
      summary = { ...summary, header: false };
    const found = this.typesIn(target, leaves, summary.header);
    let types = found?.areEmpty ? undefined : found?.types;
    if (types === undefined && saveFormatOf(this.format).existingColumns && !options.partitionBy) {
      const columns = found && { ...found, folder: target, areSiblings: true, areObsolete: true };
      return { columns, obsolete: [...obsolete, ...files.filter(isJobOutput)] };
    }
    if (types && summary.columns?.length === types.fields.size) {
      const fields = new Map(summary.columns.map((name) => [name, { kind: "string" } as const]));
      types = { kind: "struct", fields };
    }
    const numbers = files.map((file) => Number(/^part-(\d{5,9})\b/.exec(file)?.[1] ?? -1));
    const kept = {
      summary,
      lastNumber: numbers.reduce((a, b) => Math.max(a, b)),
      compression: compressionOfName(files[0]),
      fields: leaves.flatMap(({ path, files }) => fieldsOfFile(path, files[0])),
    };
    return { columns: types && { folder: target, types, areSiblings: false }, kept, obsolete };
  }

  /** Whether the first rows of some files differ, so that they are no header that vonk wrote. */
  private startDifferently(leaves: readonly Leaf[]): boolean {
    const rows = leaves
      .flatMap(({ path, files }) => files.map((file) => [...path, file]))
      .slice(0, FILES_TO_COMPARE)
      .flatMap((path) => this.typesOf(path.reduce(inside, this.target), true) ?? [])
      .map(({ types }) => JSON.stringify([...types.fields.keys()]));
    return new Set(rows).size > 1;
  }

  /** The columns in `out/day=1` for a save to `out/day=2`. */
  private siblings(): ExistingColumns | undefined {
    const own = this.options.singleFile ? parentOf(this.target) : this.target;
    const folder = datasetRoot(own);
    if (folder === own || !saveFormatOf(this.format).existingColumns) return undefined;
    // A policy may allow access to one partition only.
    if (orElse(undefined, () => this.system.stat(folder))?.kind !== "folder") return undefined;
    const ownPath: string[] = [];
    for (let path = own; path !== folder; path = parentOf(path)) ownPath.unshift(basename(path));
    const enters = (path: readonly string[]): boolean =>
      path.length > ownPath.length ||
      (fieldOf(path.at(-1)!) === fieldOf(ownPath[path.length - 1]) &&
        path.join("/") !== ownPath.join("/"));
    const isData = (path: readonly string[], file: string): boolean =>
      path.length >= ownPath.length && hasFormat(file, this.format);
    const found = this.systems.whileListing(folder, () =>
      this.typesIn(folder, this.sample(folder, enters, isData), this.options.header),
    );
    return found && { ...found, folder, areSiblings: true };
  }

  /** Throws for a folder of another partition field than the save's. */
  private checkFolder(path: readonly string[]): true {
    if (fieldOf(path.at(-1)!) === this.options.partitionBy?.[path.length - 1]) return true;
    const [deepest] = this.leaves(inside(this.target, path.join("/")), () => true);
    throw this.otherPartitions([...path, ...(deepest?.path ?? [])]);
  }

  /** Whether the file is data. Throws for data of another format, or at another depth. */
  private checkFile(path: readonly string[], file: string): boolean {
    const formats = Object.keys(FORMAT_NAMES) as OutputFormat[];
    const format = formats.find((it) => hasFormat(file, it));
    if (format === undefined) return false;
    if (format !== this.format) {
      throw new SparkException(
        `Cannot add ${FORMAT_NAMES[this.format]} files to ${this.target}: it holds ` +
          `${FORMAT_NAMES[format]} files, such as ${[...path, file].join("/")}. Save in that ` +
          "format, or to another path.",
      );
    }
    if (path.length < (this.options.partitionBy?.length ?? 0)) throw this.otherPartitions(path);
    return true;
  }

  private otherPartitions(path: readonly string[]): SparkException {
    const how = (names: readonly unknown[] = []): string =>
      names.length > 0 ? `partitioned by ${describe(names)}` : "not partitioned";
    return new SparkException(
      `Cannot add to ${this.target}: it is ${how(path.map(fieldOf))}, and this save is ` +
        `${how(this.options.partitionBy)}. Give the same partitionBy, or save the whole dataset ` +
        "again with { overwrite: true }.",
    );
  }

  /** The first and the last folders that hold data, as many as the store reads quickly. */
  private sample(
    top: string,
    enters: (path: readonly string[]) => boolean,
    isData: (path: readonly string[], file: string) => boolean,
  ): Leaf[] {
    const found = new Map<string, Leaf>();
    for (const isBackwards of [false, true]) {
      let count = 0;
      for (const { path, files } of this.leaves(top, enters, isBackwards)) {
        const data = files.filter((file) => !isHidden(file) && isData(path, file));
        if (data.length === 0) continue;
        found.set(path.join("/"), { path, files: data });
        if (++count >= this.system.maxFingerprints / 2) break;
      }
      if (count < this.system.maxFingerprints / 2) break;
    }
    return [...found.values()];
  }

  private *leaves(
    top: string,
    enters: (path: readonly string[]) => boolean,
    isBackwards = false,
    path: readonly string[] = [],
  ): Generator<Leaf> {
    const folder = path.reduce(inside, top);
    // A sibling may be private, or be replaced at this moment.
    const isOwn = top === this.target;
    const entries = isOwn ? this.system.list(folder) : orElse([], () => this.system.list(folder));
    entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    const files = entries.filter((entry) => !entry.isFolder).map(({ name }) => name);
    if (files.length > 0) yield { path, files };
    for (const { name, isFolder, isCycle } of isBackwards ? entries.reverse() : entries) {
      const below = [...path, name];
      if (!isFolder || isCycle || isHidden(name) || fieldOf(name) === undefined) continue;
      if (enters(below)) yield* this.leaves(top, enters, isBackwards, below);
    }
  }

  /**
   * From the first file with records in each folder, and some more where that has only nulls in a
   * column. Where they differ, the wider type counts.
   */
  private typesIn(top: string, leaves: readonly Leaf[], header?: boolean): FileColumns | undefined {
    let types: StructType | undefined;
    let empty: FileColumns | undefined;
    let spareFiles = this.system.maxFingerprints;
    for (const { path, files } of leaves) {
      for (const file of files) {
        const read = (): FileColumns | undefined =>
          this.typesOf([...path, file].reduce(inside, top), header);
        const found = top === this.target ? read() : orElse(undefined, read);
        if (found === undefined || found.areEmpty) {
          empty ??= found;
          continue;
        }
        types = wider(types, found.types) as StructType;
        if (!found.hasBlanks || spareFiles-- <= 0) break;
      }
    }
    return types ? { types } : empty;
  }

  private typesOf(path: string, header: boolean | undefined): FileColumns | undefined {
    const { existingColumns } = saveFormatOf(this.format);
    const status = existingColumns && this.system.stat(path);
    if (!status) return undefined;
    const key = `${path} ${status.size} ${status.modified} ${header}`;
    if (!this.types.has(key)) {
      const options = { ...this.options, header };
      const file = listedFile(path, status, Date.now());
      this.types.set(
        key,
        this.systems.withSource(file, (it) => existingColumns(it, options)),
      );
    }
    return this.types.get(key);
  }
}

function fieldOf(folder: string): string | undefined {
  return parseFolderName(folder)?.[0];
}

function hasFormat(file: string, format: OutputFormat): boolean {
  return saveFormatOf(format).savedNames.test(file.replace(COMPRESSED, ""));
}
