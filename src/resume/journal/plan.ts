/** Names, in the driver, what a journal's entries refer to, so that another run finds the same. */
import { join } from "node:path";
import type { Code } from "../../closure/format/code.ts";
import { decodeGraph, isRef, nodeOf, type ObjectNode } from "../../closure/format/graph.ts";
import type { RecordClasses } from "../../records/classes.ts";

/** What the tasks of one `mapAsync` step need to know of its journal. */
export interface JournalPlan {
  readonly folder: string;
  readonly salt: string;
  /** Within one action, a result goes to one record. */
  readonly action: string;
  /** The id of the step's RDD. */
  readonly step: number;
  /** The ids of the accumulators that the function reaches. An entry has a place in this list. */
  readonly accumulators: readonly number[];
  readonly classes: readonly (readonly [id: string, name: string])[];
}

interface Fingerprints {
  readonly journalFolder: string;
  readonly salt: string;
  lastingFingerprint(code: Code, rootIndex: number): string;
}

/** `f` has the function alone, and `jobClasses` all classes. */
export function nameJournal(
  resume: Fingerprints,
  f: Code,
  jobClasses: Code,
  table: RecordClasses,
): Omit<JournalPlan, "action" | "step"> {
  return {
    folder: join(resume.journalFolder, resume.lastingFingerprint(f, 0)),
    salt: resume.salt,
    accumulators: accumulatorsIn(f),
    classes: classNames(resume, jobClasses, table),
  };
}

function accumulatorsIn({ bytes }: Code): number[] {
  const graph = decodeGraph(bytes);
  return graph.nodes.flatMap((node) => {
    if (node.kind !== "reference" || node.name !== "accumulator" || !isRef(node.payload)) return [];
    return (nodeOf(graph, node.payload.id) as ObjectNode).contents![0] as number;
  });
}

/** A name has the class's fingerprint, since the function may call the methods of its record. */
function classNames(resume: Fingerprints, code: Code, table: RecordClasses): [string, string][] {
  const graph = decodeGraph(code.bytes);
  const counts = new Map<string, number>();
  return graph.roots.flatMap((root, index): [string, string][] => {
    if (!isRef(root) || typeof root.id !== "string") return [];
    const node = nodeOf(graph, root.id);
    const className = node.kind === "function" && node.isClass ? nameOf(root.id, table) : undefined;
    if (className === undefined) return [];
    const name = `class ${className} ${resume.lastingFingerprint(code, index)}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return [[root.id, `${name} ${counts.get(name)}`]];
  });
}

/** Undefined for a class whose instances cannot be records. */
function nameOf(id: string, table: RecordClasses): string | undefined {
  try {
    return table.classWithId(id).prototype.constructor.name;
  } catch {
    return undefined;
  }
}
