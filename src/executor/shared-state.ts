import type { Code } from "../closure/format/code.ts";
import type { Locate } from "../closure/values/modules.ts";
import { guardFetch } from "../closure/set-up/stubbed-fetch.ts";
import { doubleWithId } from "../closure/values/test-doubles.ts";
import { Reviver } from "../closure/revive/reviver.ts";
import { provided } from "../plan/provided.ts";
import { BoundsPartitioner } from "../plan/range-bounds.ts";
import { decodeRecords, encodeRecords } from "../records/codec/blocks.ts";
import type { Block } from "../records/codec/format.ts";
import { type AnyAccumulator, identify, sumOf } from "../task/accumulators.ts";
import { Broadcast, usedAfterDestruction } from "../task/broadcast.ts";
import { getterFor, type PerExecutorDefinition } from "../task/per-executor.ts";
import type { StageDescription, TaskHost } from "./task.ts";

/** The state that an executor's tasks share: compiled code, broadcasts and copies of accumulators. */
export class SharedState {
  readonly reviver: Reviver;
  private readonly broadcasts = new Map<number, { readonly value: unknown }>();
  /** One for each accumulator, since a broadcast or a `perExecutor` value may hold on to it. */
  private readonly accumulators = new Map<number, AnyAccumulator>();
  /** Where classes with codecs keep their state. A broadcast's instances need it in later tasks. */
  private readonly sideTables = new Map<unknown, object>();
  private host: TaskHost | undefined;

  constructor(locate: Locate | undefined) {
    const resolve = (kind: string, payload: unknown): unknown => this.resolve(kind, payload);
    this.reviver = new Reviver({ provided, resolve, locate });
  }

  async beginTask(stage: StageDescription, host: TaskHost): Promise<void> {
    this.host = host;
    guardFetch(stage.classes?.stubsFetch === true);
    await this.reviver.importModules(stage.modules);
    for (const accumulator of this.accumulators.values()) accumulator.reset();
    await this.reviver.beginTask(stage.classes);
  }

  accumulatorUpdates(): Block[] {
    if (this.accumulators.size === 0) return [];
    const updates = [...this.accumulators].filter(([, accumulator]) => !accumulator.isZero());
    return encodeRecords(updates, this.reviver.classes);
  }

  /** What the running task has added to each named accumulator whose parts add up. */
  accumulatorSums(): Record<number, number> | undefined {
    const sums = [...this.accumulators].flatMap(([id, accumulator]) => {
      const sum = accumulator.name === undefined ? undefined : sumOf(accumulator);
      return sum ? [[id, sum]] : [];
    });
    return sums.length > 0 ? Object.fromEntries(sums) : undefined;
  }

  /** The updates so far, after which the accumulators start from zero again. */
  takeAccumulatorUpdates(): Block[] {
    const updates = this.accumulatorUpdates();
    for (const accumulator of this.accumulators.values()) accumulator.reset();
    return updates;
  }

  /** Those that revived functions have brought, and those in these broadcasts, by id. */
  accumulatorsWith(broadcasts: readonly number[]): ReadonlyMap<number, AnyAccumulator> {
    for (const id of broadcasts) this.load(id);
    return this.accumulators;
  }

  dropBroadcast(id: number): void {
    this.broadcasts.delete(id);
  }

  private resolve(kind: string, payload: unknown): unknown {
    if (kind === "broadcast") return this.broadcast(payload as number);
    if (kind === "accumulator")
      return this.accumulator(...(payload as [number, string, AnyAccumulator]));
    if (kind === "WeakMap" || kind === "WeakSet") return this.sideTable(kind, payload);
    if (kind === "testDouble") return doubleWithId(payload as string);
    if (kind === "perExecutor") return getterFor(payload as PerExecutorDefinition);
    return new BoundsPartitioner(...(payload as ConstructorParameters<typeof BoundsPartitioner>));
  }

  private accumulator(id: number, name: string | undefined, empty: AnyAccumulator): AnyAccumulator {
    if (!this.accumulators.has(id)) {
      identify(empty, id, name);
      this.accumulators.set(id, empty);
    }
    return this.accumulators.get(id)!;
  }

  private sideTable(kind: "WeakMap" | "WeakSet", id: unknown): object {
    if (!this.sideTables.has(id))
      this.sideTables.set(id, kind === "WeakMap" ? new WeakMap() : new WeakSet());
    return this.sideTables.get(id)!;
  }

  private broadcast(id: number): Broadcast<unknown> {
    let loaded: { readonly value: unknown } | undefined;
    return new Broadcast(id, {
      read: () => (loaded ??= this.load(id)).value,
      unpersist: () => this.dropBroadcast(id),
    });
  }

  private load(id: number): { readonly value: unknown } {
    if (!this.broadcasts.has(id)) {
      const block = this.host!.readBroadcast(id);
      if (block === undefined) throw usedAfterDestruction(id);
      const [code] = decodeRecords<Code>([block], this.reviver.classes);
      this.broadcasts.set(id, { value: this.reviver.reviveBroadcast(code)[0] });
    }
    return this.broadcasts.get(id)!;
  }
}
