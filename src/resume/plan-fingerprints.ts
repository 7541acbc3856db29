/** The fingerprints of a plan's nodes and shuffles, and of the files that they read. */
import { readlinkSync, statSync } from "node:fs";
import { cached } from "../closure/analysis/values.ts";
import type { Code } from "../closure/format/code.ts";
import { decodeGraph } from "../closure/format/graph.ts";
import { orElse } from "../io/fs/errors.ts";
import type { ListedFile } from "../io/fs/file-system.ts";
import { hasScheme } from "../io/fs/paths.ts";
import { lastingSpec } from "../io/saving/parts.ts";
import type { Plan, PlanNode, ShufflePlan, Step } from "../plan/plan.ts";
import { sliceBounds } from "../plan/plan.ts";
import type { ComputedPartition } from "../plan/reads.ts";
import { ClassTable } from "./class-table.ts";
import { type CodeFingerprints, itemsOf, Uses } from "./code-fingerprints.ts";
import { Digest, digestOf } from "./digest.ts";
import { digestOfFile } from "./observations.ts";
import type { Packages } from "./packages.ts";

/** One thing that a task's output depends on. */
export interface Part {
  /** Says that it has changed. */
  readonly reason: string;
  readonly digest: string;
  readonly isFile?: boolean;
}

export interface NodePrint {
  readonly digest: string;
  readonly parts: readonly Part[];
  readonly uses: Uses;
  /** See `RootPrint`. */
  readonly data: readonly string[];
}

/** The fields of a listed file that say nothing of its content, or depend on the other files. */
const OF_ONE_LISTING = new Set(["listedAt", "fingerprint", "url"]);

/** The operators that never look at their partition's index. Any other is taken to. */
export const UNINDEXED = new Set(
  (
    "constant inColumnOrder hasKey keyInRange batch foreach pipe mapPartitions " +
    "foreachPartition runJob count gather countEachKey extremes sum moments histogram sketch " +
    "asDoubles"
  ).split(" "),
);

export interface PlanSurroundings {
  readonly salt: string;
  readonly version: string;
  readonly maxRecordSize: number | undefined;
  /** The environment that executors start with. */
  readonly variables: Readonly<Record<string, string | undefined>>;
}

export class PlanFingerprints {
  private readonly nodes = new Map<number, NodePrint>();
  private readonly shuffles = new WeakMap<ShufflePlan, NodePrint>();
  private readonly tables = new WeakMap<Code, ClassTable>();
  /** Taken anew for each action, before any of its tasks reads the file. */
  private readonly files = new WeakMap<Plan, Map<ListedFile, string>>();
  private readonly digests = new WeakMap<object, string>();
  private readonly localZone = orElse("", () => readlinkSync("/etc/localtime"));

  constructor(
    private readonly code: CodeFingerprints,
    private readonly packages: Packages,
    private readonly surroundings: PlanSurroundings,
  ) {}

  tableOf(classes: Code): ClassTable {
    if (!this.tables.has(classes))
      this.tables.set(classes, new ClassTable(classes, this.code, this.packages));
    return this.tables.get(classes)!;
  }

  /** The environment that a plan's tasks see. */
  variablesOf({ classes }: Plan): PlanSurroundings["variables"] {
    const changes = Object.fromEntries(this.tableOf(classes).changedVariables);
    return { ...this.surroundings.variables, ...changes };
  }

  ofNode(node: PlanNode): NodePrint {
    return cached(this.nodes, node.id, () => {
      const { head, steps } = node;
      const skipsRecords = head.kind === "files" && head.spec.options.onBadRecord !== undefined;
      // A range's bounds are its input.
      const options = head.kind === "range" ? head.kind : head;
      const limit = skipsRecords ? this.surroundings.maxRecordSize : undefined;
      const first = { callSite: node.callSite, options, limit };
      return this.ofSteps(node.code, [first, ...steps.map(lastingStep)]);
    });
  }

  /** Hashed and sorted pairs can be regrouped, so only a partitioner of the user's counts here. */
  ofShuffle(shuffle: ShufflePlan): NodePrint {
    const { code, callSite, placement } = shuffle;
    const custom = placement.kind === "custom" ? placement : undefined;
    if (!this.shuffles.has(shuffle))
      this.shuffles.set(shuffle, this.ofSteps(code, [{ callSite, custom }]));
    return this.shuffles.get(shuffle)!;
  }

  placementOf({ placement }: ShufflePlan): { digest: string; numPartitions: number } {
    return { digest: this.digestOnce(placement), numPartitions: placement.numPartitions };
  }

  /** What a partition's place means to its node: nothing, for most. */
  positionOf({ node, partition }: ComputedPartition): unknown {
    const position: unknown[] = [node.keepsOrder === true];
    for (const step of node.steps) {
      const name = "name" in step ? step.name : undefined;
      if (step.kind === "mapAsync") continue;
      // These use only their own partition's share of what was measured.
      if (name === "withIndex" || name === "reservoir")
        position.push((step.measured as number[])[partition]);
      else if (step.measured !== undefined)
        position.push(this.digestOnce(step, step.measured), partition);
      else if (name !== undefined && !UNINDEXED.has(name)) position.push(partition);
    }
    return position;
  }

