/** A function's syntax, without what cannot change its results: comments, layout and local names. */
import type { AnyNode } from "acorn";
import type { Variable } from "eslint-scope";
import { IMPORT } from "../closure/analysis/function-syntax.ts";
import { HOOKS, identityMark } from "../closure/analysis/marks.ts";
import { isFunction, memberName, type Tree } from "../closure/analysis/tree.ts";
import type { ScriptIndex } from "../closure/analysis/script-index.ts";
import type { Source } from "../closure/format/graph.ts";

export interface FunctionText {
  /** The nodes of its syntax tree, each before its children. */
  readonly tokens: readonly unknown[];
  readonly strings: readonly string[];
  /** The environment variables that it reads by name. */
  readonly variables: readonly string[];
  /** What it gives to `import()` and `require`. */
  readonly specifiers: readonly string[];
  /** Whether it may reach modules or other lasting state by a way that its variables do not show. */
  readonly reachesGlobals: boolean;
  /** Whether it may depend on the time zone or the locale. */
  readonly isLocal: boolean;
}

/** The fields of acorn's nodes that have a meaning. A fixed list keeps a new acorn from renaming journals. */
const FIELDS = (
  "operator kind computed static async generator prefix optional delegate await method id key " +
  "params superClass object property callee tag quasi quasis expressions arguments argument " +
  "left right test consequent alternate init update discriminant cases block handler param " +
  "finalizer label declarations elements properties expression source options meta body"
).split(" ");

const LOCAL_MEMBER =
  /^([gs]et(FullYear|Month|Date|Day|Hours|Minutes|TimezoneOffset)|to(Date|Time|Locale\w*)String|toLocale\w+Case|localeCompare)$/;

const MARK_ENDING = identityMark("");

export function readFunctionText({ text, names }: Source, scripts: ScriptIndex): FunctionText {
  const parsed = scripts.syntaxOf(text)?.parsed;
  if (parsed === undefined) {
    const tokens = [text, ...names];
    return {
      tokens,
      strings: [],
      variables: [],
      specifiers: [],
      reachesGlobals: true,
      isLocal: true,
    };
  }
  const { tree, root } = parsed;
  const { references } = tree;
  return {
    tokens: tokensOf(root, placeholdersIn(tree, names)),
    strings: tree.nodes.flatMap((node) => stringOf(node) ?? []),
    variables: tree.nodes.flatMap((node) => variablesReadFrom(tree, node)),
    specifiers: tree.nodes.flatMap((node) => specifierOf(node) ?? []),
    reachesGlobals:
      references.some(({ identifier }) => /^global(This)?$/.test(identifier.name)) ||
      text.includes("createRequire"),
    isLocal: tree.nodes.some(isLocal),
  };
}

function tokensOf(root: AnyNode, placeholders: ReadonlyMap<unknown, string>): unknown[] {
  const tokens: unknown[] = [];
  const stack: unknown[] = [root];
  while (stack.length > 0) {
    const item = stack.pop();
    if (typeof item !== "object" || item === null) {
      tokens.push(item);
      continue;
    }
    const parts = Array.isArray(item) ? itemsOf(item) : partsOf(item as AnyNode, placeholders);
    for (let at = parts.length - 1; at >= 0; at--) stack.push(parts[at]);
  }
  return tokens;
}

function itemsOf(nodes: readonly (AnyNode | null)[]): unknown[] {
  const meant = nodes.filter((node) => node?.type !== "EmptyStatement" && !isMark(node));
  return [meant.length, ...meant];
}

function partsOf(node: AnyNode, placeholders: ReadonlyMap<unknown, string>): unknown[] {
  if (node.type === "Identifier") return [node.type, placeholders.get(node) ?? node.name];
  if (node.type === "PrivateIdentifier") return [node.type, node.name];
  if (node.type === "TemplateElement") return [node.type, node.value.raw];
  if (node.type === "Literal")
    return node.regex ? ["RegExp", node.regex.pattern, node.regex.flags] : [node.type, node.value];
  const marked = markedExpression(node);
  if (marked) return [marked];
  const fields = node as unknown as Record<string, unknown>;
  const present = [...FIELDS, "value"].filter((name) => fields[name]);
  return [node.type, present.length, ...present.flatMap((name) => [name, fields[name]])];
}

