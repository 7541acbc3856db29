/** The `paths` and `baseUrl` of tsconfig.json, which let `@/lib` name one of the user's files. */
import { createRequire } from "node:module";
import { dirname } from "node:path";

type Matcher = (specifier: string) => string[];

const matchers = new Map<string, Matcher | null>();
const parsedFiles = new Map<string, never>();
let lastProblem: string | undefined;

/** The tsconfig.json nearest to the importer comes first, and then, as in tsx, the current folder's. */
export function pathsFor(specifier: string, importer: string): string[] {
  const folders = new Set([dirname(importer), process.cwd()]);
  return [...folders].flatMap((folder) => matcherFor(folder)?.(specifier) ?? []);
}

/** Why a tsconfig.json could not be read. That is no error for a job that needs nothing of it. */
export function tsconfigProblem(): string | undefined {
  return lastProblem;
}

function matcherFor(folder: string): Matcher | null {
  if (!matchers.has(folder)) matchers.set(folder, readMatcher(folder));
  return matchers.get(folder)!;
}

function readMatcher(folder: string): Matcher | null {
  const library = createRequire(import.meta.url)("get-tsconfig") as typeof import("get-tsconfig");
  try {
    const tsconfig = library.getTsconfig(folder, "tsconfig.json", parsedFiles);
    return tsconfig && library.createPathsMatcher(tsconfig);
  } catch (error) {
    lastProblem = `The tsconfig.json for ${folder} could not be read: ${(error as Error).message}`;
    return null;
  }
}
