import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, copyTree, removeTree } from "../io/fs/file-tree.ts";
import { localPath, schemeOf, withoutSecrets } from "../io/fs/paths.ts";
import { SparkException } from "../common/errors.ts";

const SAME_NAMES = "the file system of spark.local.dir cannot tell the two names apart.";

/** The files given to `addFile`, copied into one folder, so that later changes reach no task. */
export class AddedFiles {
  private readonly sources = new Map<string, string>();

  constructor(
    readonly directory: string,
    private readonly onCopy?: (copy: string) => void,
  ) {}

  /** Returns the path of the copy. */
  add(path: string, recursive: boolean): string {
    if ((schemeOf(path) ?? "file") !== "file") {
      throw new SparkException(
        `Cannot add the file ${withoutSecrets(path)}: addFile and --files take only this machine's files. Copy it here first.`,
      );
    }
    const source = localPath(path);
    const name = basename(source);
    const copy = join(this.directory, name);
    const earlier = this.sources.get(name);
    if (earlier === source) return copy;
    const refuse = (reason: string): never => {
      throw new SparkException(`Cannot add the file ${source}: ${reason}`);
    };
    if (earlier) refuse(`${earlier} has been added under the same name. Rename one of them.`);
    if (!existsSync(source)) refuse("it does not exist.");
    if (statSync(source).isDirectory() && !recursive) {
      refuse("it is a directory. Call addFile(path, true) to add all that it holds.");
    }
    // The file systems of macOS and Windows ignore case, and that of macOS also how accents are coded.
    if (existsSync(copy)) {
      const twin = this.sources.get(basename(realpathSync.native(copy))) ?? "Another file";
      refuse(`${twin} has been added, and ${SAME_NAMES} Rename one of them.`);
    }
    try {
      mkdirSync(this.directory, { recursive: true });
      // The added folder may hold this run's scratch folder.
      copyTree(source, copy, [realpathSync.native(dirname(this.directory))]);
    } catch (error) {
      removeTree(copy);
      refuse(
        codeOf(error) === "EEXIST"
          ? `it holds two files or folders, and ${SAME_NAMES} ${(error as Error).message}`
          : (error as Error).message,
      );
    }
    this.onCopy?.(copy);
    this.sources.set(name, source);
    return copy;
  }
}
