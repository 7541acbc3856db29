/** The versions of the packages that functions use. Executors note the files that they load too. */
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { importedPackage, packageOf, toPath } from "../closure/analysis/owners.ts";
import { cached } from "../closure/analysis/values.ts";
import { orElse } from "../io/fs/errors.ts";

interface Manifest {
  /** Such as `dayjs@1.11.13`. */
  readonly release: string;
  readonly name: string;
  /** Their folders. */
  readonly dependencies: readonly string[];
}

export class Packages {
  private readonly manifests = new Map<string, Manifest>();

  /** The manifests of the packages in these folders, and of all that they depend on. */
  closureOf(folders: Iterable<string>): Manifest[] {
    const reached = new Set(folders);
    const manifestOf = (folder: string): Manifest => cached(this.manifests, folder, readManifest);
    for (const folder of reached) for (const it of manifestOf(folder).dependencies) reached.add(it);
    return [...reached].map(manifestOf);
  }

  releasesOf(folders: Iterable<string>): string[] {
    return [...new Set(this.closureOf(folders).map(({ release }) => release))].sort();
  }
}

/** The folder of the package that holds this module, and the module's path from that package on. */
export function placeInPackage(url: string): { folder: string; path: string } | undefined {
  const name = packageOf(url);
  if (name === undefined) return undefined;
  const start = url.lastIndexOf(`/node_modules/${name}`) + "/node_modules/".length;
  return { folder: toPath(url.slice(0, start + name.length)), path: url.slice(start) };
}

/** The folder of the package that a file means by this specifier, if it names one. */
export function importedFolder(specifier: string, importer: string): string | undefined {
  const name = importedPackage(specifier);
  if (name === undefined) return undefined;
  // An input of the shell has no file.
  const file = importer.startsWith("file:") ? toPath(importer) : join(process.cwd(), "shell");
  return folderOf(name, file);
}

function folderOf(name: string, file: string): string | undefined {
  const folders = createRequire(file).resolve.paths(name) ?? [];
  const found = folders.map((folder) => join(folder, name)).find((it) => existsSync(it));
  return found && realpathSync(found);
}

function readManifest(folder: string): Manifest {
  const file = join(folder, "package.json");
  const manifest = orElse({}, () => JSON.parse(readFileSync(file, "utf8")));
  const { name, version, dependencies, optionalDependencies, peerDependencies } = manifest;
  const names = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
  return {
    name,
    release: `${name}@${version}`,
    // A package that builds on vonk must not tie a journal to vonk's version.
    dependencies: names.flatMap((it) => (it !== "vonk" && folderOf(it, file)) || []),
  };
}
