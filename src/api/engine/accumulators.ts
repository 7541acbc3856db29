import { SparkException } from "../../common/errors.ts";
import type { ListenerBus } from "../../events/listener-bus.ts";
import { decodeRecords } from "../../records/codec/blocks.ts";
import type { RecordClasses } from "../../records/classes.ts";
import type { Block } from "../../records/codec/format.ts";
import { TRAVEL, type Travel } from "../../common/travel.ts";
import { type AnyAccumulator, identify, sumOf } from "../../task/accumulators.ts";

/** Unique in the process, since an executor inside the driver may serve several contexts. */
let nextAccumulatorId = 0;

/** The driver's side of accumulators. */
export class Accumulators {
  private readonly accumulators = new Map<number, WeakRef<AnyAccumulator>>();
  private readonly forgotten = new FinalizationRegistry<number>((id) =>
    this.accumulators.delete(id),
  );

  /**
   * The names under which listeners hear of them. One whose value is no number is dropped, since
   * that value may be a copy of all that it holds.
   */
  private readonly shownNames = new WeakMap<AnyAccumulator, string>();

  constructor(
    private readonly classes: RecordClasses,
    private readonly bus: ListenerBus,
  ) {}

  register(accumulator: AnyAccumulator, name: string | undefined, site: string): void {
    const id = nextAccumulatorId++;
    const travel = (): Travel => {
      const empty = accumulator.copyAndReset();
      if (!empty.isZero())
        throw new SparkException(
          `${site}: After reset(), the accumulator's isZero() must be true.`,
        );
      Reflect.deleteProperty(empty, TRAVEL);
      return { reference: "accumulator", payload: [id, name, empty] };
    };
    identify(accumulator, id, name);
    Object.defineProperty(accumulator, TRAVEL, { value: travel });
    this.accumulators.set(id, new WeakRef(accumulator));
    this.forgotten.register(accumulator, id);
    // Redacted once, since that scans the environment and every task updates the accumulator.
    if (name !== undefined)
      this.shownNames.set(accumulator, this.bus.secrets.redactor()(String(name)));
    this.announce(accumulator);
  }

  mergeUpdates(blocks: readonly Block[]): void {
    const updates = decodeRecords<[number, AnyAccumulator]>(blocks, this.classes);
    for (const [id, update] of updates) {
      const accumulator = this.accumulators.get(id)?.deref();
      accumulator?.merge(update);
      if (accumulator) this.announce(accumulator);
    }
  }

  private announce(accumulator: AnyAccumulator): void {
    const { id } = accumulator;
    const name = this.shownNames.get(accumulator);
    if (name === undefined) return;
    const value = sumOf(accumulator) ?? ownValueOf(accumulator);
    if (typeof value === "number") this.bus.post("onAccumulatorUpdated", { id, name, value });
    else if (value != null) this.shownNames.delete(accumulator);
  }
}

/** The value of a user's own class, which may have none yet and throw. */
function ownValueOf(accumulator: AnyAccumulator): unknown {
  try {
    return accumulator.value;
  } catch {
    return undefined;
  }
}
