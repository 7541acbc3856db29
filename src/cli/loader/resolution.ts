/** Which files the loader handles, and how it finds them. The hooks thread uses this too. */
import { statSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isBuiltin, type LoadHookContext } from "node:module";
import { dirname, relative, sep } from "node:path";
import { ownerOf } from "../../closure/analysis/owners.ts";
import { VONK_URL } from "../../closure/process/running-copy.ts";
import { pathsFor } from "./tsconfig-paths.ts";

const ENDINGS = [
  ".ts",
  ".tsx",
  ".mts",
  ".js",
  ".mjs",
  ".cjs",
  ".json",
  "/index.ts",
  "/index.tsx",
  "/index.js",
];

export function isUsersCode(url: string): boolean {
  if (!url.startsWith("file:")) return false;
  const { pathname } = new URL(url);
  // Node runs no TypeScript of a package, so that is compiled too.
  return (
    /\.([cm]?ts|tsx)$/.test(pathname) ||
    (/\.([cm]?js|jsx)$/.test(pathname) && ownerOf(url) === "user")
  );
}

/** Node takes JSON only from an import that names its type. */
export function needsLoader(url: string, { importAttributes }: LoadHookContext): boolean {
  const isUsersJson = url.startsWith("file:") && url.endsWith(".json") && ownerOf(url) === "user";
  return isUsersCode(url) || (isUsersJson && importAttributes?.type === undefined);
}

/** Spells out `vonk`, a path of tsconfig.json, and `./x` or `./x.js` where they mean `./x.ts`. */
export function completeSpecifier(specifier: string, parentUrl = inputUrl()): string {
  if (specifier === "vonk") return VONK_URL;
  if (!/^\.\.?(\/|$)/.test(specifier)) return resolveAlias(specifier, parentUrl) ?? specifier;
  if (!parentUrl.startsWith("file:")) return specifier;
  if (ownerOf(parentUrl) !== "user" && !isUsersCode(parentUrl)) return specifier;
  return findFile(specifier, parentUrl) ?? specifier;
}

/** The relative path of the file that tsconfig.json gives this name to, if there is one. */
export function resolveAlias(specifier: string, parentUrl = inputUrl()): string | undefined {
  if (/^([./]|\w+:|vonk$)/.test(specifier) || isBuiltin(specifier)) return undefined;
  if (!parentUrl.startsWith("file:") || ownerOf(parentUrl) !== "user") return undefined;
  const importer = fileURLToPath(parentUrl);
  return pathsFor(specifier, importer)
    .map((path) => relative(dirname(importer), path).replaceAll(sep, "/"))
    .map((path) => findFile(path.startsWith("../") ? path : `./${path}`, parentUrl))
    .find((path) => path !== undefined && !isOnlyForTypes(path));
}

/** An input of the shell has no file. */
function inputUrl(): string {
  return pathToFileURL(`${process.cwd()}/input.js`).href;
}

/** People map a package to its declarations, or to one copy of it, for the compiler's sake. */
function isOnlyForTypes(path: string): boolean {
  return /\.d\.[cm]?ts$|\/node_modules\//.test(path);
}

function findFile(specifier: string, parentUrl: string): string | undefined {
  const candidates = [
    specifier,
    specifier.replace(/\.([cm]?)js(x?)$/, ".$1ts$2"),
    ...ENDINGS.map((ending) => specifier.replace(/\/$/, "") + ending),
  ];
  const isFile = (candidate: string): boolean => {
    try {
      return statSync(fileURLToPath(new URL(candidate, parentUrl))).isFile();
    } catch {
      return false;
    }
  };
  return candidates.find(isFile);
}
