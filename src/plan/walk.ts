/**
 * Every node that `root` leads to, each once, and after all of its parents.
 * It keeps its own stack, because a lineage can be far deeper than the call stack.
 */
export function parentsFirst<T>(root: T, parentsOf: (node: T) => readonly T[]): T[] {
  const order: T[] = [];
  const seen = new Set([root]);
  const stack = [{ node: root, parents: parentsOf(root), next: 0 }];
  for (let top; (top = stack.at(-1));) {
    if (top.next === top.parents.length) {
      order.push(stack.pop()!.node);
      continue;
    }
    const node = top.parents[top.next++];
    if (seen.has(node)) continue;
    seen.add(node);
    stack.push({ node, parents: parentsOf(node), next: 0 });
  }
  return order;
}
