import { cpSync, existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { localPath } from "../io/paths.ts";
import { SparkException } from "../records/errors.ts";

/** The files given to `addFile`, copied into one folder, so that later changes reach no task. */
export class AddedFiles {
  private readonly sources = new Map<string, string>();

  constructor(readonly directory: string) {}

  /** Returns the path of the copy. */
  add(path: string, recursive: boolean): string {
    const source = resolve(localPath(path));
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
    try {
      cpSync(source, copy, { recursive: true, dereference: true });
    } catch (error) {
      refuse((error as Error).message);
    }
    this.sources.set(name, source);
    return copy;
  }
}
