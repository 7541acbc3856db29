/** From the text that a user wrote to the JavaScript that Node runs. */
import { SourceMap } from "node:module";
import { basename, join } from "node:path";
import type { AnyNode, Literal } from "acorn";
import { processHooks } from "../../closure/process/hooks.ts";
import { toUrl } from "../../closure/analysis/owners.ts";
import { advance } from "../../closure/analysis/scripts.ts";
import { installedRecorder } from "../../closure/set-up/recorder.ts";
import {
  applyEdits,
  type Edit,
  functionAround,
  moduleOf,
  parse,
  specifierOf,
  type Tree,
} from "../../closure/analysis/tree.ts";
import { compile, type Compiled, compileSync, isInput } from "./compile.ts";
import { markScript, marksFor } from "./marks.ts";
import { onOriginalLines } from "./original-lines.ts";
import { completeSpecifier, resolveAlias } from "./resolution.ts";
import { setUpMarks } from "./set-up-marks.ts";
import { shiftColumns } from "./shift-columns.ts";

type Format = "module" | "commonjs";

export interface Transformed {
  readonly format: Format;
  readonly source: string;
  /** The specifiers of its static imports, as they are in `source`. */
  readonly imports: readonly string[];
  /** Whether it may import or resolve other names at run time, itself or through other code. */
  readonly isOpenEnded?: boolean;
  /** Whether it has a top-level `await`. */
  readonly awaits?: boolean;
}

export async function transform(text: string, file: string): Promise<Transformed> {
  return mark(await compile(text, file), file);
}

/** For the shell and `vonk eval`: no source map, but every token on its own line of `text`. */
export async function transformKeepingLines(text: string, file: string): Promise<string> {
  // Keeps unused imports, which later inputs may use.
  const tsconfigRaw = { compilerOptions: { verbatimModuleSyntax: true } };
  const { code, map } = await compile(text, file, { tsconfigRaw });
  const asWritten = onOriginalLines(code, map);
  const url = isInput(file) ? undefined : toUrl(file);
  const laidOut = applyEdits(asWritten, aliasEdits(parse(asWritten, "module"), url));
  processHooks().recipes ??= new WeakMap();
  return applyEdits(laidOut, marksFor(parse(laidOut, "module"), laidOut));
}

/** Marks the set-up in an input of the shell, once it has become the body of a function. */
export function markInput(code: string, name: string, variables: Record<string, unknown>): string {
  const mayImport = /\b(import|require)\b/.test(code);
  if (!mayImport && !installedRecorder()) return code;
  const url = toUrl(isInput(name) ? join(process.cwd(), "input.js") : name);
  const placeAt = (offset: number): string =>
    `${basename(name)}:${code.slice(0, offset).split("\n").length}`;
  return applyEdits(code, setUpMarks(parse(code, "script"), { url, placeAt, variables }).edits);
}

export function transformSync(text: string, file: string): Transformed {
  return mark(compileSync(text, file), file);
}

function mark({ code, map }: Compiled, file: string): Transformed {
  const hooks = processHooks();
  hooks.recipes ??= new WeakMap();
  const { tree, format } = parseAsItsFormat(code, file);
  const url = toUrl(file);
  const aliases = aliasEdits(tree, url);
  if (aliases.length > 0)
    return mark({ code: applyEdits(code, aliases), map: shiftColumns(map, code, aliases) }, file);
  const specifiers = tree.program.body.flatMap((node) => ("source" in node && node.source) || []);
  const imports = specifiers.map(({ value }) => completeSpecifier(String(value), url));
  const completions = specifiers.flatMap(({ value, start, end }, index) =>
    value === imports[index] ? [] : { start, end, text: JSON.stringify(imports[index]) },
  );
  const placeAt = (offset: number): string => {
    const { line, column } = advance({ line: 0, column: 0 }, code.slice(0, offset));
    const entry = (sourceMap ??= new SourceMap(JSON.parse(map))).findEntry(line, column);
    return `${basename(file)}:${("originalLine" in entry ? entry.originalLine : line) + 1}`;
  };
  let sourceMap: SourceMap | undefined;
  const setUp = setUpMarks(tree, { url, placeAt });
  const handIn = markScript(tree, hooks.files.length, setUp.prologue);
  const edits = [...marksFor(tree, code, setUp.edits), ...completions];
  const marked = applyEdits(code, [handIn, ...edits]);
  const editedMap = setUp.edits.length > 0 ? shiftColumns(map, code, edits) : map;
  const shiftedMap = editedMap.replace(/"mappings": ?"/, "$&;");
  const sourceMapUrl = `data:application/json;base64,${Buffer.from(shiftedMap).toString("base64")}`;
  const source = `${marked}//# sourceMappingURL=${sourceMapUrl}\n`;
  hooks.files.push({ url, isModule: format === "module", source, sourceMapUrl });
  const isOpenEnded =
    /import\.meta\.resolve|createRequire/.test(code) ||
    tree.nodes.some(
      (node) =>
        node.type === "ImportExpression" || (isScriptPath(node) && !specifiers.includes(node)),
    );
  const awaits = tree.nodes.some((node) => isAwait(node) && !functionAround(tree, node));
  return { format, source, imports, isOpenEnded, awaits };
}

/** Replaces the names that tsconfig.json gives to files, which the marks would take for packages. */
function aliasEdits({ nodes }: Tree, url: string | undefined): Edit[] {
  return nodes.flatMap((node) => {
    const specifier = specifierOf(node);
    const path = specifier && resolveAlias(specifier, url);
    if (!path) return [];
    const { start, end } = moduleOf(node)!;
    return { start, end, text: JSON.stringify(path) };
  });
}

/** A package that is given such a path, as that of a plug-in, may import the file. */
function isScriptPath(node: AnyNode): node is Literal {
  return node.type === "Literal" && /\.([cm]?[jt]s|[jt]sx)$/.test(String(node.value));
}

function isAwait(node: AnyNode): boolean {
  if (node.type === "VariableDeclaration") return node.kind === "await using";
  return node.type === "AwaitExpression" || (node.type === "ForOfStatement" && node.await);
}

/** A job runs from any folder, so its own text decides its format, not a package.json. */
function parseAsItsFormat(code: string, file: string): { tree: Tree; format: Format } {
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
