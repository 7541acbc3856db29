/**
 * The optimiser's entry point, which is loaded only for a stage that is large enough to gain from it.
 *
 * - `analyse/` finds the fields and predicates that a chain uses, for its reader.
 * - `rewrite/` steps through the user's functions with values that are described but not built.
 * - `generate/` puts the code from that into loops, beside the functions as written.
 */
import type { Reviver } from "../closure/revive/reviver.ts";
import type { BatchCursor } from "../io/batch.ts";
import { ChainAnalysis } from "./analyse/chain.ts";
import { type ClosureOf, closuresOf } from "./closure.ts";
import { type RewrittenCursor, Slot } from "./generate/cursor.ts";
import { type Drain, Loops } from "./generate/loops.ts";
import { type SafetyNet, safetyNet } from "./safety-net.ts";

/** Serves one task. */
export class Optimizer {
  readonly analysis: ChainAnalysis;
  private readonly closureOf: ClosureOf;
  private readonly safely: SafetyNet;

  constructor(reviver: Pick<Reviver, "functions">, warn: (message: string) => void = () => {}) {
    this.safely = safetyNet(warn);
    this.closureOf = closuresOf(reviver.functions);
    this.analysis = new ChainAnalysis(this.closureOf, this.safely);
  }

  /** For records that a reader or a decoder has made, since only those are free of getters. */
  loopsFor(drain: Drain): Loops {
    return new Loops(drain, this.closureOf, this.safely);
  }

  /** As `loopsFor`, for a reader that pulls. No step may be a flatMap. */
  cursorFor(chain: Omit<Drain, "sink">, source: BatchCursor): RewrittenCursor {
    return this.loopsFor({ ...chain, sink: { kind: "add", target: new Slot() } }).pull(source);
  }
}
