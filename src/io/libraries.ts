import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** Libraries that synchronous code needs only for some inputs. Each loads on its first use. */
export const libraries = {
  glob: (): typeof import("tinyglobby") => require("tinyglobby"),
  iconv: (): typeof import("iconv-lite") => require("iconv-lite"),
  levenshtein: (): typeof import("fastest-levenshtein") => require("fastest-levenshtein"),
  losslessJson: (): typeof import("lossless-json") => require("lossless-json"),
  zlib: (): typeof import("minizlib") => require("minizlib"),
};
