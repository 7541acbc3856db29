/** Keeps count of the records that `onBadRecord` passed over. */
import type { Skips } from "../../backend/backend.ts";
import { saveToOf } from "../../io/options.ts";
import type { Head, Plan } from "../../plan/plan.ts";
import { SparkException } from "../../common/errors.ts";

/** The latest pass through each partition of one input. */
type Passes = Map<number, Skips>;
export type PassesByInput = WeakMap<Head, Passes>;

/** The bad records of one action. It counts a partition once however often it reads it. */
export class BadRecords {
  private readonly passes = new Map<Head, Passes>();

  /** `ofContext` outlasts the action, since the next may read the input from a shuffle or cache. */
  constructor(private readonly ofContext: PassesByInput) {}

  add(plan: Plan, skips: Skips): void {
    const { head } = plan.nodes.get(skips.nodeId)!;
    for (const inputs of [this.passes, this.ofContext]) {
      inputs.set(head, (inputs.get(head) ?? new Map()).set(skips.partition, skips));
    }
  }

  /** A line for each input that had any. */
  get summaries(): string[] {
    return [...this.passes].flatMap(([head, passes]) => {
      const { count, first } = total(passes);
      const records = count === 1 ? "record" : "records";
      const saveTo = head.kind === "files" && saveToOf(head.spec.options.onBadRecord);
      const saved = saveTo ? `, saved in ${saveTo}` : "";
      return count > 0 ? `Skipped ${count} bad ${records}${saved}. The first: ${first}` : [];
    });
  }

  refuseInputsThatAreAllBad(plan: Plan): void {
    for (const { head, numPartitions, skipped } of plan.nodes.values()) {
      const passes = this.ofContext.get(head);
      if (passes?.size !== numPartitions || skipped?.byFilter) continue;
      const { count, first } = total(passes);
      if (count === 0 || [...passes.values()].some((pass) => pass.hasGoodRecord)) continue;
      throw new SparkException(
        `Every record of the input was bad (${count} in all), so the format or the options ` +
          `are probably wrong. The first: ${first}`,
      );
    }
  }
}

function total(passes: Passes): { count: number; first: string | undefined } {
  const inOrder = [...passes.values()].sort((a, b) => a.partition - b.partition);
  return {
    count: inOrder.reduce((sum, { count }) => sum + count, 0),
    first: inOrder.find(({ count }) => count > 0)?.first,
  };
}
