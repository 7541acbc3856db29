/** From the text that a user wrote to the JavaScript that Node runs. */
import { createRequire } from "node:module";
import { basename, extname } from "node:path";
import type { Message, TransformOptions, TransformResult } from "esbuild";
import { hooks } from "../../closure/hooks.ts";
import { applyEdits, parse, type Tree } from "../../closure/syntax/tree.ts";
import { SparkException } from "../../records/errors.ts";
import { marksFor } from "./marks.ts";
import { onOriginalLines } from "./original-lines.ts";

export interface Transformed {
  readonly format: "module" | "commonjs";
  readonly source: string;
}

const require = createRequire(import.meta.url);
const esbuild = (): typeof import("esbuild") => require("esbuild");

export async function transform(text: string, file: string): Promise<Transformed> {
  const compiled = esbuild().transform(text, optionsFor(file));
  // The parser loads while esbuild starts.
  parse("", "module");
  return mark(await compiled.catch((error) => explain(error, file)), file);
}

/** For the shell and `vonk eval`: no source map, but every token on its own line of `text`. */
export async function transformKeepingLines(text: string, file: string): Promise<string> {
  // An import is for later inputs to use.
  const tsconfigRaw = { compilerOptions: { verbatimModuleSyntax: true } };
  const compiled = esbuild().transform(text, { ...optionsFor(file), tsconfigRaw });
  parse("", "module");
  const { code, map } = await compiled.catch((error) => explain(error, file));
  const laidOut = onOriginalLines(code, map);
  hooks.recipes ??= new WeakMap();
  return applyEdits(laidOut, marksFor(parse(laidOut, "module"), laidOut));
}

export function transformSync(text: string, file: string): Transformed {
  let compiled: TransformResult;
  try {
    compiled = esbuild().transformSync(text, optionsFor(file));
  } catch (error) {
    explain(error, file);
  }
  return mark(compiled, file);
}

function optionsFor(file: string): TransformOptions {
  const extension = extname(file);
  return {
    loader: /^\.[cm]?js$/.test(extension) ? "js" : /^\.[jt]sx$/.test(extension) ? "tsx" : "ts",
    sourcefile: file.startsWith("<") ? file : encodeURIComponent(basename(file)),
    sourcemap: "external",
    sourcesContent: false,
    target: `node${process.versions.node}`,
    charset: "utf8",
    jsx: "automatic",
    logLevel: "silent",
  };
}

function explain(error: unknown, file: string): never {
  const [first] = (error as { errors?: Message[] }).errors ?? [];
  if (!first?.location) throw error;
  const { line, column, lineText } = first.location;
  const before = Buffer.from(lineText).subarray(0, column).toString();
  const excerpt = lineText.length > 200 ? "" : `\n  ${lineText}\n  ${before.replace(/\S/g, " ")}^`;
  const place = `${basename(file)}:${line}:${before.length + 1}`;
  throw new SparkException(`Syntax error at ${place}: ${first.text}${excerpt}`, {
    cause: undefined,
  });
}

function mark({ code, map }: TransformResult, file: string): Transformed {
  hooks.recipes ??= new WeakMap();
  const { tree, format } = parseAsItsFormat(code, file);
  const marked = applyEdits(code, marksFor(tree, code));
  const mapUrl = `data:application/json;base64,${Buffer.from(map).toString("base64")}`;
  return { format, source: `${marked}//# sourceMappingURL=${mapUrl}\n` };
}

/** A job runs from any folder, so its own text decides, and no package.json. */
function parseAsItsFormat(
  code: string,
  file: string,
): { tree: Tree; format: Transformed["format"] } {
  let tree: Tree;
  try {
    tree = parse(code, "module");
  } catch {
    return { tree: parse(code, "script"), format: "commonjs" };
  }
  const isModule =
    /\.m[jt]s$/.test(file) || tree.program.body.some(({ type }) => /^(Import|Export)/.test(type));
  const usesCommonJs = tree.scopes.globalScope!.through.some(({ identifier }) =>
    /^(require|module|exports|__dirname|__filename)$/.test(identifier.name),
  );
  if (isModule || !(usesCommonJs || /\.c[jt]s$/.test(file))) return { tree, format: "module" };
  return { tree: parse(code, "script"), format: "commonjs" };
}
