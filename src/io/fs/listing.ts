import { basename } from "node:path";
import { InputNotFoundError, SparkException } from "../../common/errors.ts";
import { type CommitTraces, datasetRoot, isCommitTrace } from "../commit/commit-protocol.ts";
import { watchCommits } from "../commit/summary.ts";
import { type FoundFile, type InputFile, withFolderFields } from "../partitions/fields.ts";
import { isPartitionFolder } from "../partitions/folder-names.ts";
import { orElse } from "./errors.ts";
import {
  inside,
  isDescriptorPath,
  isHidden,
  isWithin,
  parentOf,
  splitList,
  withoutSecrets,
} from "./paths.ts";
import { type Entry, listedFile, type PathStatus } from "./file-system.ts";
import type { FileSystems } from "./file-systems.ts";
import { expandGlob, isGlob } from "./globs.ts";
import { refuseTable, refuseTables } from "./tables.ts";

const MOST_LISTINGS = 5;

export interface ListOptions {
  readonly recursive?: boolean;
  /** Walks into `name=value` folders, also without `recursive`, and gives files their fields. */
  readonly entersPartitions?: boolean;
  /** For readers of raw bytes, of which nobody expects a table's rows. */
  readonly allowsTables?: boolean;
}

/** The files that an input path stands for: in the order given, and by name within each path. */
export function listFiles(
  systems: FileSystems,
  input: string | readonly string[],
  options: ListOptions = {},
): InputFile[] {
  return systems.whileListing(input, () => {
    for (let count = 0; count < MOST_LISTINGS; count++) {
      const listing = new Listing(systems, options);
      try {
        const files = listing.filesOf(input);
        if (!listing.overlapsCommit()) return files;
      } catch (error) {
        if (!listing.overlapsCommit()) throw error;
      }
    }
    throw new SparkException(
      `Cannot list ${withoutSecrets(String(input))}: saves were committed to it during each of ` +
        `${MOST_LISTINGS} tries. Try again when it is less busy.`,
    );
  });
}

class Listing {
  private readonly files: InputFile[] = [];
  private readonly listedAt = Date.now();
  /** The subfolders of each listed folder, which save requests in the search for a table's log. */
  private readonly subfolders = new Map<string, Set<string>>();
  /** For each named path: the folder that its text fixes, and the index of its first file. */
  private readonly named: { readonly folder: string; readonly first: number }[] = [];
  private readonly restored = new Set<string>();
  private readonly traces: CommitTraces = new Map();
  /** The folders with a save's staging folder or lock, which may commit to any of their subfolders. */
  private readonly busy = new Set<string>();
  private readonly watches: ReturnType<typeof watchCommits>[] = [];

  constructor(
    private readonly systems: FileSystems,
    private readonly options: ListOptions,
  ) {}

  filesOf(input: string | readonly string[]): InputFile[] {
    const { files, options, systems } = this;
    for (const list of [input].flat()) this.addList(list);
    const isOneFile = files.length === 1 && basename(String(input)) === basename(files[0].path);
    if (!options.allowsTables && !isOneFile) this.refuseTables();
    return options.entersPartitions ? withFolderFields(this.withBases(), systems) : files;
  }

  /** Whether it may have seen only a part of a save. */
  overlapsCommit(): boolean {
    const traces: CommitTraces = new Map();
    return this.watches.some((hasCommitted) => hasCommitted(traces));
  }

  private addList(list: string): void {
    const paths = list === "" ? [] : splitList(list, (path) => this.exists(path));
    if (paths.length === 0) {
      throw new SparkException(
        `The input path is empty ("${list}"). Give a file, a folder, a glob, or "-" for standard input.`,
      );
    }
    for (const path of paths) this.addNamed(path);
  }

  /**
   * As in Spark, the name of a folder that is read by itself is no field. The partition folders
   * that a wildcard matches are, and so are those in which the paths of a list differ.
   */
  private withBases(): FoundFile[] {
    const { files, named } = this;
    let shared = named[0]?.folder;
    for (const { folder } of named) {
      while (!isWithin(folder, shared) && shared !== parentOf(shared)) shared = parentOf(shared);
    }
    return named.flatMap(({ folder, first }, index) => {
      const root = datasetRoot(folder);
      const base = isWithin(shared, root) ? shared : root;
      return files.slice(first, named[index + 1]?.first).map((file) => ({ file, base }));
    });
  }

  /** Refuses the data files of a table, also where a link leads into it. */
  private refuseTables(): void {
    const realFolders = new Map<string, string>();
    const paths = this.files.map(({ path }) => {
      const folder = parentOf(path);
      const real = realFolders.get(folder) ?? this.systems.of(path).realPath?.(folder) ?? folder;
      realFolders.set(folder, real);
      return inside(real, basename(path));
    });
    refuseTables(paths, this.namesIn);
  }

