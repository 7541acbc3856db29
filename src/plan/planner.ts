import type { Capturer, Root } from "../closure/capture/capturer.ts";
import type { Input as FileInput, Selection } from "../io/input.ts";
import { encodeRecords } from "../records/codec/blocks.ts";
import type { Draft, PreliminaryJob } from "./draft.ts";
import { argumentsOf, type Segment, segmentEndingAt } from "./fusion.ts";
import {
  type Dependency,
  HIDDEN,
  type Lineage,
  type ShuffleDependency,
  withSteps,
} from "./lineage.ts";
import { ActionScope, type Materializations } from "./materializations.ts";
import { Measurement } from "./measurement.ts";
import { isPlainHashPartitioner } from "./partitioner.ts";
import type { CachePlan, Input, PlacementPlan } from "./plan.ts";
import { type FilterAnalysis, selectFiles } from "./pruning.ts";
import { BOUNDS, measuredRdds, samplingOf, SamplingPartitioner } from "./range-bounds.ts";
import { findRepeatedEffects, type RepeatedEffects } from "./repeated-effects.ts";
import { mayBeAsync, steps } from "./steps.ts";
import { parentsFirst } from "./walk.ts";

/** The state of one call of `draft`. */
interface Planning extends RepeatedEffects {
  readonly drafts: Map<Lineage, Draft>;
  readonly action: ActionScope;
  readonly selections: ReadonlyMap<Lineage, Selection>;
  /** For each RDD of `toFill`, the job that its readers wait for. */
  readonly fills: Map<Lineage, PreliminaryJob>;
}

/**
 * Turns lineage into drafts, synchronously, so that functions take their variables as they are
 * when the action is called.
 */
export class Planner {
  private nextNodeId = 0;
  private nextShuffleId = 0;

  constructor(
    private readonly capturer: Pick<Capturer, "capture" | "classes">,
    private readonly materializations: Materializations,
    private readonly analyseFilters?: FilterAnalysis,
  ) {}

  draft(last: Lineage, action = new ActionScope()): Draft {
    const { materializations } = this;
    const repeated = findRepeatedEffects(last, action, materializations);
    const isStored = (lineage: Lineage): boolean =>
      materializations.isStored(lineage) || repeated.toStore.has(lineage);
    const { order, segments, selections } = this.fuse(last, isStored);
    const planning: Planning = {
      ...repeated,
      action,
      selections,
      drafts: new Map(),
      fills: new Map(),
    };
    for (const lineage of order) {
      const segment = segments.get(lineage)!;
      const draft = materializations.pinned(lineage) ?? this.draftNode(lineage, segment, planning);
      planning.drafts.set(lineage, draft);
      if (repeated.toFill.has(lineage)) this.planFill(lineage, planning);
    }
    return planning.drafts.get(last)!;
  }

  /** The inputs of an RDD, each of which then knows the files that a job on it reads. */
  inputsOf(last: Lineage): readonly FileInput[] {
    const inputs = last.fileInputs();
    if (inputs.some((input) => input.hasFields)) {
      this.fuse(last, (lineage) => this.materializations.isStored(lineage));
    }
    return inputs;
  }

  /** Cuts what is not pinned into segments, and chooses their files. `order` has parents first. */
  private fuse(
    last: Lineage,
    isStored: (lineage: Lineage) => boolean,
  ): { order: Lineage[]; segments: Map<Lineage, Segment>; selections: Planning["selections"] } {
    const { materializations } = this;
    const found = new Map<Lineage, Segment>();
    const order = parentsFirst(last, (lineage) => {
      if (materializations.pinned(lineage)) return [];
      const segment = segmentEndingAt(lineage, isStored);
      found.set(lineage, segment);
      const dependencies = materializations.unpinned(segment.dependencies);
      return [...dependencies.map((it) => it.parent), ...measuredRdds(segment.steps, dependencies)];
    });
    const segments = new Map(order.filter((it) => found.has(it)).map((it) => [it, found.get(it)!]));
    return { order, segments, selections: selectFiles(segments, isStored, this.analyseFilters) };
  }

  /** Counting the records of a stored RDD computes each of its partitions once. */
  private planFill(stored: Lineage, planning: Planning): void {
    const { cache } = planning.drafts.get(stored)!;
    if (this.materializations.isComplete(cache!, stored.numPartitions)) return;
    const counting = withSteps(stored, stored.call.site, [steps.summary("count")]);
    const segment = segmentEndingAt(counting, () => true);
    planning.fills.set(stored, {
      measurement: new Measurement(counting, () => undefined, false),
      draft: this.draftNode(counting, segment, planning),
    });
  }

