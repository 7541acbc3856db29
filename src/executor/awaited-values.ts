/**
 * A function that cannot await reads an async `perExecutor` value as `model.value`. This finds those
 * reads in the text of a task's functions, and makes the values before the task starts.
 */
import type { Code } from "../closure/format/code.ts";
import { decodeGraph, type Graph, isRef, nodeOf, type Slot } from "../closure/format/graph.ts";
import { awaitValue } from "../task/per-executor.ts";
import type { RunningTask } from "./running-task.ts";
import type { StageDescription } from "./task.ts";

const KIND = "perExecutor";
const idsByCode = new WeakMap<Code, string[]>();

export async function awaitValuesOf(stage: StageDescription, task: RunningTask): Promise<void> {
  const computed = task.description.reads.flatMap((read) =>
    read.kind === "compute" ? stage.nodes.get(read.nodeId)! : [],
  );
  for (const owner of new Set([...computed, stage.shuffle])) {
    if (owner?.code === undefined) continue;
    if (!idsByCode.has(owner.code)) idsByCode.set(owner.code, idsToAwait(owner.code));
    for (const id of idsByCode.get(owner.code)!) {
      // Reviving the functions brings the definitions.
      task.arguments(owner, 0);
      await awaitValue(id);
    }
  }
}

function idsToAwait({ bytes }: Code): string[] {
  if (!Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(KIND)) return [];
  const graph = decodeGraph(bytes);
  const text = graph.sources.map((source) => source.text).join("\n");
  const follows = (name: string, pattern: string): boolean =>
    /^[\w$]+$/.test(name) &&
    new RegExp(`(?<![\\w$])${name.replaceAll("$", "\\$")}\\s*${pattern}`).test(text);
  const ids = new Set<string>();
  for (const node of graph.nodes) {
    const names =
      node.kind === "function" ? graph.sources.find(({ id }) => id === node.source)!.names : [];
    const slots = node.kind === "function" ? node.variables : [];
    const [keys, values] = "keys" in node ? [node.keys, node.values] : [[], []];
    for (const [place, name] of [...names, ...keys].entries()) {
      const isVariable = place < names.length;
      const id = definitionAt(graph, isVariable ? slots[place] : values[place - names.length]);
      if (id === undefined || typeof name !== "string") continue;
      // A getter that a function names but never calls is passed on, or taken apart.
      const isPassedOn = isVariable && !follows(name, "\\(") && /\bvalue\b/.test(text);
      if (isPassedOn || follows(name, "\\??\\.value\\b")) ids.add(id);
    }
  }
  // In the order of their definitions, since a `create` may read an earlier value.
  return [...ids].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

function definitionAt(graph: Graph, slot: Slot): string | undefined {
  const node = isRef(slot) ? nodeOf(graph, slot.id) : undefined;
  if (node?.kind === "cell") return definitionAt(graph, node.value);
  if (node?.kind !== "reference" || node.name !== KIND || !isRef(node.payload)) return undefined;
  const definition = nodeOf(graph, node.payload.id);
  return "keys" in definition
    ? (definition.values[definition.keys.indexOf("id")] as string)
    : undefined;
}
