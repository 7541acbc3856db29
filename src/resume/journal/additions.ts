/** Notes what each call adds to accumulators, so that a journalled result can add the same. */
import type { AnyAccumulator } from "../../task/accumulators.ts";
import { currentScope } from "../../task/call-scope.ts";

/** The methods that change nothing, or that only vonk calls. */
const UNWATCHED = new Set(["constructor", "isZero", "copy", "copyAndReset", "reset", "toJSON"]);

const watched = new WeakSet<AnyAccumulator>();
/** One method may call another, and only the outer one is to be repeated. */
let depth = 0;

/** Returns the function that ends it, which must run before the accumulator is sent to the driver. */
export function watchAdditions(accumulator: AnyAccumulator): () => void {
  if (watched.has(accumulator)) return () => {};
  watched.add(accumulator);
  const names = methodsOf(accumulator);
  for (const name of names) {
    const method = Reflect.get(accumulator, name) as (...args: unknown[]) => unknown;
    const value = (...args: unknown[]): unknown => {
      const notes = depth === 0 ? currentScope()?.notes : undefined;
      depth++;
      try {
        const result = method.apply(accumulator, args);
        notes?.added(accumulator, name, args);
        return result;
      } finally {
        depth--;
      }
    };
    Object.defineProperty(accumulator, name, { value, configurable: true });
  }
  return () => {
    for (const name of names) Reflect.deleteProperty(accumulator, name);
    watched.delete(accumulator);
  };
}

/** A class of the user's may have more ways to add than `add`. */
function methodsOf(accumulator: object): Set<string> {
  const names = new Set<string>();
  let link: object = Object.getPrototypeOf(accumulator);
  for (; link !== Object.prototype; link = Object.getPrototypeOf(link)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(link))) {
      const isInherited = typeof value === "function" && !Object.hasOwn(accumulator, name);
      if (isInherited && !UNWATCHED.has(name)) names.add(name);
    }
  }
  return names;
}
