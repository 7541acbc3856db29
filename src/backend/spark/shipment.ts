/**
 * Chooses the files that workers need. There they lie as they do here, links and all, so that Node
 * resolves every import to the same copy of a package.
 */
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { IMPORTED, packageOf } from "../../closure/analysis/owners.ts";
import { realAncestors } from "../../io/fs/file-tree.ts";
import { TREE } from "./work.ts";

/** vonk's own dependencies that no task loads. They are most of its size. */
const DRIVER_ONLY = /^(esbuild|ink|react|@dagrejs\/dagre)$|^@(aws-sdk|smithy)\//;
/** Matches an import that a task may run. The job's top-level imports are captured by value. */
const LOADED_LATER = /\b(?:import|require)\w*\s*\(\s*["'`](\.[^"'`\n]+)["'`]/g;
const NOT_SHIPPED = /^(node_modules|\.git|\.env.*)$|\.d\.[cm]?ts$|\.[cm]?[jt]s\.map$/;

/** `place` and `link` are paths in the executors' tree. */
export type Entry = { readonly place: string } & (
  { readonly file: string } | { readonly link: string }
);

export function placeOf(path: string): string {
  return join(TREE.driver, path);
}

export class Shipment {
  private readonly entries: Entry[] = [];
  private readonly seen = new Set<string>();

  /** What has been added since the last call. */
  take(): Entry[] {
    return this.entries.splice(0);
  }

  /** A file, or a folder with all that it holds but the names that `skips` matches. */
  addTree(path: string, place = placeOf(path), skips?: RegExp): void {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isFile() && this.isNew(place)) this.entries.push({ place, file: path });
    if (!stats?.isDirectory()) return;
    // A link to a folder above it would make the walk endless.
    const [real, ...above] = realAncestors(path);
    if (above.includes(real)) return;
    for (const name of readdirSync(path)) {
      if (!skips?.test(name)) this.addTree(join(path, name), join(place, name), skips);
    }
  }

  /** `dist` is the folder of vonk's running bundles. */
  addVonk(dist: string): void {
    const root = dirname(dist);
    this.seen.add(root);
    this.addTree(join(root, "package.json"));
    this.addTree(dist, placeOf(dist), /^(types|bridge)$/);
    this.entries.push({ place: TREE.script, link: placeOf(join(dist, "spark-executor.js")) });
    // For packages that import vonk, wherever the running copy is installed.
    this.entries.push({ place: placeOf("/node_modules/vonk"), link: placeOf(root) });
    for (const name of dependenciesOf(root))
      if (!DRIVER_ONLY.test(name)) this.addPackage(name, root);
  }

  /** Adds the packages that a user's script in `folder` imports. */
  addImportsOf(source: string, folder: string, localFiles = LOADED_LATER): void {
    for (const [, specifier] of source.matchAll(IMPORTED)) {
      if (/^[./]|:/.test(specifier) && !specifier.includes("/node_modules/")) continue;
      this.addPackage(packageOf(`/node_modules/${specifier}`) ?? "vonk", folder);
    }
    for (const [, specifier] of source.matchAll(localFiles)) {
      if (specifier.startsWith(".")) this.addUsersFile(resolve(folder, specifier));
    }
  }

  private addUsersFile(given: string): void {
    const path = ["", ".js", ".json", "/index.js"]
      .map((ending) => given + ending)
      .find((it) => /\.([cm]?js|json)$/.test(it) && existsSync(it) && statSync(it).isFile());
    if (path === undefined || !this.isNew(path)) return;
    this.addTree(path);
    // package.json says whether a .js file is an ES module.
    const manifest = findUpwards(dirname(path), "package.json");
    if (manifest) this.addTree(manifest);
    if (!path.endsWith(".json"))
      this.addImportsOf(readFileSync(path, "utf8"), dirname(path), IMPORTED);
  }

  private addPackage(name: string, from: string): void {
    const found = name === "vonk" ? undefined : findUpwards(from, join("node_modules", name));
    if (found === undefined) return;
    const folder = realpathSync(found);
    if (found !== folder && this.isNew(found))
      this.entries.push({ place: placeOf(found), link: placeOf(folder) });
    if (!this.isNew(folder)) return;
    this.addTree(folder, placeOf(folder), NOT_SHIPPED);
    for (const dependency of dependenciesOf(folder)) this.addPackage(dependency, folder);
  }

  private isNew(key: string): boolean {
    return !this.seen.has(key) && !!this.seen.add(key);
  }
}

function findUpwards(start: string, name: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (basename(folder) !== "node_modules" && existsSync(join(folder, name)))
      return join(folder, name);
    if (folder === dirname(folder)) return undefined;
  }
}

function dependenciesOf(folder: string): string[] {
  const manifest = join(folder, "package.json");
  if (!existsSync(manifest)) return [];
  // Unlike `toString`, this drops a byte order mark, as Node does.
  const { dependencies, optionalDependencies, peerDependencies } = JSON.parse(
    new TextDecoder().decode(readFileSync(manifest)),
  );
  return Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
}
