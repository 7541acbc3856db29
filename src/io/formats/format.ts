import type { ByteSource } from "../bytes/bytes.ts";
import type { ListedFile } from "../fs/file-system.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import type { OptionRules } from "../option-rules.ts";
import type { FolderField } from "../partitions/fields.ts";
import type { InputOptions, RecordReader, Split } from "../reader.ts";
import type { Encoder, EncoderOptions, OutputOptions } from "../writer.ts";
import type { StructType } from "./column-types.ts";

/** Gives a split's records. */
export type OpenSplit<Options = InputOptions> = {
  open(split: Split<Options>): RecordReader;
}["open"];

/** How files of one format are read. `table.ts` lists the formats. */
export interface Format<Options extends InputOptions = InputOptions> {
  readonly readRules: OptionRules;
  /** Refuses options that pass their own rules, but not together. */
  checkReadOptions?(call: string, options: Options): void;
  /** Whether a task can start in the middle of a file. `isCompressed` opens the file. */
  isSplittable(options: Options, isCompressed: () => boolean): boolean;
  /** Runs in a task, so a format's code and libraries can be imported only when they are used. */
  loadReader(): Promise<OpenSplit<Options>>;
  /** What its reader makes use of: the used fields, or also the predicates, to skip rows unread. */
  readonly pushdown?: "fields" | "predicates";
  /** Runs in the driver, once the files are listed. Returns the headers that name columns by numbers. */
  inspect?(files: readonly ListedFile[], options: Options, systems: FileSystems): ColumnOrder[];
  /** Runs in the driver, for a save: the names and types of a file's columns. */
  columnTypes?(source: ByteSource, options: Options): StructType;
  /** Set if records can get fields from `name=value` folders. Whether they get this one. */
  takesFolderField?(name: string, options: Options): boolean;
  /** Gives such a field the type that the options ask for. `path` is a file that has it. */
  typeFolderField?(field: FolderField, options: Options, path: string): FolderField;
  /** Set if its reader starts with a file's last bytes, and may need only some of the others. */
  readonly startsAtEnd?: boolean;
  /** Set if splits must start at multiples of this many bytes. */
  recordLength?(options: Options): number;
  /** Set if each file is one record. Gives the bytes at which a partition of such files is full. */
  wholeFilePartitionBytes?(totalBytes: number, fileCount: number, minPartitions: number): number;
  /** Set if records are the files' own bytes, so that a Delta table's folder is no wrong input. */
  readonly isRaw?: boolean;
  /** Set if Spark reads the format with something other than a mapped `HadoopRDD`. */
  readonly sparkRdd?: {
    readonly className: string;
    readonly isUnmapped?: boolean;
    readonly isUnnamed?: boolean;
  };
}

/** How files of one format are saved. */
export interface SaveFormat<Options extends OutputOptions = OutputOptions> {
  readonly writeRules: OptionRules;
  /** Runs before any work, on options that passed the rules. Adds the defaults that `path` implies. */
  prepareWrite?(options: Options, path: string): Options;
  /** Matches the names of its files, without the extension of a compression. */
  readonly savedNames: RegExp;
  /** The columns of a file that a save's own will lie beside. Undefined if it shows none. */
  existingColumns?(source: ByteSource, options: Options): FileColumns | undefined;
  loadEncoder(options: EncoderOptions<Options>): Promise<Encoder>;
}

export interface FileColumns {
  readonly types: StructType;
  /** Set if the file has types, but no records. */
  readonly areEmpty?: boolean;
  /** Set if a column is blank, so that another file may say more about it. */
  readonly hasBlanks?: boolean;
}

export type ColumnOrder = readonly string[];
