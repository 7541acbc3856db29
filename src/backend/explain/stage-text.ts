import prettyBytes from "pretty-bytes";
import type { PlanNode, ShufflePlan, Step } from "../../plan/plan.ts";
import { shufflesReadBy, stageNodes } from "../../plan/stages.ts";
import { parentsFirst } from "../../plan/walk.ts";
import type { Job } from "../backend.ts";
import type { SourceNotes } from "./source-notes.ts";

/** A call in the job, and what the plan does for it. */
type Row = readonly [callSite: string, work: string];

const ON_EACH_RECORD = "runs on each record";
const UNFUSED_KINDS = new Set<Step["kind"]>([
  "flow",
  "mapAsync",
  "partition",
  "summary",
  "fold",
  "save",
]);

/** A job's stages, numbered as the scheduler will, each with its calls in the order of the records. */
export function stageText({ plan, partitions, callSite }: Job, notes?: SourceNotes): string {
  const nodesOf = (shuffle: ShufflePlan | undefined): PlanNode[] =>
    stageNodes(plan, plan.nodes.get(shuffle?.nodeId ?? plan.finalNodeId)!).reverse();
  const order = parentsFirst<ShufflePlan | undefined>(undefined, (shuffle) =>
    shufflesReadBy(nodesOf(shuffle)).map((id) => plan.shuffles.get(id)!),
  );
  const writers = new Map(order.map((shuffle, stageId) => [shuffle?.id, stageId]));

  const stages = order.map((shuffle, stageId) => {
    const nodes = nodesOf(shuffle);
    const notesByNode = notes?.(shuffle);
    const rows = nodes.flatMap((node) => rowsOf(node, writers, notesByNode?.get(node)));
    const saves = nodes.at(-1)!.steps.some(({ kind }) => kind === "save");
    rows.push(
      shuffle
        ? [shuffle.callSite, shuffleWork(shuffle)]
        : [callSite, saves ? "writes the files" : "sends results to the driver"],
    );
    // What an operator such as `distinct` does to each record is part of its shuffle.
    const isInner = ([site, work]: Row, index: number): boolean =>
      work === ON_EACH_RECORD &&
      [rows[index - 1], rows[index + 1]].some((row) => row?.[0] === site && row[1] !== work);
    const tasks = counted(shuffle ? nodes.at(-1)!.numPartitions : partitions.length, "task");
    return {
      heading: `${shuffle ? "ShuffleMapStage" : "ResultStage"} ${stageId}: ${tasks}`,
      rows: rows.filter((row, index) => !isInner(row, index)),
    };
  });

  const width = stages
    .flatMap(({ rows }) => rows)
    .reduce((most, [site]) => Math.max(most, site.length), 0);
  const line = ([site, work]: Row): string => `  ${site.padEnd(width)}  ${work}`.trimEnd();
  return stages.map(({ heading, rows }) => [heading, ...rows.map(line)].join("\n")).join("\n\n");
}

function rowsOf(
  node: PlanNode,
  writers: Map<number | undefined, number>,
  notes: readonly string[] = [],
): Row[] {
  const shuffles = shufflesReadBy([node]).map((id) => writers.get(id));
  const from =
    shuffles.length === 0
      ? ""
      : ` from ${shuffles.length > 1 ? "stages" : "stage"} ${shuffles.join(" and ")}`;
  const head = headWork(node, from);
  const rows: Row[] = [
    ...(head ? [[node.callSite, head] as const] : []),
    ...notes.map((note): Row => ["", `  ${note}`]),
    ...stepRows(node),
  ];
  if (node.cache && node.head.kind !== "checkpoint") {
    const { rddId, isCheckpoint } = node.cache;
    rows.push(["", `${isCheckpoint ? "checkpoints" : "caches"} RDD ${rddId}`]);
  }
  return rows;
}

/** A bracket joins the calls that become one loop. Steps that an operator adds for itself are left out. */
function stepRows({ steps }: PlanNode): Row[] {
  const calls = steps.filter(
    (step, index) =>
      !["checkPair", "summary", "fold", "save"].includes(step.kind) &&
      !isSameCall(step, steps[index - 1]),
  );
  const isFused = (step: Step | undefined): boolean => !!step && !UNFUSED_KINDS.has(step.kind);
  return calls.map((step, index) => {
    if (!isFused(step)) return [step.callSite, "runs over each partition"];
    const [before, after] = [isFused(calls[index - 1]), isFused(calls[index + 1])];
    if (before) return [step.callSite, after ? "│" : "┘"];
    return [step.callSite, after ? "┐ fused into one loop" : ON_EACH_RECORD];
  });
}

function isSameCall(step: Step, earlier: Step | undefined): boolean {
  return step.callSite === earlier?.callSite && step.kind !== earlier.kind;
}

function headWork(
  { head, inputs, splits = [], skipped }: PlanNode,
  from: string,
): string | undefined {
  switch (head.kind) {
    case "files": {
      const files = new Set(splits.flatMap(({ ranges }) => ranges.map(({ file }) => file.path)));
      const bytes = splits.reduce((sum, split) => sum + split.bytes, 0);
      const { byOption = 0, byFilter = 0 } = skipped ?? {};
      return [
        `reads ${counted(files.size, "file")}, ${prettyBytes(bytes)}`,
        ...(byOption > 0 ? [`partitionFilter skips ${counted(byOption, "file")}`] : []),
        ...(byFilter > 0 ? [`the filter skips ${counted(byFilter, "file")} by folder`] : []),
      ].join("; ");
    }
    case "range":
      return `makes ${counted(head.count, "number")}`;
    case "concat": {
      if (from) return `reads${from}`;
      const [first] = inputs;
      if (first?.kind !== "narrow") return "reads records from the driver";
      if (first.mapping.kind === "groups")
        return `merges ${counted(first.mapping.parents, "partition")} into ${first.mapping.groups}`;
      return first.mapping.kind === "range"
        ? `puts ${counted(inputs.length, "RDD")} side by side`
        : undefined;
    }
    case "combine":
      return `combines by key${from}`;
    case "group":
      return `groups by key${from}`;
    case "join":
      return `runs a hash join (${head.type})${from}`;
    case "sort":
      return `sorts by key${from}`;
    case "cartesian":
      return "pairs every record with every other";
    case "zip":
      return "reads partitions side by side";
    case "checkpoint":
      return "reads its checkpoint";
  }
}

function shuffleWork({ placement, code }: ShufflePlan): string {
  const by = { hash: "by hash", range: "by sampled ranges", custom: "by its partitioner" };
  const combines = code && placement.kind !== "custom" ? "combines by key, then " : "";
  return `${combines}shuffles ${by[placement.kind]} into ${counted(placement.numPartitions, "partition")}`;
}

function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}
