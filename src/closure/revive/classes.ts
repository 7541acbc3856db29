import type { Closure } from "./compile.ts";

type Descriptors = Record<PropertyKey, PropertyDescriptor>;

/** A class that an executor keeps. Each task gives it its own statics and outer variables. */
export class KeptClass {
  private readonly asDefined: Map<object, Descriptors>;

  constructor(readonly closure: Closure) {
    const holders: object[] = [closure.fn, closure.fn.prototype];
    this.asDefined = new Map(
      holders.map((holder) => [holder, Object.getOwnPropertyDescriptors(holder) as Descriptors]),
    );
  }

  method(isStatic: boolean, key: PropertyKey, part: "value" | "get" | "set"): unknown {
    return [...this.asDefined.values()][isStatic ? 0 : 1][key][part];
  }

  /** Removes what an earlier task added. The rest is overwritten, which keeps V8's work on it. */
  removeAllBut(holder: object, keys: readonly unknown[]): void {
    for (const key of Reflect.ownKeys(holder)) {
      const isGiven = Object.hasOwn(this.asDefined.get(holder)!, key);
      if (!isGiven && !keys.includes(key)) Reflect.deleteProperty(holder, key);
    }
  }
}
