/** Reads filters in the driver, which must know before it opens a file whether a job needs it. */
import type { Code } from "../closure/format/code.ts";
import { reviveInert } from "../closure/revive/inert.ts";
import type { Conjuncts } from "../io/pushdown.ts";
import { OPAQUE, PredicateAnalysis } from "./analyse/predicates.ts";
import { isObjectPrototypeIntact } from "./built-ins.ts";
import { closuresOf } from "./closure.ts";
import { safetyNet } from "./safety-net.ts";

/**
 * `code` holds the arguments of a whole pipeline, since any of its functions may change what a
 * filter has captured. The result reads the filter that is the first argument of a root.
 */
export function filtersIn(
  code: Code | undefined,
  warn: (message: string) => void,
): (root: number) => Conjuncts {
  const safely = safetyNet(warn);
  const values = code && isObjectPrototypeIntact() && safely(() => reviveInert(code));
  if (!values) return () => OPAQUE;
  const analysis = new PredicateAnalysis(closuresOf(values.functions), safely, "folders");
  return (root) => analysis.ofFilter((values.roots[root] as unknown[])[0]);
}
