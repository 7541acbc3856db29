/** Puts fast paths into loops: one over a cursor's records, and one for each layout of its batches. */
import {
  type Batch,
  type BatchCursor,
  hasBatches,
  type Layout,
  valueSource,
} from "../../io/batch.ts";
import type { Cursor } from "../../records/cursor.ts";
import { ShuffleWriter } from "../../shuffle/writer.ts";
import type { ClosureOf } from "../closure.ts";
import { Builder } from "../rewrite/build.ts";
import { slice } from "../rewrite/slices.ts";
import { Environment, type Trace, unsupported } from "../rewrite/trace.ts";
import { scalar, type Type, type Value } from "../rewrite/values.ts";
import type { SafetyNet } from "../safety-net.ts";
import { asWrittenFrom, asWrittenSource, type SinkKind } from "./as-written.ts";
import { type CombineFunctions, CombineSink } from "./combine.ts";
import { type BlameStep, compile } from "./compile.ts";
import { emitInParts } from "./shuffle.ts";
import { type BatchLoop, RewrittenCursor, Slot } from "./cursor.ts";
import { type Chain, type ChainStep, CREDIT, fastPath, partsOfPair } from "./steps.ts";

export interface Drain {
  readonly steps: readonly ChainStep[];
  readonly sink: { readonly kind: SinkKind; readonly target: object };
  readonly blame: BlameStep;
  /** Tells apart chains that give the same code, but call other functions from it. */
  readonly key: string;
}

/** A file whose columns keep changing type is not worth a loop for each. */
const MAX_LAYOUTS = 32;
/** Sinks read keys from it four bytes at a time. */
const VIEW = "const view = new DataView(codes.buffer, codes.byteOffset, codes.length);";

export class Loops {
  private readonly batchLoops = new Map<string, BatchLoop>();
  private readonly byLayout = new WeakMap<Layout, BatchLoop>();
  private overRecords: ((cursor: Cursor) => void) | undefined;

  constructor(
    private readonly drain: Drain,
    private readonly closureOf: ClosureOf,
    private readonly safely: SafetyNet,
  ) {}

  /** Pushes the cursor's records through the steps and into the sink. */
  run(cursor: Cursor): void {
    this.overRecords ??= this.recordLoop(cursor);
    this.overRecords(cursor);
  }

  /** For a sink that is a `Slot`. */
  pull(cursor: BatchCursor): RewrittenCursor {
    const { sink, blame } = this.drain;
    const runRecord = this.generate<(record: unknown) => void>(
      () => scalar("record", "data"),
      "record",
      (body) => `return function runRecord(record) {\n${body}\n};`,
    );
    return new RewrittenCursor(cursor, sink.target as Slot, this.loopFor, runRecord, blame);
  }

  private recordLoop(cursor: Cursor): (cursor: Cursor) => void {
    const takeBatch = `const batch = cursor.nextBatch();
      if (batch !== undefined) { step = ${this.drain.steps.length}; source(batch)(batch, batch.start); continue; }`;
    const end = this.drain.sink.kind === "combine" ? "combiner.settleUnboxed() || settle();" : "";
    return this.generate(
      () => scalar("record", "data"),
      "record",
      (body) => `return function overRecords(cursor) {
        // ${cursor.constructor.name}
        let step;
        try {
          for (;;) {
            step = -1;
            ${hasBatches(cursor) ? takeBatch : ""}
            const record = cursor.next();
            step = ${this.drain.steps.length};
            if (record === END) break;
            ${body}
          }
          ${end}
        } catch (error) { throw blame(error, step); }
      };`,
    );
  }

  private readonly loopFor = ({ layout }: Batch): BatchLoop => {
    if (!this.byLayout.has(layout)) {
      const name = JSON.stringify(layout);
      if (!this.batchLoops.has(name)) this.batchLoops.set(name, this.batchLoop(layout));
      this.byLayout.set(layout, this.batchLoops.get(name)!);
    }
    return this.byLayout.get(layout)!;
  };

