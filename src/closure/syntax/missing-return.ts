/** Spots a body in braces that lacks its `return`, as in `(a, b) => { a + b }`. */
import type { AnyNode } from "acorn";
import { contains, isFunction, rootOf, type Tree } from "./tree.ts";

/** A body that ends by acting on something else, as `console.log(x)` does, may be meant that way. */
export function lacksReturn(tree: Tree, fn: AnyNode): boolean {
  if (!("params" in fn) || fn.generator || fn.body.type !== "BlockStatement") return false;
  const inner = tree.nodes.filter((node) => isFunction(node) && contains(fn.body, node));
  const leaves = (node: AnyNode): boolean =>
    (node.type === "ReturnStatement" || node.type === "ThrowStatement") &&
    !inner.some((other) => contains(other, node));
  if (tree.nodes.some(leaves)) return false;

  const last = fn.body.body.at(-1);
  // `(x) => { id: x }` was meant as an object.
  if (last?.type !== "ExpressionStatement") return last?.type === "LabeledStatement";
  const target = targetOf(last.expression);
  if (target === undefined) return true;
  const parameters = tree.scopes.getDeclaredVariables(fn as never).map(({ name }) => name);
  const root = rootOf(target);
  return root.type === "Identifier" && parameters.includes(root.name);
}

/** What an expression calls or changes, if it does. */
function targetOf(node: AnyNode): AnyNode | undefined {
  if (node.type === "AssignmentExpression") return node.left;
  if (node.type === "ChainExpression") return targetOf(node.expression);
  if (node.type === "LogicalExpression") return targetOf(node.right);
  if (node.type === "UpdateExpression" || node.type === "AwaitExpression") return node.argument;
  return node.type === "CallExpression" ? node : undefined;
}