/** The statements that the loader adds to show a variable to the inspector. */
function isMark(node: AnyNode | null): boolean {
  if (node?.type === "VariableDeclaration") return isMarkName(node.declarations[0].id);
  if (node?.type !== "IfStatement" || node.consequent.type !== "ExpressionStatement") return false;
  const { expression } = node.consequent;
  return expression.type === "ArrowFunctionExpression" && isMarkName(expression.body);
}

function isMarkName(node: AnyNode | undefined): boolean {
  return node?.type === "Identifier" && node.name.endsWith(MARK_ENDING);
}

/** The user's own expression inside a call that the loader has put around it. */
function markedExpression(node: AnyNode): AnyNode | undefined {
  if (node.type !== "CallExpression") return undefined;
  const { callee, arguments: args } = node;
  if (callee.type === "ArrowFunctionExpression" && isMarkName(callee.params[0]))
    return callee.body.type === "SequenceExpression" ? callee.body.expressions[1] : undefined;
  const isRecipe =
    callee.type === "MemberExpression" &&
    isNamed(callee.object, HOOKS) &&
    memberName(callee) === "made";
  return isRecipe && args[0].type === "ArrowFunctionExpression" ? args[0].body : undefined;
}

/**
 * Numbers the variables, since the compiler renames one that hides another: a new variable at the
 * top of a file would otherwise change every function with a parameter of that name.
 */
function placeholdersIn(tree: Tree, outerNames: readonly string[]): Map<unknown, string> {
  const placeholders = new Map<unknown, string>();
  const own = tree.variables.filter((it) => it.defs.length > 0 && !it.name.endsWith(MARK_ENDING));
  for (const [index, variable] of own.entries()) {
    const uses = variable.references.map(({ identifier }) => identifier);
    const placeholder = namesFunction(variable) ? `${index} ${variable.name}` : `${index}`;
    for (const name of [...variable.identifiers, ...uses]) placeholders.set(name, placeholder);
  }
  for (const { identifier, resolved } of tree.references) {
    const index = resolved ? -1 : outerNames.indexOf(identifier.name);
    if (index >= 0) placeholders.set(identifier, `outer ${index}`);
  }
  return placeholders;
}

/** A function or class takes the variable's name as its `name`, which can reach a result. */
function namesFunction({ defs }: Variable): boolean {
  return defs.some(({ type, node }) => {
    const value = type === "Variable" ? (node.init as AnyNode | null) : undefined;
    return /Name$/.test(type) || (value && (isFunction(value) || value.type === "ClassExpression"));
  });
}

/** The names read from `process.env` or an imported `env`, if `node` is that object. */
function variablesReadFrom(tree: Tree, node: AnyNode): string[] {
  const isOfProcess = node.type === "MemberExpression" && isNamed(node.object, "process");
  if (!(isOfProcess ? memberName(node) === "env" : isNamed(node, "env"))) return [];
  const parent = tree.parentOf(node);
  if (parent.type === "MemberExpression" && parent.object === node)
    return [memberName(parent) ?? []].flat();
  if (parent.type !== "VariableDeclarator" || parent.id.type !== "ObjectPattern") return [];
  return parent.id.properties.flatMap((it) =>
    it.type === "Property" && it.key.type === "Identifier" && !it.computed ? it.key.name : [],
  );
}

function isLocal(node: AnyNode): boolean {
  if (node.type === "NewExpression")
    return isNamed(node.callee, "Date") && node.arguments.length > 0;
  if (node.type !== "MemberExpression") return false;
  const name = memberName(node) ?? "";
  const parsesDate = isNamed(node.object, "Date") && name === "parse";
  return parsesDate || isNamed(node.object, "Intl") || LOCAL_MEMBER.test(name);
}

function specifierOf(node: AnyNode): string | undefined {
  if (node.type !== "CallExpression" || node.arguments.length === 0) return undefined;
  const isLoad = isNamed(node.callee, IMPORT) || isNamed(node.callee, "require");
  return isLoad ? stringOf(node.arguments[0]) : undefined;
}

function stringOf(node: AnyNode): string | undefined {
  return node.type === "Literal" && typeof node.value === "string" ? node.value : undefined;
}

function isNamed(node: AnyNode, name: string): boolean {
  return node.type === "Identifier" && node.name === name;
}
