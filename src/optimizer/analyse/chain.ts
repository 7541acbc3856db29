/** Carries what a node's reader needs backwards through its steps, to what its source must give. */
import type { CallPolicy } from "../../operators/map-async/options.ts";
import { saveToOf } from "../../io/options.ts";
import type { Predicate, Pushdown } from "../../io/pushdown.ts";
import type { Aggregator, Head, PlanNode, Step } from "../../plan/plan.ts";
import { isObjectPrototypeIntact } from "../built-ins.ts";
import type { ClosureOf } from "../closure.ts";
import type { SafetyNet } from "../safety-net.ts";
import {
  type Demand,
  eachItem,
  NOTHING,
  notKnownPair,
  pair,
  part,
  union,
  usedFields,
  whole,
} from "./demand.ts";
import { allOf, PredicateAnalysis } from "./predicates.ts";
import { FieldAnalysis } from "./used-fields.ts";

/** What the code after some point of a chain does with the records there. */
export interface Usage {
  readonly demand: Demand;
  /** A record that fails one of these is dropped before any effect. */
  readonly predicates: readonly Predicate[];
}

export class ChainAnalysis {
  private readonly fields: FieldAnalysis;
  private readonly filters: PredicateAnalysis;

  constructor(closureOf: ClosureOf, safely: SafetyNet) {
    this.fields = new FieldAnalysis(closureOf, safely);
    this.filters = new PredicateAnalysis(closureOf, safely);
  }

  /** For records that are stored, shuffled as they are, or sent to the driver. */
  private ofWholeRecords(callSite: string): Usage {
    return { demand: whole(() => callSite), predicates: [] };
  }

  /** For pairs that go into a combiner or, if there is no aggregator, straight into a shuffle. */
  ofPairs(aggregator: Aggregator | undefined, callSite: string): Usage {
    if (aggregator === undefined) return this.ofWholeRecords(callSite);
    const { create, zero, mergeValue } = aggregator;
    const all = whole(() => callSite);
    const first = zero ? NOTHING : (this.fields.ofArgument(create, 0, all) ?? all);
    const value = union(first, this.fields.ofArgument(mergeValue, 1, all) ?? all);
    return { demand: pair(all, value, all), predicates: [] };
  }

  /**
   * How the records of a node's inputs, or of its files, are used, if its own are used as in `after`.
   * `argumentsOf` gives the arguments of the head for 0, and then those of each step.
   */
  ofNode(node: PlanNode, argumentsOf: (index: number) => unknown[], after?: Usage): Usage {
    const { head, callSite, steps, cache } = node;
    const stored = this.ofWholeRecords(steps.at(-1)?.callSite ?? callSite);
    if (head.kind === "combine") return this.ofPairs(argumentsOf(0)[0] as Aggregator, callSite);
    if (head.kind !== "files" && head.kind !== "concat") return this.ofWholeRecords(callSite);
    const usage = this.ofSteps(node, argumentsOf, cache === undefined && after ? after : stored);
    return head.kind === "files" ? this.ofReader(node, argumentsOf(0)[0], usage) : usage;
  }

  private ofSteps(node: PlanNode, argumentsOf: (index: number) => unknown[], after: Usage): Usage {
    return node.steps.reduceRight((usage, step, index) => {
      const args = argumentsOf(index + 1);
      const demand = this.demandOf(step, args, usage.demand);
      if (step.kind !== "filter" || step.name) return { demand, predicates: [] };
      const { predicates, isComplete } = this.filters.ofFilter(args[0]);
      return { demand, predicates: [...predicates, ...(isComplete ? usage.predicates : [])] };
    }, after);
  }

  /** Carries a usage back through a reader's options: `withPath`, and before it `parse`. */
  private ofReader(node: PlanNode, parse: unknown, after: Usage): Usage {
    const { format, options } = (node.head as Head & { kind: "files" }).spec;
    const { withPath, onBadRecord } = options;
    if (!withPath && parse === undefined) return after;
    // A Parquet row has no text, so one that `parse` rejects is saved with all its columns.
    if (parse !== undefined && format === "parquet" && saveToOf(onBadRecord) !== undefined)
      return this.ofWholeRecords(node.callSite);
    const record = withPath ? part(after.demand, 1) : after.demand;
    const demand = parse === undefined ? record : this.fields.ofArgument(parse, 0, record);
    return { demand: demand ?? whole(() => node.callSite), predicates: [] };
  }

  pushdownOf({ demand, predicates }: Usage): Pushdown {
    if (!isObjectPrototypeIntact()) return {};
    const fields = usedFields(demand);
    const isKnown = predicates.some(({ kind }) => kind !== "unknown");
    return {
      fields: fields === true ? undefined : fields,
      predicate: isKnown ? allOf(predicates) : undefined,
    };
  }

  private demandOf(step: Step, args: readonly unknown[], after: Demand): Demand {
    const all = whole(() => step.callSite);
    const name = "name" in step ? step.name : undefined;
    const read = (result: Demand, position = 0): Demand =>
      this.fields.ofArgument(args[0], position, result) ?? all;
    const called = (result: Demand): Demand => {
      if (name === undefined) return read(result);
      return name === "constant" || name === "drawnBetween" ? NOTHING : all;
    };
    switch (step.kind) {
      case "map":
        return called(after);
      case "filter":
        return union(called(NOTHING), after);
      case "flatMap":
        return called(eachItem(after, all));
      case "keyBy":
        return union(called(part(after, 0)), part(after, 1));
      case "mapValues":
        return pair(part(after, 0), called(part(after, 1)), all);
      case "flatMapValues":
        return pair(part(after, 0), called(eachItem(part(after, 1), all)), all);
      case "keys":
        return pair(after, NOTHING, all);
      case "values":
        return pair(NOTHING, after, all);
      case "withNull":
        return part(after, 0);
      case "checkPair":
        return pair(part(after, 0), part(after, 1), all);
      case "fold":
        // With no zero, the first record starts the total.
        return args.length === 1 ? all : read(all, 1);
      case "summary":
        return name === "count" ? NOTHING : all;
      case "flow":
        return name === "foreach" ? read(all) : all;
      case "mapAsync":
        // The journal and the folder of failed records take a record whole.
        return (args[1] as CallPolicy).keepsRecords ? all : read(all);
      case "partition": {
        const position = name === "mapPartitionsWithIndex" ? 1 : 0;
        return this.fields.ofItems(args[0], position) ?? all;
      }
      case "save":
        return all;
    }
  }
}

/** The line that needs whole records, if one does. */
export function wholeRecordPlace({ demand }: Usage): string | undefined {
  const settled = notKnownPair(demand);
  return settled.kind === "whole" ? settled.place() : undefined;
}