  /** What a partition reads from outside the plan. */
  inputsOf(plan: Plan, { node, partition }: ComputedPartition): Part[] {
    const { salt } = this.surroundings;
    const { head } = node;
    if (head.kind === "range") {
      const [from, to] = sliceBounds(head.count, node.numPartitions, partition);
      const digest = digestOf(salt, head.start + from * head.step, head.step, to - from);
      return [{ reason: `the numbers of ${node.callSite} changed`, digest }];
    }
    return (node.splits?.[partition].ranges ?? []).flatMap(({ file, ...range }) => {
      const version = this.versionOf(plan, file);
      const name = file.name === "-" ? "on stdin" : (file.name ?? file.path);
      return [
        { reason: `the input ${name} is new or has changed`, digest: version, isFile: true },
        { reason: "its file is split at other places", digest: digestOf(salt, version, range) },
      ];
    });
  }

  versionOf(plan: Plan, file: ListedFile): string {
    const { salt } = this.surroundings;
    if (!this.files.has(plan)) this.files.set(plan, new Map());
    return cached(this.files.get(plan)!, file, () => {
      // It is this run's copy of a pipe.
      if (file.name !== undefined)
        return digestOf(
          salt,
          file.name,
          orElse(file.path, () => digestOfFile(salt, file.path)),
        );
      // Unlike the time of modification, that of the last change cannot be set back.
      const stats = hasScheme(file.path) ? undefined : orElse(undefined, () => statSync(file.path));
      return new Digest(salt, OF_ONE_LISTING).add([file, stats?.ctimeMs, stats?.ino]).finish();
    });
  }

  /** What code with these `uses` depends on besides itself. It adds the uses of the set-up. */
  surroundingsOf(plan: Plan, uses: Uses, classIds: readonly string[]): Part[] {
    const { salt, version } = this.surroundings;
    const table = this.tableOf(plan.classes);
    const variable = (name: string): string | undefined =>
      table.changedVariables.has(name)
        ? table.changedVariables.get(name)
        : this.surroundings.variables[name];
    const classes = classIds.map((id) => table.classWithId(id));
    for (const print of classes) uses.addAll(print.uses);
    const setUp = table.setUpFor(uses);
    const { node, icu, tz } = process.versions;
    const locale = ["TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES"].map(variable);
    const parts: [string, unknown][] = [
      ["the version of vonk or Node", [version, node.split(".")[0], icu, tz]],
      ["the time zone or locale", [locale, this.localZone]],
      ["a package's version", this.packages.releasesOf(uses.packages)],
      ["the set-up of a package", setUp],
      ["the class of a record", classes.map(({ roots }) => roots)],
      ...[...uses.variables]
        .sort()
        .map((name): [string, unknown] => [`the environment variable ${name}`, variable(name)]),
    ];
    return parts.map(([what, it]) => ({ reason: `${what} changed`, digest: digestOf(salt, it) }));
  }

  private digestOnce(owner: object, value: unknown = owner): string {
    if (!this.digests.has(owner)) this.digests.set(owner, digestOf(this.surroundings.salt, value));
    return this.digests.get(owner)!;
  }

  /** The code has a root for each step: the list of its arguments. */
  private ofSteps(
    code: Code | undefined,
    steps: readonly ({ callSite: string; kind?: string } & Record<string, unknown>)[],
  ): NodePrint {
    const { salt } = this.surroundings;
    const graph = code && decodeGraph(code.bytes);
    // How mapAsync paces and repeats its calls makes no difference to a task in which none failed.
    const roots = steps.map(({ kind }, at) =>
      graph && kind === "mapAsync" ? itemsOf(graph, graph.roots[at])[0] : graph?.roots[at],
    );
    const callSites = steps.map(({ callSite }) => callSite);
    const print = graph && this.code.of(graph, roots, callSites);
    const parts = steps.flatMap((step, at): Part[] => {
      const { functions = "", values = "" } = print?.roots[at] ?? {};
      const options = digestOf(salt, { ...step, callSite: undefined, measured: undefined });
      return [
        { reason: `a function changed in ${step.callSite}`, digest: functions },
        { reason: `a captured value or an argument changed in ${step.callSite}`, digest: values },
        { reason: `an option changed in ${step.callSite}`, digest: options },
      ];
    });
    return {
      digest: digestOf(
        salt,
        parts.map(({ digest }) => digest),
      ),
      parts,
      uses: print?.uses ?? new Uses(),
      data: print?.roots.flatMap(({ data }) => data || []) ?? [],
    };
  }
}

function lastingStep(step: Step): Pick<Step, "kind" | "callSite"> {
  return step.kind === "save" ? { ...step, ...{ spec: lastingSpec(step.spec) } } : step;
}
