/** Compiles generated loops. NODE_DEBUG=vonk-codegen prints their source. */
import { debuglog } from "node:util";
import * as runtime from "./runtime.ts";

const MAX_COMPILED_LOOPS = 512;

/**
 * Attributes an error to a step, by its index, and returns the error. -1 is the source. `record` is
 * the step's input, and `unread` how many rows of its batch come after it.
 */
export type BlameStep = (
  error: unknown,
  step: number,
  record?: unknown,
  unread?: number,
) => unknown;

/** In place of a step: a combiner's function, which gets a value some time after it was read. */
export const MERGE = -2;

export type Generated<Source, Result> = (
  source: Source,
  functions: readonly unknown[],
  blame: BlameStep,
  sink?: object,
  constants?: readonly unknown[],
) => Result;

/**
 * A loop for each set of functions, since V8 inlines only where a call always has one target. The
 * same functions in a later task, stage or job find their loop already optimised.
 */
const loops = new Map<string, unknown>();
const printSource = debuglog("vonk-codegen");
let compiled = 0;

export function compile<Source, Result>(
  key: string,
  body: () => string,
): Generated<Source, Result> {
  if (!loops.has(key)) {
    if (loops.size >= MAX_COMPILED_LOOPS) loops.delete(loops.keys().next().value!);
    // The number keeps V8 from sharing one compiled function between equal sources.
    const head = `function loop${compiled++}(source, functions, blame, sink, constants)`;
    const source = `"use strict"; return ${head} {\n${body()}\n}`;
    printSource("%s", source);
    const create = new Function(...Object.keys(runtime), `${source}\n//# sourceURL=vonk:pipeline`);
    loops.set(key, create(...Object.values(runtime)));
  }
  return loops.get(key) as Generated<Source, Result>;
}
