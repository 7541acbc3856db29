import type { readdirSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { libraries } from "../libraries.ts";
import { inside, isHidden, parentOf } from "./paths.ts";
import type { Entry, FileSystem, PathStatus } from "./file-system.ts";

/** The glob library knows only local paths, so it is shown the base folder under this name. */
const MOUNT_POINT = resolve("/base");

export function isGlob(path: string): boolean {
  return /[*?]|\[.+\]|\{.+\}/.test(path);
}

/** The files and folders that a qualified pattern matches, sorted by path. */
export function expandGlob(
  system: Pick<FileSystem, "stat" | "list">,
  pattern: string,
): [path: string, status?: PathStatus][] {
  // Leading folders that exist are taken literally, even if their names have brackets.
  let base = parentOf(pattern);
  while (base !== parentOf(base) && system.stat(base) === undefined) base = parentOf(base);
  if (system.stat(base)?.kind !== "folder") return [];
  const rest = pattern.slice(base.length).replaceAll(sep, "/").replace(/^\//, "");
  const namePrefix = /^[^*?[{\\/]*/.exec(rest)![0];
  const asksForHidden = /(^|[/{,])_/.test(rest);
  // The library itself leaves out names that start with a dot, unless the pattern has one.
  const isWanted = ({ name, isCycle }: Entry): boolean =>
    !isCycle && (asksForHidden || name[0] === "." || !isHidden(name));
  const pathOf = (mounted: string): string => {
    const below = relative(MOUNT_POINT, resolve(MOUNT_POINT, mounted)).replaceAll(sep, "/");
    return below === "" ? base : inside(base, below);
  };

  const seen = new Map<string, Entry>();
  // The library ignores a folder that it cannot read, which would lose input silently.
  let failure: unknown;
  function list(mounted: string): object[] {
    const folder = pathOf(mounted);
    try {
      if (!seen.has(folder) && system.stat(folder)?.kind !== "folder") return [];
      const entries = system.list(folder, folder === base ? namePrefix : "").filter(isWanted);
      for (const entry of entries) seen.set(inside(folder, entry.name), entry);
      return entries.map(({ name, isFolder }) => ({
        name,
        isFile: () => !isFolder,
        isDirectory: () => isFolder,
        isSymbolicLink: () => false,
      }));
    } catch (error) {
      failure ??= error;
      return [];
    }
  }

  // Hadoop's globs have no groups, so the parentheses in "report (1)*" are literal.
  const escaped = rest.replace(/[()|]|^!/g, "\\$&").replaceAll("[!", "[^");
  const matches = libraries.glob().globSync(escaped, {
    cwd: MOUNT_POINT,
    onlyFiles: false,
    expandDirectories: false,
    fs: { readdirSync: list as unknown as typeof readdirSync },
  });
  if (failure !== undefined) throw failure;
  const paths = matches.map(pathOf).sort();
  return paths.map((path) => [path, seen.get(path)?.status]);
}
