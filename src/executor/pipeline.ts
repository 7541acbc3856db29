import { hasBatches } from "../io/batch.ts";
import {
  cursorSource,
  drainSource,
  expands,
  type SinkKind,
} from "../optimizer/generate/as-written.ts";
import { type BlameStep, compile, type Generated, MERGE } from "../optimizer/generate/compile.ts";
import type { ChainStep } from "../optimizer/generate/steps.ts";
import type { Optimizer } from "../optimizer/optimizer.ts";
import type { FusedKind } from "../plan/steps.ts";
import { accuse, isAccused } from "../records/culprit.ts";
import { type Cursor, type Flow, isCursor } from "../records/cursor.ts";
import { type Eventually, forEachCursor, mapCursors } from "../records/flow.ts";

/** Longer chains are cut into several loops: V8 stops optimising a function that is too large. */
const MAX_FUSED_STEPS = 32;

interface FusedStep extends ChainStep {
  readonly callSite: string;
  /** Identifies the function's source text, so that equal functions share a compiled loop. */
  readonly sourceKey: string;
}

export interface Sink {
  readonly kind: SinkKind;
  readonly target: object;
  readonly callSite: string;
  readonly sourceKey?: string;
}

/** Attributes an error to a call site, unless an inner one has it already, and returns the error. */
type Blame = (error: unknown, callSite: string) => unknown;

/** A flow and the steps that are still to be fused with whatever reads it. */
export class Pipeline {
  /** There is an `optimizer` only if the source is a reader or a decoder. */
  constructor(
    private readonly source: Flow,
    readonly callSite: string,
    private readonly blame: Blame,
    private readonly optimizer?: Optimizer,
    private readonly steps: readonly FusedStep[] = [],
  ) {}

  with(step: FusedStep): Pipeline {
    const { source, callSite, blame, optimizer, steps } = this;
    return steps.length === MAX_FUSED_STEPS
      ? new Pipeline(this.pull(), callSite, blame, undefined, [step])
      : new Pipeline(source, callSite, blame, optimizer, [...steps, step]);
  }

  /** The records, each computed only when it is asked for. */
  pull(): Flow {
    const { source, callSite, blame, optimizer, steps } = this;
    if (steps.length === 0) return source;
    if (
      optimizer !== undefined &&
      isCursor(source) &&
      hasBatches(source) &&
      !expands(steps[0].kind)
    ) {
      // Only the loop as written can rest in the middle of a flatMap.
      const flatMap = steps.findIndex(({ kind }) => expands(kind));
      const rewritten = flatMap < 0 ? steps : steps.slice(0, flatMap);
      const chain = {
        steps: rewritten,
        blame: this.blameIn(undefined),
        key: this.keyOf(undefined),
      };
      const records = optimizer.cursorFor(chain, source);
      return new Pipeline(
        this.located(records, source, rewritten, () => records.unread),
        callSite,
        blame,
        undefined,
        steps.slice(rewritten.length),
      ).pull();
    }
    const loop = this.bind(cursorSource) as (cursor: Cursor) => Cursor;
    return mapCursors(source, (cursor) => this.located(loop(cursor), cursor, steps, () => 0));
  }

  /** Pushes every record into the sink, which is faster than `pull`. */
  drain(sink: Sink): Eventually<void> {
    const { source, optimizer, steps } = this;
    if (optimizer === undefined || steps.length === 0)
      return forEachCursor(
        source,
        this.bind((kinds) => drainSource(kinds, sink.kind), sink),
      );
    const loops = optimizer.loopsFor({
      steps,
      sink,
      blame: this.blameIn(sink),
      key: this.keyOf(sink),
    });
    return forEachCursor(source, (cursor) => loops.run(cursor));
  }

  private bind(generate: (kinds: FusedKind[]) => string, sink?: Sink): (cursor: Cursor) => unknown {
    const functions = this.steps.map((step) => step.f);
    const blame = this.blameIn(sink);
    let loop: Generated<Cursor, unknown> | undefined;
    return (cursor) => {
      loop ??= compile(`${cursor.constructor.name} ${this.keyOf(sink)}`, () =>
        generate(this.steps.map((step) => step.kind)),
      );
      return loop(cursor, functions, blame, sink?.target);
    };
  }

  /** Lets the cursor that `steps` make of `source` say where its records come from. */
  private located(
    records: Cursor,
    source: Cursor,
    steps: readonly FusedStep[],
    unread: () => number,
  ): Cursor {
    if (source.locate === undefined) return records;
    records.locate = (more, isAsRead) =>
      source.locate!(unread() + more, isAsRead && keepRecords(steps));
    return records;
  }

  private blameIn(sink: Sink | undefined): BlameStep {
    const { source, steps } = this;
    return (error, step, record, unread = 0) => {
      // Other sinks gather records, and may fail for an earlier one.
      if (step >= 0 && (step < steps.length || sink?.kind === "fold" || isAccused(error, record))) {
        const isAsRead = keepRecords(steps.slice(0, step));
        const origin = isCursor(source) ? source.locate?.(unread, isAsRead) : undefined;
        accuse(error, { record, origin });
      } else accuse(error, step === MERGE ? { record, origin: undefined } : undefined);
      return this.blame(error, (step === -1 ? this : (steps[step] ?? sink ?? this)).callSite);
    };
  }

  /** The same for the same functions. */
  private keyOf(sink: Sink | undefined): string {
    const stepKeys = this.steps.map((step) => `${step.kind} ${step.sourceKey}`);
    const sinkKey = sink && [sink.kind, sink.target.constructor.name, sink.sourceKey];
    return JSON.stringify([stepKeys, sinkKey]);
  }
}

function keepRecords(steps: readonly FusedStep[]): boolean {
  return steps.every(({ kind }) => kind === "filter" || kind === "checkPair");
}
