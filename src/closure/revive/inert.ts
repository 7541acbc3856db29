/** Revives captured values in the driver, to be looked at. It runs no code of the job or its packages. */
import type { Code } from "../format/code.ts";
import { decodeGraph, type Node, type NodeId } from "../format/graph.ts";
import { Revival, type RevivalHost, type RevivedFunction } from "./revival.ts";

export interface InertValues {
  readonly roots: readonly unknown[];
  /** What each function among them stands for. The functions themselves do nothing. */
  readonly functions: WeakMap<object, RevivedFunction>;
}

export function reviveInert(code: Code): InertValues {
  const graph = decodeGraph(code.bytes);
  const functions = new WeakMap<object, RevivedFunction>();
  const host: Partial<RevivalHost> = {
    functions,
    lasting: new Map(),
    sourceOf: (id) => graph.sources.find((source) => source.id === id)!,
    symbolFor: (_, description) => Symbol(description),
    factoryFor: () => () => ({ fn: function () {} as never, assign() {} }),
  };
  return { roots: new InertRevival(graph, host as RevivalHost).revive(graph.roots), functions };
}

/** Stands for a class, its instances, an import, a broadcast and all else that is not plain. */
class Opaque {}

class InertRevival extends Revival {
  protected override create(node: Node, id: NodeId): unknown {
    const isPlain =
      node.kind === "cell" ||
      node.kind === "data" ||
      node.kind === "symbol" ||
      (node.kind === "object" && node.prototype === undefined) ||
      (node.kind === "function" && !node.isClass && node.globals === undefined);
    return isPlain ? super.create(node, id) : new Opaque();
  }
}
