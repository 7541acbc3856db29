/**
 * Cuts a plan into the RDDs that Spark runs. There is one for each shuffle, cache and result, and it
 * holds all the plan's nodes back to the shuffles and caches before it.
 */
import type { InputPartition } from "../../io/splits.ts";
import type { MaterializationId, Plan, PlanNode, ShufflePlan } from "../../plan/plan.ts";
import { planReads } from "../../plan/reads.ts";
import { shufflesReadBy, stageNodes } from "../../plan/stages.ts";
import { parentsFirst } from "../../plan/walk.ts";
import { Derivations } from "../../scheduler/derivations.ts";
import type { Job } from "../backend.ts";
import { describeStage, nodeForExecutor, withNodes } from "../stage-description.ts";
import { keyOf, type PartitionWork, type StageWork, toBody } from "./work.ts";

/** The most operators named in one box of the DAG in Spark's UI. */
const MOST_OPERATORS_NAMED = 6;

/** What one Spark RDD computes: a shuffle, a cached node, or `undefined` for the job's result. */
type Cut = ShufflePlan | PlanNode | undefined;

export class RddGraph {
  private readonly defined = new Set<string>();
  /** Older plans still refer to these caches, and must not fill them again. */
  private readonly releasedCaches = new Set<number>();
  readonly derivations = new Derivations();

  constructor(private readonly hostsOf: (split: InputPartition) => readonly string[]) {}

  /** Returns the keys under which the bridge holds it. */
  release(materialization: MaterializationId): string[] {
    const { kind, id } = materialization;
    const key = keyOf(materialization);
    if (kind === "published" || kind === "broadcast") return [key];
    if (kind === "cache") this.releasedCaches.add(id);
    else this.derivations.remove(materialization);
    const keys = kind === "cache" ? [`checkpoint ${id}`, key] : [key];
    return keys.filter((it) => this.defined.delete(it));
  }

  /** The next job that needs the RDD defines it again. Returns whether the bridge had it. */
  discard(materialization: MaterializationId): boolean {
    return this.defined.delete(keyOf(materialization));
  }

  isStored({ cache }: PlanNode): boolean {
    return cache !== undefined && !this.releasedCaches.has(cache.id);
  }

  /** The RDDs that the bridge lacks, parents first. They refer to `bodies` by index. */
  define(
    job: Job,
    partitions: readonly number[],
    resultKey: string,
  ): { rdds: object[]; bodies: Uint8Array[] } {
    const bodies: Uint8Array[] = [];
    const isNew = (cut: Cut): boolean => !this.defined.has(keyOfCut(cut!));
    const cuts = parentsFirst<Cut>(undefined, (cut) =>
      this.contentsOf(job.plan, cut).parents.filter(isNew),
    );
    const rdds = cuts.map((cut) =>
      this.describe(
        job,
        cut,
        cut ? keyOfCut(cut) : resultKey,
        cut ? undefined : partitions,
        bodies,
      ),
    );
    for (const cut of cuts) if (cut) this.defined.add(keyOfCut(cut));
    return { rdds, bodies };
  }

  private contentsOf(
    plan: Plan,
    cut: Cut,
  ): { last: PlanNode; nodes: PlanNode[]; parents: NonNullable<Cut>[] } {
    const last = isNode(cut) ? cut : plan.nodes.get(cut?.nodeId ?? plan.finalNodeId)!;
    const isParent = (node: PlanNode): boolean => node !== cut && this.isStored(node);
    const reached = stageNodes(plan, last, isParent);
    const nodes = reached.filter((node) => !isParent(node));
    const stores = reached.filter((node) => isParent(node) && node.numPartitions > 0);
    return {
      last,
      nodes,
      parents: [...stores, ...shufflesReadBy(nodes).map((id) => plan.shuffles.get(id)!)],
    };
  }

