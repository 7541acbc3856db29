// Follows the types of a job's input columns along its lineage. A wrong guess loses nothing, since
// a save checks every value against the type that it starts from.
import type { ColumnType, StructType } from "../../io/formats/column-types.ts";
import { sourceTypes } from "../../io/formats/source-types.ts";
import type { Input } from "../../io/input.ts";
import type { SourceColumns } from "../../io/writer.ts";
import type { Lineage, Operation } from "../../plan/lineage.ts";
import type { Aggregator } from "../../plan/plan.ts";
import type { LineageStep } from "../../plan/steps.ts";
import { parentsFirst } from "../../plan/walk.ts";
import type { Engine } from "../engine/engine.ts";
import { CAPTURED, type Names, returnedType } from "./functions.ts";
import {
  elementOf,
  isRecord,
  isTooLarge,
  itemOf,
  list,
  struct,
  tuple,
  UNKNOWN,
  widest,
  withoutTuples,
} from "./shapes.ts";

export function savedColumns(engine: Engine, lineage: Lineage): SourceColumns {
  const follower = new TypeFollower(engine, engine.planner.inputsOf(lineage));
  const types = new Map<Lineage, ColumnType>();
  let lastRecord = follower.input;
  for (const node of parentsFirst(lineage, (it) => it.parents)) {
    const type = follower.typeOf(
      node,
      node.parents.map((parent) => types.get(parent)!),
    );
    types.set(node, isTooLarge(type) ? UNKNOWN : type);
    if (isRecord(type) && type.fields.size > 0) lastRecord = type;
  }
  const last = types.get(lineage)!;
  const record = last === CAPTURED ? follower.collected() : isRecord(last) ? last : struct([]);
  return {
    types: withoutTuples(struct([...follower.known, ...record.fields])) as StructType,
    columns: [...lastRecord.fields.keys()],
  };
}

class TypeFollower implements Names {
  readonly input: StructType;
  readonly known: Map<string, ColumnType>;
  private readonly files: Map<Input, StructType>;
  private ofCollected: StructType[] | undefined;

  constructor(
    private readonly engine: Engine,
    inputs: readonly Input[],
  ) {
    const { fileSystems } = engine.backend;
    this.files = new Map(inputs.map((it) => [it, sourceTypes([it], fileSystems, Infinity)]));
    this.input = widest([struct([]), ...this.files.values()]) as StructType;
    this.known = new Map(this.input.fields);
  }

  readonly collected = (): StructType =>
    struct(this.collectedTypes().flatMap(({ fields }) => [...fields]));

  typeOf(node: Lineage, parents: ColumnType[]): ColumnType {
    const { operation } = node;
    if (operation.kind === "head") return this.ofHead(node, operation, parents);
    return node.steps.reduce((type, step) => this.afterStep(type, step), widest(parents));
  }

  private ofHead(
    { dependencies }: Lineage,
    { head, args = [], input, columns }: Operation & { kind: "head" },
    parents: ColumnType[],
  ): ColumnType {
    const key = widest(parents.map((parent) => itemOf(parent, 0)));
    const values = parents.map((parent) => itemOf(parent, 1));
    switch (head.kind) {
      case "files": {
        const file = this.files.get(input!)!;
        const read = file.fields.size > 0 ? file : UNKNOWN;
        const record = args.length > 0 ? this.call(args[0], read) : read;
        return head.spec.options.withPath ? tuple(UNKNOWN, record) : record;
      }
      case "concat":
      case "sort":
        return columns ? this.ofParallelized(columns) : widest(parents);
      case "combine": {
        const [dependency] = dependencies;
        const aggregator = dependency.kind === "shuffle" ? dependency.aggregator : args[0];
        const { create, zero, mergeValue } = aggregator as Aggregator;
        const start = create ? this.call(create, values[0]) : zero ? UNKNOWN : values[0];
        return tuple(key, this.call(mergeValue, start, values[0]));
      }
      case "group":
        return tuple(key, values.length === 1 ? list(values[0]) : tuple(...values.map(list)));
      case "join":
        return head.type === "anti" ? parents[0] : tuple(key, tuple(...values));
      case "zip":
      case "cartesian":
        if (args.length === 0) return tuple(...parents);
        return elementOf(this.call(args[0], ...parents.map(list)));
      default:
        return UNKNOWN;
    }
  }

  /** Records that have every column of a collected input most likely come from it. */
  private ofParallelized(columns: readonly string[]): ColumnType {
    const names = new Set(columns);
    const source = this.collectedTypes().findLast(
      ({ fields }) => fields.size > 0 && [...fields.keys()].every((name) => names.has(name)),
    );
    for (const [name, type] of source?.fields ?? []) {
      if (!this.known.has(name)) this.known.set(name, type);
    }
    return struct(columns.map((name) => [name, this.known.get(name) ?? UNKNOWN]));
  }

  private afterStep(type: ColumnType, { step, args: [f] }: LineageStep): ColumnType {
    const [key, value] = [itemOf(type, 0), itemOf(type, 1)];
    switch (("name" in step && step.name) || step.kind) {
      case "map":
      case "mapAsync":
        return this.call(f, type);
      case "flatMap":
        return elementOf(this.call(f, type));
      case "mapValues":
        return tuple(key, this.call(f, value));
      case "flatMapValues":
        return tuple(key, elementOf(this.call(f, value)));
      case "mapPartitions":
        return elementOf(this.call(f, list(type)));
      case "mapPartitionsWithIndex":
        return elementOf(this.call(f, UNKNOWN, list(type)));
      case "keyBy":
      case "roundRobin":
        return tuple(this.call(f, type), type);
      case "keys":
        return key;
      case "values":
        return value;
      case "withPosition":
        return tuple(key, tuple(UNKNOWN, value));
      case "withNull":
      case "withIndex":
      case "withUniqueId":
        return tuple(type, UNKNOWN);
      case "batch":
      case "gather":
        return list(type);
      case "pipe":
        return UNKNOWN;
      default:
        return type;
    }
  }

  private call(f: unknown, ...args: ColumnType[]): ColumnType {
    if (typeof f !== "function") return UNKNOWN;
    const syntax = this.engine.functions.scripts.syntaxOf(Function.prototype.toString.call(f));
    return syntax?.parsed ? returnedType(syntax.parsed, args, this) : UNKNOWN;
  }

  private collectedTypes(): StructType[] {
    const { collectedInputs, backend } = this.engine;
    return (this.ofCollected ??= collectedInputs.map((it) =>
      sourceTypes([it], backend.fileSystems, 1),
    ));
  }
}
