// The syntax of paths: URIs and comma lists.
import { existsSync } from "node:fs";
import { dirname, join, posix, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** In a list, a name is recognised if it has fewer commas than this. */
const MAX_PIECES_IN_A_NAME = 8;
const BEFORE_URI = /,(?=\s*[a-z][\w+.-]+:\/\/)/i;

/** The absolute path for a path or a `file:` URI, in Hadoop's spelling or as a URL. */
export function localPath(path: string): string {
  if (!/^file:\//i.test(path)) return resolve(path);
  const unescaped = resolve(path.replace(/^file:(\/\/(?=\/))?(\/(?=[a-z]:))?/i, ""));
  const isEscaped = /^file:\/\/.*%[\da-f]{2}/i.test(path) && !existsSync(unescaped);
  return isEscaped ? fileURLToPath(path) : unescaped;
}

/** The scheme of a URI, such as `hdfs://host/data` or `file:/data`. One letter would be a drive. */
export function schemeOf(path: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):\//i.exec(path)?.[1].toLowerCase();
}

export function hasScheme(path: string): boolean {
  return schemeOf(path) !== undefined;
}

export function isUrl(path: string): boolean {
  return /^\s*https?:\/\//i.test(path);
}

/** A user's path or list as it may be shown: URLs lose their passwords and queries, which may be signed. */
export function withoutSecrets(list: string): string {
  if (!list.includes("://")) return list;
  const shown = (path: string): string =>
    isUrl(path)
      ? // A password with a slash in it makes a URL invalid.
        path.replace(URL.canParse(path) ? /\/\/[^/?#]*@/ : /\/\/.*@/s, "//").replace(/[?#][^]*/, "")
      : path.replace(/^(\s*s3[an]?:\/\/)[^/:]*:[^@]*@/i, "$1");
  return list.split(BEFORE_URI).map(shown).join(",");
}

/** Like `dirname`, but it also takes a URI. A root is its own parent. */
export function parentOf(path: string): string {
  if (!hasScheme(path)) return dirname(path);
  const [origin] = /^[^:]+:(\/\/[^/]*)?/.exec(path)!;
  return origin + posix.dirname(path.slice(origin.length) || "/");
}

/** Whether a path is the folder, or lies in it at any depth. */
export function isWithin(path: string, folder: string): boolean {
  while (path.length > folder.length && path !== parentOf(path)) path = parentOf(path);
  return path === folder;
}

/** Like `join`, which would take a slash out of `hdfs://`. */
export function inside(folder: string, name: string): string {
  return hasScheme(folder) ? `${folder.replace(/\/$/, "")}/${name}` : join(folder, name);
}

/** Splits at the commas that are neither inside `{a,b}` nor part of a name that exists. */
export function splitList(list: string, exists: (path: string) => boolean): string[] {
  if (!list.includes(",")) return [list];
  // A URL may hold commas of its own, and no server can be asked whether a whole list is one name.
  const uris = list.split(BEFORE_URI).map((path) => path.trim());
  if (uris.some(isUrl)) return uris.flatMap((it) => (isUrl(it) ? it : splitList(it, exists)));
  if (uris.length === 1 && exists(list)) return [list];
  // The file or folder whose name holds the last comma must exist. A glob may follow it.
  const isOneName = (path: string): boolean => {
    if (/,\s*[\w+.-]+:\/\//.test(path)) return false;
    const slash = path.replaceAll(sep, "/").indexOf("/", path.lastIndexOf(","));
    return exists(slash < 0 ? path : path.slice(0, slash));
  };
  const pieces = list.split(/,(?![^{}]*\})/);
  const paths: string[] = [];
  for (let first = 0; first < pieces.length;) {
    let count = Math.min(MAX_PIECES_IN_A_NAME, pieces.length - first);
    while (count > 1 && !isOneName(pieces.slice(first, first + count).join(","))) count--;
    const path = pieces.slice(first, (first += count)).join(",");
    const trimmed = path.trim();
    if (trimmed !== "") paths.push(trimmed === path || exists(path) ? path : trimmed);
  }
  return paths;
}

/** Whether a path names one of this process's descriptors, as that of `<(zcat f)` does. */
export function isDescriptorPath(path: string): boolean {
  return /^\/(dev|proc\/self)\/fd\//.test(path);
}

/** Spark skips `_SUCCESS`, `.part-00000.crc` and files being uploaded, but not `_day=1`. */
export function isHidden(name: string): boolean {
  return /^\.|^_[^=]*$|\._COPYING_$/.test(name);
}
