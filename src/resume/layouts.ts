/**
 * Split sizes and the packing of small files follow from the whole input, so one more file can
 * move the cuts in all others. Where no operator of a stage can see the cuts, its tasks keep those
 * of the last run. The RDD keeps its own partitions, which later stages and all other actions get.
 */
import type { FileRange, InputPartition } from "../io/splits.ts";
import { cached } from "../closure/analysis/values.ts";
import type { Plan, PlanNode, Step } from "../plan/plan.ts";
import type { Services } from "./services.ts";

/** For each task, the version of each file that it reads, and the range. */
type Cut = readonly [version: string, start: number, end: number];
type Layout = { readonly tasks: readonly (readonly Cut[])[] };

/** Besides the steps that take a function of one record. */
const BLIND = new Set(["constant", "inColumnOrder", "foreach", "count", "sum", "extremes"]);

export class Layouts {
  /** By the id of a node. A shuffle's map tasks must be the same in every job. */
  private readonly arranged = new Map<number, readonly InputPartition[]>();

  constructor(private readonly services: Services) {}

  /** `isWhole` if the job takes all partitions of its last node, and does not tell them apart. */
  arrange(plan: Plan, isWhole: boolean): Plan {
    const { prints } = this.services;
    const ends = [...plan.shuffles.values()].map(
      (it) => [it.nodeId, prints.ofShuffle(it)] as const,
    );
    const shared = new Set(
      ends.flatMap(([id, { uses }]) => (uses.provided.has("TaskContext") ? id : [])),
    );
    for (const { inputs } of plan.nodes.values())
      for (const input of inputs) if (input.kind === "narrow") shared.add(input.nodeId);
    const nodes = new Map(plan.nodes);
    for (const id of [...ends.map(([id]) => id), ...(isWhole ? [plan.finalNodeId] : [])]) {
      const node = plan.nodes.get(id)!;
      if (shared.has(id) && !this.arranged.has(id)) continue;
      if (node.splits === undefined || !this.isBlind(node)) continue;
      const splits = cached(this.arranged, id, () => this.splitsOf(plan, node));
      if (splits !== node.splits) nodes.set(id, { ...node, splits, numPartitions: splits.length });
    }
    return { ...plan, nodes };
  }

  private isBlind(node: PlanNode): boolean {
    const { head, cache, steps } = node;
    // Bad records are counted by partition, also across the jobs of an action.
    const skips = head.kind !== "files" || (head.spec.options.onBadRecord ?? "fail") !== "fail";
    const asksTask = this.services.prints.ofNode(node).uses.provided.has("TaskContext");
    return !skips && !cache && !asksTask && steps.every(isBlind);
  }

  private splitsOf(plan: Plan, node: PlanNode): readonly InputPartition[] {
    const { prints, places, units, entries, tryWrite } = this.services;
    const place = places.ofNode(plan, node);
    const key = units.keyOf(`layout ${place.scope} ${prints.ofNode(node).digest}`, String(node.id));
    const cutOf = ({ file, start, end }: FileRange): Cut => [
      prints.versionOf(plan, file),
      start,
      end,
    ];
    const earlier = entries.read<Layout>(key);
    const splits =
      typeof earlier === "object" ? keepingCuts(node.splits!, earlier, cutOf) : node.splits!;
    const layout: Layout = { tasks: splits.map(({ ranges }) => ranges.map(cutOf)) };
    entries.markUsed(key);
    if (JSON.stringify(layout) !== JSON.stringify(earlier))
      tryWrite(() => entries.write(key, place, layout));
    return splits;
  }
}

function isBlind(step: Step): boolean {
  if (step.kind === "save") return !step.spec.options.partitionBy || step.spec.shuffle === "map";
  if (step.kind === "mapAsync") return step.saveTo === undefined;
  const name = "name" in step ? step.name : undefined;
  return name === undefined || BLIND.has(name);
}

/** The same bytes in the same order, with each earlier task that is still whole as it was. */
function keepingCuts(
  splits: readonly InputPartition[],
  { tasks }: Layout,
  cutOf: (range: FileRange) => Cut,
): readonly InputPartition[] {
  const earlierCuts = new Map<string, Cut[]>();
  for (const cut of tasks.flat()) cached(earlierCuts, cut[0], () => []).push(cut);
  const ranges: { range: FileRange; cut: string; split: number }[] = [];
  const seen = new Set<string>();
  for (const [split, { ranges: own }] of splits.entries()) {
    for (const range of own) {
      const [version] = cutOf(range);
      // The input names a file twice, now or earlier.
      const cuts = earlierCuts.get(version);
      const isRepeated = cuts?.some(([, start], at) => at > 0 && start === 0);
      if (isRepeated || (range.start === 0 && seen.has(version))) return splits;
      seen.add(version);
      for (const [, start, end] of cuts ? (range.start === 0 ? cuts : []) : [cutOf(range)])
        ranges.push({ range: { ...range, start, end }, cut: `${version},${start},${end}`, split });
    }
  }

  const byFirstCut = new Map(tasks.map((cuts) => [String(cuts[0]), cuts]));
  const groups: { ranges: FileRange[]; split?: number }[] = [];
  for (let at = 0; at < ranges.length;) {
    const { range, cut, split } = ranges[at];
    const task = byFirstCut.get(cut);
    if (task?.every((it, offset) => String(it) === ranges[at + offset]?.cut)) {
      groups.push({ ranges: ranges.slice(at, (at += task.length)).map((it) => it.range) });
      continue;
    }
    if (groups.at(-1)?.split !== split) groups.push({ ranges: [], split });
    groups.at(-1)!.ranges.push(range);
    at++;
  }
  if (groups.every(({ split }) => split !== undefined)) return splits;
  return groups.map(({ ranges }) => ({
    bytes: ranges.reduce((sum, { start, end }) => sum + end - start, 0),
    ranges,
  }));
}
