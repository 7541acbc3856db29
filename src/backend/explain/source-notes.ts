/** What the optimiser will ask of each source, found just as an executor finds it. */
import { SharedState } from "../../executor/shared-state.ts";
import type { TaskHost } from "../../executor/task.ts";
import { formatOf } from "../../io/formats/table.ts";
import type { Predicate, UsedFields } from "../../io/pushdown.ts";
import { type Usage, wholeRecordPlace } from "../../optimizer/analyse/chain.ts";
import { Optimizer } from "../../optimizer/optimizer.ts";
import type { Aggregator, PlanNode, ShufflePlan } from "../../plan/plan.ts";
import { stageNodes } from "../../plan/stages.ts";
import type { Job } from "../backend.ts";
import { describeStage, withNodes } from "../stage-description.ts";

/** Lines about the sources of the stage that writes this shuffle, or else of the result stage. */
export type SourceNotes = (shuffle: ShufflePlan | undefined) => ReadonlyMap<PlanNode, string[]>;

export async function sourceNotes({ plan, callSite }: Job): Promise<SourceNotes> {
  const shared = new SharedState(undefined);
  const owners = [...plan.nodes.values(), ...plan.shuffles.values()] as PlanNode[];
  const host = { readBroadcast: () => undefined } as unknown as TaskHost;
  await shared.beginTask(withNodes(describeStage(plan, undefined, callSite), owners), host);
  const { analysis } = new Optimizer(shared.reviver);
  const argumentsOf = ({ code }: PlanNode | ShufflePlan): ((index: number) => unknown[]) => {
    let values: unknown[] | undefined;
    return (index) => (code ? ((values ??= shared.reviver.revive(code))[index] as unknown[]) : []);
  };

  const notesOn = (node: PlanNode, usage: Usage): string[] => {
    const takes = node.head.kind === "files" && formatOf(node.head.spec.format).pushdown;
    if (!takes) return [];
    const { fields, predicate } = analysis.pushdownOf(usage);
    const place = wholeRecordPlace(usage);
    const needed = place ? `, as whole records are needed by ${place}` : "";
    const unused =
      takes === "fields" && !node.skipped?.byFilter
        ? " (this format has no statistics to skip by)"
        : "";
    return [
      `fields: ${fields ? fieldPaths(fields).join(", ") || "none" : `all${needed}`}`,
      ...(predicate ? [`predicate: ${predicateText(predicate)}${unused}`] : []),
    ];
  };

  return (shuffle) => {
    const last = plan.nodes.get(shuffle?.nodeId ?? plan.finalNodeId)!;
    const aggregator = shuffle && (argumentsOf(shuffle)(0)[0] as Aggregator | undefined);
    const usages = new Map([
      [last.id, analysis.ofPairs(aggregator, shuffle?.callSite ?? callSite)],
    ]);
    const notes = new Map<PlanNode, string[]>();
    for (const node of stageNodes(plan, last)) {
      const usage = analysis.ofNode(node, argumentsOf(node), usages.get(node.id));
      for (const input of node.inputs) if (input.kind === "narrow") usages.set(input.nodeId, usage);
      notes.set(node, notesOn(node, usage));
    }
    return notes;
  };
}

function fieldPaths(fields: UsedFields, above: readonly string[] = []): string[] {
  return [...fields].flatMap(([name, inner]) =>
    inner === true || inner.size === 0
      ? pathText([...above, name])
      : fieldPaths(inner, [...above, name]),
  );
}

function pathText(path: readonly string[]): string {
  const parts = path.map((name, depth) => {
    if (/^(0|[1-9]\d*)$/.test(name)) return `[${name}]`;
    return (depth > 0 ? "." : "") + (/^[\p{L}\d_$]+$/u.test(name) ? name : JSON.stringify(name));
  });
  return parts.join("");
}

function predicateText(predicate: Predicate, isNested = false): string {
  switch (predicate.kind) {
    case "unknown":
    case "opaque":
    case "formula":
      return "…";
    case "not":
      return `!(${predicateText(predicate.operand)})`;
    case "comparison": {
      const { path, callsGetTime, operator, value } = predicate;
      const field = `${pathText(path)}${callsGetTime ? ".getTime()" : ""}`;
      const isQuoted = typeof value === "string" || value instanceof Date;
      const text = isQuoted ? JSON.stringify(value) : String(value);
      const constant = value instanceof Date ? `Date(${text})` : text;
      return operator === "startsWith"
        ? `${field}.startsWith(${constant})`
        : `${field} ${operator} ${constant}`;
    }
    default: {
      const operands = predicate.operands.map((operand) => predicateText(operand, true));
      const text = operands.join(predicate.kind === "and" ? " && " : " || ");
      return isNested ? `(${text})` : text;
    }
  }
}