  private addNamed(name: string): void {
    if (name === "-" || name === "/dev/stdin" || name === "/dev/fd/0") {
      this.startNamed("");
      return this.addPipe("-");
    }
    const path = this.systems.qualify(name);
    const status = this.restoredStatus(path);
    if (status === undefined) {
      if (!isGlob(name)) throw new InputNotFoundError(`Input path does not exist: ${path}`);
      return this.addMatches(path);
    }
    this.startNamed(status.kind === "folder" ? path : parentOf(path));
    // In an executor, a descriptor's path would name one of that process's own files.
    const isPipe = status.kind === "pipe" || (status.kind !== "folder" && isDescriptorPath(path));
    if (isPipe) this.addPipe(path);
    else this.add(path, status, this.options.recursive ?? false);
  }

  private startNamed(folder: string): void {
    this.named.push({ folder, first: this.files.length });
  }

  /** A killed driver may have left a save half done at the path, or in the dataset around it. */
  private restoredStatus(path: string): PathStatus | undefined {
    const system = this.systems.of(path);
    const status = system.stat(path);
    if (!system.restore || status?.kind === "file" || this.restored.has(path)) return status;
    this.restored.add(path);
    system.restore(path, this.traces);
    const restored = system.stat(path);
    // A store with `whileListing` notices commits itself.
    if (restored?.kind === "folder" && !system.whileListing) {
      this.watches.push(watchCommits(system, path));
    }
    return restored;
  }

  private addPipe(path: string): void {
    this.files.push(this.systems.options.spooler!.copyPipe(path));
  }

  private addMatches(pattern: string): void {
    let fixed = parentOf(pattern);
    while (isGlob(fixed) && !this.exists(fixed)) fixed = parentOf(fixed);
    this.restoredStatus(fixed);
    this.startNamed(fixed);
    const system = this.systems.of(pattern);
    const matches = expandGlob(
      { stat: (it) => system.stat(it), list: this.restoredEntries },
      pattern,
    );
    if (matches.length === 0)
      throw new InputNotFoundError(`Input Pattern ${pattern} matches 0 files`);
    const first = this.files.length;
    const recursive = this.options.recursive || pattern.includes("**");
    for (const [path, status] of matches) this.add(path, status, recursive);
    // "**" matches both a folder and what it holds.
    const distinct = new Map(this.files.splice(first).map((it) => [it.name ?? it.path, it]));
    for (const file of distinct.values()) this.files.push(file);
  }

  private add(path: string, known: PathStatus | undefined, recursive: boolean): void {
    const status = known ?? this.systems.of(path).stat(path);
    if (status === undefined) {
      throw new SparkException(`Cannot read ${path}: it is a broken link, or was just removed.`);
    }
    const { kind } = status;
    if (kind === "folder") this.addFolder(path, recursive);
    else if (kind === "file") this.files.push(listedFile(path, status, this.listedAt));
    else if (kind === "virtual") this.files.push(this.systems.copyOf(path));
    else {
      throw new SparkException(
        `${path} is a pipe, socket or device among the input files. ` +
          "Name it by itself to read it, or use a glob that leaves it out.",
      );
    }
  }

  private addFolder(folder: string, recursive: boolean): void {
    const entries = this.restoredEntries(folder);
    entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    this.subfolders.set(folder, new Set(entries.flatMap((it) => (it.isFolder ? it.name : []))));
    const isInPartition = this.options.entersPartitions && isPartitionFolder(basename(folder));
    for (const { name, isFolder, isCycle, status } of entries) {
      if (isHidden(name)) continue;
      const path = inside(folder, name);
      if (isFolder && !recursive && !(this.options.entersPartitions && isPartitionFolder(name))) {
        refuseTable(folder, this.namesIn);
        const choice = isPartitionFolder(name) ? " partitionFilter to choose among them," : "";
        throw new SparkException(
          `${path} is a directory inside the input folder. Pass { recursive: true } to read ` +
            `subfolders too,${choice} or use a glob that matches only the files.`,
        );
      }
      if (isInPartition && !isFolder) this.addSkippable(path, status);
      else if (!isCycle) this.add(path, status, recursive);
    }
  }

  /** A file that cannot be read fails only the jobs that need its partition. */
  private addSkippable(path: string, status: PathStatus | undefined): void {
    try {
      this.add(path, status, false);
    } catch (error) {
      if (!(error instanceof SparkException)) throw error;
      this.files.push({ path, size: 0, modified: 0, problem: error });
    }
  }

  private readonly restoredEntries = (folder: string, namePrefix?: string): Entry[] => {
    const system = this.systems.of(folder);
    if (this.busy.has(parentOf(folder))) this.restoredStatus(folder);
    const entries = system.list(folder, namePrefix);
    if (!system.restore || !entries.some(({ name }) => isCommitTrace(name))) return entries;
    this.busy.add(folder);
    system.restore(folder);
    return system.list(folder, namePrefix);
  };

  private exists(name: string): boolean {
    // Several paths joined by commas need not make a valid name.
    return orElse(false, () => {
      const path = this.systems.qualify(name);
      return this.systems.of(path).stat(path) !== undefined;
    });
  }

  private readonly namesIn = (folder: string): string[] => {
    if (this.subfolders.get(parentOf(folder))?.has(basename(folder)) === false) return [];
    const system = this.systems.of(folder);
    // A folder above the input may be private.
    return orElse([], () =>
      system.stat(folder)?.kind === "folder" ? system.list(folder).map((it) => it.name) : [],
    );
  };
}
