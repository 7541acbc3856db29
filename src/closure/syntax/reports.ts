/** Spots code that changes a variable only for someone else to read, as `total += x` does. */
import type { AnyNode } from "acorn";
import { ancestorsOf, contains, type Tree } from "./tree.ts";

export interface Report {
  readonly offset: number;
  /** For a call such as `stats.rows.push(x)`: the way from the variable to the collection. */
  readonly collection: readonly string[] | undefined;
}

const ADDING_METHODS = new Set(["push", "unshift", "add", "set"]);

/** The first change, if these uses of a variable do nothing but change it. */
export function findReport(tree: Tree, uses: readonly AnyNode[]): Report | undefined {
  const changes = uses.flatMap((use) => changeAt(tree, use) ?? []);
  const stretches = changes.map(({ node }) => withGuards(tree, node));
  const isOnlyChanged = uses.every((use) => stretches.some((stretch) => contains(stretch, use)));
  return isOnlyChanged ? changes[0]?.report : undefined;
}

function changeAt(tree: Tree, use: AnyNode): { node: AnyNode; report: Report } | undefined {
  const path: string[] = [];
  let target = use;
  let node = tree.parentOf(target);
  while (node.type === "MemberExpression" && node.object === target) {
    path.push(!node.computed && node.property.type === "Identifier" ? node.property.name : "");
    [target, node] = [node, tree.parentOf(node)];
  }
  const isAdding =
    node.type === "CallExpression" && node.callee === target && ADDING_METHODS.has(path.pop()!);
  const isAssigning =
    node.type === "AssignmentExpression" && node.left === target && !/[?|]{2}/.test(node.operator);
  if (!isAdding && !isAssigning && node.type !== "UpdateExpression") return undefined;
  if (!isResultUnused(tree, node)) return undefined;
  return { node, report: { offset: use.start, collection: isAdding ? path : undefined } };
}

/** An arrow function's body counts, as in `foreach((x) => (total += x))`. */
function isResultUnused(tree: Tree, node: AnyNode): boolean {
  const parent = tree.parentOf(node);
  if (parent.type === "SequenceExpression" && parent.expressions.at(-1) !== node) return true;
  if (parent.type === "UnaryExpression") return parent.operator === "void";
  if (parent.type === "LogicalExpression") return isResultUnused(tree, parent);
  return parent.type === "ExpressionStatement" || parent.type === "ArrowFunctionExpression";
}

/** In `if (x > max) max = x`, the test is part of the change. */
function withGuards(tree: Tree, change: AnyNode): AnyNode {
  const isGuard = (node: AnyNode): boolean =>
    node.type === "ExpressionStatement" ||
    (node.type === "BlockStatement" && node.body.length === 1) ||
    (node.type === "IfStatement" && !node.alternate);
  const ancestors = ancestorsOf(tree, change);
  return ancestors[ancestors.findIndex((node) => !isGuard(node)) - 1] ?? change;
}