  private batchLoop(layout: Layout): BatchLoop {
    const isPulled = this.drain.sink.target instanceof Slot;
    const used = new Set<number>();
    const vector = (index: number): string => (used.add(index), `v${index}`);
    const record = valueSource(layout, vector);
    const vectors = [...used].map((index) => `const v${index} = vectors[${index}];`);
    return this.generate(
      this.batchLoops.size < MAX_LAYOUTS
        ? (trace) => describeRow(trace, layout, vector)
        : undefined,
      record,
      (body) => `return function overBatch({ end, vectors, text, codes }, row) {
        ${vectors.join(" ")} ${isPulled ? "" : VIEW}
        for (; row < end${isPulled ? " && sink.record === END" : ""}; row++) {\n${body}\n}
        return row;
      };`,
    );
  }

  /** `record` is the expression for the record that `input` describes. */
  private generate<Loop>(
    input: Chain["input"] | undefined,
    record: string,
    inLoop: (body: string) => string,
  ): Loop {
    const rewritten = input && this.safely(() => this.compileLoop<Loop>(input, record, inLoop));
    return rewritten ?? this.compileLoop(undefined, record, inLoop);
  }

  private compileLoop<Loop>(
    input: Chain["input"] | undefined,
    record: string,
    inLoop: (body: string) => string,
  ): Loop {
    const { closureOf } = this;
    const { steps, sink, blame, key } = this.drain;
    const environment = new Environment();
    const combine = new CombineSink(sink.target as CombineFunctions, environment, closureOf);
    const emitSink = (trace: Trace, value: Value): void => {
      if (sink.kind !== "combine" && sink.kind !== "addPair") unsupported();
      const pair = partsOfPair(trace, value);
      if (sink.kind === "combine") return combine.emit(trace, ...pair);
      if (sink.target instanceof ShuffleWriter && emitInParts(trace, sink.target, ...pair)) return;
      const builder = new Builder(trace, trace.region);
      trace.emit(`sink.addPair(${pair.map((part) => builder.build(part).code).join(", ")});`);
    };
    const fallback = asWrittenFrom(0, record);
    const body =
      input && fastPath({ steps, closureOf, environment, input, fallback, sink: emitSink });
    const { values } = environment;
    const code = [
      ...values.map((_, index) => `const c${index} = constants[${index}];`),
      asWrittenSource(
        steps.map(({ kind }) => kind),
        sink.kind,
      ),
      combine.declarations,
      CREDIT,
      inLoop(body ?? fallback),
    ].join("\n");
    const create = compile<unknown, Loop>(`${key}\n${code}`, () => code);
    return create(
      this.loopFor,
      steps.map(({ f }) => f),
      blame,
      sink.target,
      values,
    );
  }
}

const TYPES: Readonly<Record<string, Type>> = {
  number: "number",
  boolean: "boolean",
  string: "string",
  dictionary: "string",
  slice: "string",
};

function describeRow(trace: Trace, layout: Layout, vector: (index: number) => string): Value {
  const { region } = trace;
  const cell = (index: number): string => `${vector(index)}[row]`;
  if (layout.kind === "slice") {
    if (layout.isDetached) trace.environment.detachesSlices = true;
    return slice(trace, cell(layout.starts), cell(layout.ends));
  }
  if (layout.kind === "date") return { kind: "date", time: cell(layout.values), region };
  if (layout.kind === "array")
    return {
      kind: "array",
      items: layout.items.map((it) => describeRow(trace, it, vector)),
      region,
    };
  if (layout.kind === "object") {
    const fields = layout.fields.map(
      ([name, it]) => [name, describeRow(trace, it, vector)] as const,
    );
    return { kind: "object", fields: new Map(fields), region };
  }
  const isPrimitive = layout.kind === "nullable" && layout.value.kind in TYPES;
  const code = `(${valueSource(layout, vector)})`;
  // It may make a Date or an object, which must be the same one at each use.
  if (layout.kind === "nullable" && !isPrimitive) return trace.temporary(code, "data");
  return scalar(code, TYPES[layout.kind] ?? (isPrimitive ? "primitive" : "data"));
}
