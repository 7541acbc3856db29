/** Notes what each call adds to accumulators, so that a journalled result can add the same. */
import type { AnyAccumulator } from "../../task/accumulators.ts";
import { currentScope } from "../../task/call-scope.ts";

type Method = (this: AnyAccumulator, ...args: unknown[]) => unknown;

/** The methods that change nothing, or that only vonk calls. A user's class may add in any other. */
const UNWATCHED = new Set(["constructor", "isZero", "copy", "copyAndReset", "reset", "toJSON"]);

const wrappers = new WeakSet<Method>();
/** One method may call another, and only the outer one is to be repeated. */
let depth = 0;

/**
 * Returns the function that ends it. It wraps the methods of the class, since an instance with
 * methods of its own could not be sent to the driver.
 */
export function watchAdditions(accumulators: Iterable<AnyAccumulator>): () => void {
  const wrapped: [prototype: object, name: string, method: Method][] = [];
  const links = new Set<object>();
  for (const accumulator of accumulators) links.add(Object.getPrototypeOf(accumulator));
  for (const link of links) {
    const parent: object = Object.getPrototypeOf(link);
    if (parent !== Object.prototype) links.add(parent);
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(link))) {
      if (typeof value !== "function" || UNWATCHED.has(name) || wrappers.has(value)) continue;
      wrapped.push([link, name, value]);
      Reflect.set(link, name, noting(name, value));
    }
  }
  return () => {
    for (const [prototype, name, method] of wrapped) Reflect.set(prototype, name, method);
  };
}

function noting(name: string, method: Method): Method {
  const wrapper: Method = function (...args) {
    // An accumulator that the function has made itself has no id, and never reaches the driver.
    if (this.id === undefined) return method.apply(this, args);
    const notes = depth++ === 0 ? currentScope()?.notes : undefined;
    try {
      const result = method.apply(this, args);
      notes?.added(this, name, args);
      return result;
    } finally {
      depth--;
    }
  };
  wrappers.add(wrapper);
  return wrapper;
}
