import { readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { SparkException } from "../records/errors.ts";
import { attempt, explained, type ListedFile } from "./bytes/files.ts";
import { expandGlob, isGlob, leadsBack } from "./globs.ts";
import type { InputPath } from "./options.ts";
import { isHidden, localPath, splitList } from "./paths.ts";
import { isDescriptorPath } from "./spool.ts";

export function listedFile(path: string, { size, ino, mtimeMs }: Stats): ListedFile {
  return { path, size, inode: ino, modified: mtimeMs };
}

/** Finds the files that an input path stands for: in the order given, and by name within each. */
export class Listing {
  private readonly files: ListedFile[] = [];

  constructor(
    private readonly recursive: boolean,
    /** Copies a pipe, or standard input for "-", to a file that executors can read. */
    private readonly spool: (path: string) => ListedFile,
  ) {}

  list(input: InputPath): ListedFile[] {
    for (const list of typeof input === "string" ? [input] : input) {
      const paths = list === "" ? [] : splitList(list);
      if (paths.length === 0) {
        throw new SparkException(
          `The input path is empty ("${list}"). Give a file, a folder, a glob, or "-" for standard input.`,
        );
      }
      for (const path of paths) this.addNamed(path);
    }
    return this.files;
  }

  private addNamed(name: string): void {
    if (name === "-" || name === "/dev/stdin" || name === "/dev/fd/0") {
      this.files.push(this.spool("-"));
      return;
    }
    const path = localPath(name);
    const stats = statIfPresent(path);
    if (stats === undefined) {
      if (!isGlob(name)) throw new SparkException(`Input path does not exist: ${path}`);
      this.addMatches(path);
    } else if (stats.isDirectory()) {
      this.addFolder(path, this.recursive);
    } else {
      // In an executor, a descriptor's path would name one of that process's own files.
      const isShared = stats.isFile() && !isDescriptorPath(path);
      this.files.push(isShared ? listedFile(path, stats) : this.spool(path));
    }
  }

  private addMatches(pattern: string): void {
    const matches = expandGlob(pattern);
    if (matches.length === 0) throw new SparkException(`Input Pattern ${pattern} matches 0 files`);
    const first = this.files.length;
    const recursive = this.recursive || pattern.includes("**");
    for (const match of matches) {
      const stats = statEntry(match);
      if (stats.isDirectory()) this.addFolder(match, recursive);
      else this.addEntry(match, stats);
    }
    // "**" matches both a folder and what it holds.
    const distinct = new Map(this.files.splice(first).map((file) => [file.path, file]));
    for (const file of distinct.values()) this.files.push(file);
  }

  private addFolder(folder: string, recursive: boolean): void {
    for (const name of attempt(`list ${folder}`, () => readdirSync(folder)).sort()) {
      if (isHidden(name)) continue;
      const path = join(folder, name);
      const stats = statEntry(path);
      if (!stats.isDirectory()) this.addEntry(path, stats);
      else if (!recursive) throw folderAmongFiles(path);
      else if (!attempt(`list ${path}`, () => leadsBack(path))) this.addFolder(path, true);
    }
  }

  private addEntry(path: string, stats: Stats): void {
    if (!stats.isFile()) {
      throw new SparkException(
        `${path} is a pipe, socket or device among the input files. ` +
          "Name it by itself to read it, or use a glob that leaves it out.",
      );
    }
    this.files.push(listedFile(path, stats));
  }
}

function statEntry(path: string): Stats {
  return attempt(`read ${path}`, () => statSync(path));
}

function statIfPresent(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOTDIR" || code === "ENAMETOOLONG") return undefined;
    throw explained(error, `read ${path}`);
  }
}

export function folderAmongFiles(path: string): SparkException {
  return new SparkException(
    `${path} is a directory inside the input folder. Pass { recursive: true } to read ` +
      "subfolders too, or use a glob that matches only the files.",
  );
}