  private draftNode(last: Lineage, segment: Segment, planning: Planning): Draft {
    const { materializations } = this;
    const { head, published } = segment.head;
    const selection = planning.selections.get(last);
    const parents = segment.dependencies.map((it) =>
      it.kind === "narrow"
        ? planning.drafts.get(it.parent)!
        : (materializations.pinned(it) ?? this.draftShuffle(it, planning)),
    );
    const inputs = segment.dependencies.map((dependency, index): Input => {
      const { id } = parents[index];
      if (dependency.kind === "shuffle") return { kind: "shuffle", shuffleId: id };
      return { kind: "narrow", nodeId: id, mapping: dependency.mapping?.() ?? { kind: "same" } };
    });
    const node = {
      id: this.nextNodeId++,
      numPartitions: last.numPartitions,
      inputs,
      head,
      callSite: segment.first.call.site,
      splits: selection?.partitions,
      skipped: selection?.skipped,
      cache: this.cacheOf(last, planning),
      mayBeAsync:
        (head.kind === "zip" && head.name === "mapPartitions") ||
        segment.steps.some(({ step }) => mayBeAsync(step)) ||
        parents.some((parent) => parent.mayBeAsync),
      rdds: segment.members
        .filter((member) => member.id !== HIDDEN)
        .map((member) => materializations.infoOf(member)),
    };
    const preparedValues: unknown[] = [];
    const preparations = segment.steps.flatMap(
      ({ prepare }, index) =>
        prepare?.(planning.action).then((it) => (preparedValues[index] = it)) ?? [],
    );
    const prepared = preparations.length > 0 ? Promise.all(preparations) : undefined;
    // It is awaited later, unless something else has failed first.
    prepared?.catch(() => {});
    return materializations.pin({
      kind: "node",
      prepared,
      owner: materializations.isStored(last) ? last : undefined,
      id: node.id,
      cache: node.cache,
      mayBeAsync: node.mayBeAsync,
      parents,
      preliminaryJobs: [
        ...segment.steps.flatMap(({ measure }) => preliminaryJobOf(measure, planning)),
        ...segment.dependencies.flatMap((it) => (it.kind === "narrow" ? fillOf(it, planning) : [])),
      ],
      code: this.capture(argumentsOf(segment)),
      build: (code, measured) => {
        const remaining = [...measured];
        const planned = segment.steps.map(({ step, callSite, measure }, index) => ({
          ...step,
          callSite,
          measured:
            typeof measure === "object"
              ? remaining.shift()
              : (measure?.() ?? preparedValues[index]),
        }));
        // Using `published` here keeps its slices from being released while the draft is reachable.
        const slices: Input[] = published ? [{ kind: "published", id: published.id }] : [];
        return { ...node, inputs: [...inputs, ...slices], steps: planned, code };
      },
    });
  }

  private cacheOf(lineage: Lineage, { toStore, action }: Planning): CachePlan | undefined {
    const { materializations } = this;
    if (materializations.isStored(lineage)) return materializations.createCache(lineage);
    return toStore.has(lineage) ? materializations.temporaryCache(lineage, action) : undefined;
  }

  private draftShuffle(dependency: ShuffleDependency, planning: Planning): Draft {
    const { partitioner, aggregator, callSite } = dependency;
    const { numPartitions } = partitioner;
    const id = this.nextShuffleId++;
    const parent = planning.drafts.get(dependency.parent)!;
    const isRange = partitioner instanceof SamplingPartitioner;
    const isCustom = !isRange && !isPlainHashPartitioner(partitioner);
    const placementOf = (): PlacementPlan => {
      if (!isRange) return { kind: isCustom ? "custom" : "hash", numPartitions };
      const bounds = encodeRecords(partitioner[BOUNDS]!, this.capturer.classes);
      return { kind: "range", numPartitions, bounds, ascending: partitioner.ascending };
    };
    const args = aggregator || isCustom ? [aggregator, isCustom ? partitioner : undefined] : [];
    return this.materializations.pin({
      kind: "shuffle",
      owner: dependency,
      id,
      parents: [parent],
      preliminaryJobs: [
        ...preliminaryJobOf(samplingOf(dependency), planning),
        ...fillOf(dependency, planning),
      ],
      code: this.capture([{ value: args, callSite }]),
      build: (code) => ({ id, nodeId: parent.id, placement: placementOf(), callSite, code }),
    });
  }

  private capture(roots: (Root & { value: readonly unknown[] })[]): Draft["code"] {
    if (roots.every(({ value }) => value.length === 0)) return Promise.resolve(undefined);
    return this.capturer.capture(roots);
  }
}

function fillOf({ parent }: Dependency, { fills }: Planning): PreliminaryJob[] {
  return fills.has(parent) ? [fills.get(parent)!] : [];
}

function preliminaryJobOf(measurement: unknown, { drafts }: Planning): PreliminaryJob[] {
  if (!(measurement instanceof Measurement)) return [];
  return [{ measurement, draft: drafts.get(measurement.lineage)! }];
}