  private describe(
    job: Job,
    cut: Cut,
    key: string,
    chosen: readonly number[] | undefined,
    bodies: Uint8Array[],
  ): object {
    const { plan } = job;
    const { last, nodes, parents } = this.contentsOf(plan, cut);
    const cache = isNode(cut) ? cut.cache! : undefined;
    const shuffle = isNode(cut) ? undefined : cut;
    const rdds = nodes.flatMap((node) => node.rdds);
    const callSite = cut ? (last.rdds[0]?.callSite ?? cut.callSite) : job.callSite;
    const operators = [...new Set(rdds.map(({ scope }) => scope.name))].reverse();
    const labels = {
      key,
      callSite,
      name: last.rdds[0]?.name ?? key,
      scope: { id: key, name: operators.slice(-MOST_OPERATORS_NAMED).join(", ") || "cache" },
    };
    if (cache && last.head.kind === "checkpoint") {
      return { ...labels, kind: "checkpoint", cache: keyOf({ kind: "cache", id: cache.id }) };
    }

    if (cut)
      this.derivations.add(
        parents.filter((it) => !isNode(it) || it.head.kind !== "checkpoint").map(materializationOf),
        [materializationOf(cut)],
      );
    const site = cache ? (last.steps.at(-1)?.callSite ?? last.callSite) : callSite;
    const sent = nodes.map((node) => ({ ...nodeForExecutor(node), cache: undefined }));
    const stage: StageWork = {
      ...withNodes(describeStage(plan, shuffle, site), sent),
      makes: cut ? materializationOf(cut) : { kind: "result" },
      limit: cut ? undefined : job.limit,
    };
    const places = new Map(
      parents.map((parent, place) => [keyOf(materializationOf(parent)), place]),
    );
    const indexes = chosen ?? [...Array(last.numPartitions).keys()];
    return {
      ...labels,
      kind: stage.makes.kind,
      parents: parents.map(keyOfCut),
      numPartitions: last.numPartitions,
      stage: bodies.push(toBody(stage)) - 1,
      reducers: shuffle?.placement.numPartitions,
      level: cache?.level.useMemory || cache?.level.useDisk ? cache.level : undefined,
      directory: cache?.directory,
      partitions: indexes.map((index) => this.describePartition(plan, last, index, places, bodies)),
    };
  }

  /** `places` maps each shuffle and cache that the RDD reads to its index among the RDD's parents. */
  private describePartition(
    plan: Plan,
    last: PlanNode,
    index: number,
    places: ReadonlyMap<string, number>,
    bodies: Uint8Array[],
  ): object {
    const inputs: [parent: number | string, partition: number][] = [];
    let hosts: readonly string[] = [];
    const reads = planReads(plan, last, index, (id) => places.has(keyOf({ kind: "cache", id })));
    const work: PartitionWork = reads.map((read) => {
      const { partition } = read;
      if (read.kind !== "compute") {
        const location = inputs.push([places.get(keyOf(read)) ?? keyOf(read), partition]) - 1;
        return { kind: read.kind === "shuffle" ? "pairs" : "records", location, bytes: 0 };
      }
      const { kind, node } = read;
      const split = node.splits?.[partition];
      if (split?.ranges.length && hosts.length === 0) hosts = this.hostsOf(split);
      return { kind, nodeId: node.id, partition, inputs: read.inputs, split, stores: false };
    });
    return { index, inputs, hosts, work: bodies.push(toBody(work)) - 1 };
  }
}

function isNode(cut: Cut): cut is PlanNode {
  return cut !== undefined && "head" in cut;
}

function materializationOf(cut: NonNullable<Cut>): MaterializationId {
  return isNode(cut) ? { kind: "cache", id: cut.cache!.id } : { kind: "shuffle", id: cut.id };
}

function keyOfCut(cut: NonNullable<Cut>): string {
  if (!isNode(cut)) return keyOf({ kind: "shuffle", id: cut.id });
  return `${cut.head.kind === "checkpoint" ? "checkpoint" : "cache"} ${cut.cache!.id}`;
}
