import type { Capturer, Root } from "../closure/capturer.ts";
import type { Code } from "../closure/code.ts";
import { readsAsync } from "../io/input.ts";
import { encodeRecords } from "../records/codec/blocks.ts";
import type { Draft, Need, NodeDraft } from "./draft.ts";
import { type Segment, segmentEndingAt } from "./fusion.ts";
import type { Dependency, Lineage, ShuffleDependency } from "./lineage.ts";
import { Measurement } from "./measurement.ts";
import { isPlainHashPartitioner } from "./partitioner.ts";
import type { Input, Kept, PlacementPlan, ShufflePlan, Store } from "./plan.ts";
import { SamplingPartitioner } from "./range-bounds.ts";
import { mayBeAsync } from "./steps.ts";
import { parentsFirst } from "./walk.ts";

type Drafts = Map<Lineage, NodeDraft>;

/**
 * Turns lineage into drafts, synchronously, so that functions take their variables as they are
 * when the action is called. The draft of a shuffle or a store is made once and then frozen on
 * the lineage: what is computed again later must not mix new values with old.
 */
export class Planner {
  private nextNodeId = 0;
  private nextShuffleId = 0;
  private nextStoreId = 0;

  constructor(
    private readonly capturer: Pick<Capturer, "capture" | "classes">,
    /** Once `owner` is unreachable, no job can need what is `kept`. */
    private readonly own: (owner: object, kept: Kept) => void,
  ) {}

  draft(last: Lineage): NodeDraft {
    const segments = new Map<Lineage, Segment>();
    const unplannedParents = (lineage: Lineage): Lineage[] => {
      if (lineage.frozen) return [];
      const segment = segmentEndingAt(lineage);
      segments.set(lineage, segment);
      const measured = segment.steps.map(({ measure }) => measure);
      const parents = segment.dependencies.flatMap((dependency) => {
        if (dependency.kind === "narrow") return [dependency.parent];
        if (dependency.frozen) return [];
        measured.push(samplingOf(dependency));
        return [dependency.parent];
      });
      return [
        ...parents,
        ...measured.flatMap((it) => (it instanceof Measurement ? it.lineage : [])),
      ];
    };
    const drafts: Drafts = new Map();
    for (const lineage of parentsFirst(last, unplannedParents)) {
      drafts.set(
        lineage,
        lineage.frozen ?? this.draftNode(lineage, segments.get(lineage)!, drafts),
      );
    }
    return drafts.get(last)!;
  }

  private draftNode(last: Lineage, segment: Segment, drafts: Drafts): NodeDraft {
    const { head, splits, published, args = [] } = segment.head;
    const parents = segment.dependencies.map((dependency) => this.draftParent(dependency, drafts));
    const inputs: Input[] = segment.dependencies.map((dependency, index) =>
      dependency.kind === "shuffle"
        ? { kind: "shuffle", shuffleId: parents[index].id }
        : {
            kind: "narrow",
            nodeId: parents[index].id,
            mapping: dependency.mapping?.() ?? { kind: "same" },
          },
    );
    const needs = segment.steps.flatMap(({ measure }) => needOf(measure, drafts));
    const node = {
      id: this.nextNodeId++,
      numPartitions: last.numPartitions,
      inputs,
      head,
      callSite: segment.first.call.site,
      splits: splits?.(),
      store: last.isStored ? (last.checkpoint ?? this.createStore(last)) : undefined,
      mayBeAsync:
        (head.kind === "files" && readsAsync(head.spec)) ||
        (head.kind === "zip" && head.name === "mapPartitions") ||
        segment.steps.some(({ step }) => mayBeAsync(step)) ||
        parents.some((parent) => "mayBeAsync" in parent && parent.mayBeAsync === true),
      rdds: segment.members.filter((member) => !member.isHidden).map((member) => member.info),
    };
    const draft: NodeDraft = {
      kind: "node",
      id: node.id,
      store: node.store,
      mayBeAsync: node.mayBeAsync,
      parents,
      needs,
      code: this.capture([
        { value: args, callSite: node.callSite },
        ...segment.steps.map(({ args, callSite }) => ({ value: args, callSite })),
      ]),
      build: (code, measured) => {
        const remaining = [...measured];
        const steps = segment.steps.map(({ step, callSite, measure }) => ({
          ...step,
          callSite,
          measured: measure instanceof Measurement ? remaining.shift() : measure?.(),
        }));
        const slices: Input[] = published ? [{ kind: "published", id: published.id }] : [];
        return { ...node, inputs: [...inputs, ...slices], steps, code };
      },
      thaw: node.store && (() => void (last.frozen === draft && (last.frozen = undefined))),
    };
    if (node.store) last.frozen = draft;
    return draft;
  }

  private createStore({ id: rddId, storageLevel, pendingCheckpoint }: Lineage): Store {
    const store: Store = {
      id: this.nextStoreId++,
      rddId,
      level: { ...storageLevel },
      isCheckpoint: pendingCheckpoint !== undefined,
      directory: pendingCheckpoint?.directory,
    };
    this.own(store, { kind: "store", id: store.id });
    return store;
  }

  private draftParent(dependency: Dependency, drafts: Drafts): Draft {
    if (dependency.kind === "narrow") return drafts.get(dependency.parent)!;
    return (dependency.frozen ??= this.draftShuffle(dependency, drafts));
  }

  private draftShuffle(dependency: ShuffleDependency, drafts: Drafts): Draft<ShufflePlan> {
    const { partitioner, aggregator, callSite } = dependency;
    const { numPartitions } = partitioner;
    const id = this.nextShuffleId++;
    const parent = drafts.get(dependency.parent)!;
    const isRange = partitioner instanceof SamplingPartitioner;
    const isCustom = !isRange && !isPlainHashPartitioner(partitioner);
    const placementOf = (bounds: unknown = []): PlacementPlan => {
      if (!isRange) return { kind: isCustom ? "custom" : "hash", numPartitions };
      const encoded = encodeRecords(bounds as unknown[], this.capturer.classes);
      return { kind: "range", numPartitions, bounds: encoded, ascending: partitioner.ascending };
    };
    const args = aggregator || isCustom ? [aggregator, isCustom ? partitioner : undefined] : [];
    const draft: Draft<ShufflePlan> = {
      kind: "shuffle",
      id,
      parents: [parent],
      needs: needOf(samplingOf(dependency), drafts),
      code: this.capture([{ value: args, callSite }]),
      build: (code, [bounds]) => ({
        id,
        nodeId: parent.id,
        placement: placementOf(bounds),
        callSite,
        code,
      }),
      thaw: () => void (dependency.frozen === draft && (dependency.frozen = undefined)),
    };
    this.own(draft, { kind: "shuffle", id });
    return draft;
  }

  private capture(
    roots: readonly (Root & { value: readonly unknown[] })[],
  ): Promise<Code | undefined> {
    if (roots.every(({ value }) => value.length === 0)) return Promise.resolve(undefined);
    return this.capturer.capture(roots);
  }
}

function samplingOf({ partitioner }: ShuffleDependency): Measurement<unknown> | undefined {
  return partitioner instanceof SamplingPartitioner ? partitioner.sampling : undefined;
}

function needOf(measurement: unknown, drafts: Drafts): Need[] {
  if (!(measurement instanceof Measurement)) return [];
  return [{ measurement, draft: drafts.get(measurement.lineage)! }];
}
