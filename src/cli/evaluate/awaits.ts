import type { AnyNode } from "acorn";
import { HOOKS } from "../../closure/analysis/marks.ts";
import {
  type Edit,
  insert,
  isFunction,
  memberName,
  overwrite,
  rootOf,
} from "../../closure/analysis/tree.ts";
import { textOf } from "../loader/expressions.ts";
import { HELPERS } from "./helpers.ts";

export interface ActionRules {
  isRddMethod(name: string): boolean;
  /** A call that starts from such a variable, as `z.string().min(1)` does, is not an action. */
  isFromPackage(variable: string): boolean;
}

const WHOLE_VALUE_PARENTS = ["ExpressionStatement", "VariableDeclarator", "AssignmentExpression"];

const LONGEST_LABEL = 100;
const LATEST = `${HELPERS}.latest`;
const LATEST_AWAITED = `${HELPERS}.isPromise(${LATEST}) ? await ${HELPERS}.wait(${LATEST}) : ${LATEST}`;

/**
 * Inserts `await` outside functions: before a call that is a whole statement or a variable's value,
 * and before any action. Only a call that gives a promise pauses, so plain loops stay fast.
 */
export function awaitActions(statement: AnyNode, code: string, rules: ActionRules): Edit[] {
  const mayBeAction = (node: AnyNode): boolean =>
    node.type === "CallExpression" &&
    rules.isRddMethod(memberName(node.callee) ?? "") &&
    !rules.isFromPackage(rootName(node));
  const holdsAction = (node: AnyNode): boolean =>
    !isFunction(node) && (mayBeAction(node) || childrenOf(node).some(holdsAction));

  const isAwaited = (node: AnyNode, parent: AnyNode): boolean => {
    const call = node.type === "ChainExpression" ? node.expression : node;
    if (call.type !== "CallExpression" || parent.type === "AwaitExpression") return false;
    if (isPromiseMethod(parent)) return false;
    // `const p = rdd.count().then(…)` is the way to keep a promise.
    if (isPromiseMethod(call.callee)) return parent.type === "ExpressionStatement";
    if (WHOLE_VALUE_PARENTS.includes(parent.type)) return true;
    return mayBeAction(call) && !isInOptionalChain(node, parent);
  };

  const visit = (node: AnyNode, parent: AnyNode, keepsPromises: boolean): Edit[] => {
    if (isFunction(node) || node.type === "ClassBody") return [];
    const recipe = recipeIn(node);
    if (recipe && holdsAction(recipe)) {
      const unwrapping = overwrite(code, node.start, recipe.start, "(");
      return [unwrapping, ...visit(recipe, parent, keepsPromises)];
    }
    // The arguments of `Promise.all` and the like are meant to run concurrently.
    const isCombinator =
      node.type === "CallExpression" &&
      node.callee.type === "MemberExpression" &&
      isNamed(node.callee.object, "Promise");
    const inner = childrenOf(node).flatMap((child) =>
      visit(child, node, keepsPromises || isCombinator),
    );
    const wrapped = (start: number, before: string, after: string): Edit[] => [
      insert(start, before),
      ...inner,
      insert(node.end, after),
    ];
    if (node.type === "AwaitExpression") {
      return wrapped(node.start + "await".length, ` ${HELPERS}.wait(`, ")");
    }
    if (keepsPromises || !isAwaited(node, parent)) return inner;
    const label = JSON.stringify(labelOf(node, code));
    return wrapped(node.start, `(${LATEST} = `, `, ${label}, ${LATEST_AWAITED})`);
  };
  return visit(statement, statement, false);
}

/** V8 quotes an awaited call in its errors, label and all. This leaves only the label. */
export function asTyped(message: string): string {
  return message.replace(
    /\(+input\$vonk\.latest , "(.*?)"\)? , (?:\(intermediate value\))+\)/g,
    "$1",
  );
}

/** The call as the user wrote it or, if that is long, without its arguments. */
function labelOf(call: AnyNode, code: string): string {
  const text = code.slice(call.start, Math.min(call.end, call.start + LONGEST_LABEL + 1));
  const isShort = text.length <= LONGEST_LABEL && !/\n|\$vonk|vonk\$/.test(text);
  return isShort ? text : textOf(call).slice(-LONGEST_LABEL);
}

/** The loader wraps a call that may make a package's value in a function, where `await` is not allowed. */
export function recipeIn(node: AnyNode): AnyNode | undefined {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
  const [recipe] = node.arguments;
  return isNamed(node.callee.object, HOOKS) && recipe.type === "ArrowFunctionExpression"
    ? recipe.body
    : undefined;
}

/** Brackets around a link of an optional chain would end the chain early. */
function isInOptionalChain(node: AnyNode, parent: AnyNode): boolean {
  if (parent.type === "ChainExpression") return true;
  const isLink =
    ("callee" in parent && parent.callee === node) ||
    ("object" in parent && parent.object === node);
  return isLink && hasOptionalLink(node);
}

export function hasOptionalLink(node: AnyNode): boolean {
  if (node.type === "CallExpression") return node.optional || hasOptionalLink(node.callee);
  return node.type === "MemberExpression" && (node.optional || hasOptionalLink(node.object));
}

export function rootName(node: AnyNode): string {
  const root = rootOf(node);
  return root.type === "Identifier" ? root.name : "";
}

export function isPromiseMethod(node: AnyNode): boolean {
  return ["then", "catch", "finally"].includes(memberName(node) ?? "");
}

function isNamed(node: AnyNode, name: string): boolean {
  return node.type === "Identifier" && node.name === name;
}

function childrenOf(node: AnyNode): AnyNode[] {
  return Object.values(node)
    .flat()
    .filter((value) => typeof value?.type === "string");
}
