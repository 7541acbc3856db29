/** Errors for mistakes that JavaScript would let pass, since job files are not type-checked. */
import { describe } from "../common/describe.ts";
import { guardMissingMembers, isIndex } from "../operators/missing-members.ts";
import { Call } from "./engine/call.ts";
import { INTERNALS, type Rdd } from "./internals.ts";

/** The methods that refuse an extra argument, by what to do instead. */
const ADVICE = [
  ["For more RDDs, write sc.union([a, b, c]).", ["union"]],
  ["To start from a value, use fold(zero, f) or aggregate.", ["reduce"]],
  ["For a second function that merges the totals, use aggregate.", ["fold"]],
  ["For another storage level, use persist.", ["cache"]],
  ["Use take(n) for several records, or filter(f) before it.", ["first"]],
  ["Use filter(f) before it.", ["count", "isEmpty", "take"]],
  ["Use batch(n) for arrays of a size.", ["glom"]],
  ["Use countBy(f).", ["countByKey", "countByValue"]],
  ["Use keyBy(f) before it.", ["collectAsMap"]],
  ["Give the probabilities in one array, as [0.5, 0.99].", ["quantiles"]],
  ["Use map(f) before it.", ["collect", "describe", "sum", "mean", "stats"]],
  ["Use map(f) before it.", ["variance", "stdev"]],
  ["Use map(f) before it.", ["popVariance", "popStdev", "sampleVariance", "sampleStdev"]],
  ["Use map(f) after it.", ["keys", "values", "zipWithIndex", "zipWithUniqueId"]],
  ["Chain the calls for more RDDs, or use map(f) after it.", ["zip", "cartesian"]],
  ["Chain a call for each function.", ["map", "flatMap", "filter", "mapValues", "flatMapValues"]],
  ["For a key of several parts, use an array.", ["keyBy", "countBy", "lookup"]],
  ["For the other end, use top, takeOrdered, max or min.", ["top", "takeOrdered", "max", "min"]],
] as const;

/** JavaScript drops an extra argument, so `count(isEven)` would count every record. */
export function refuseExtraArguments(prototype: object): void {
  for (const [advice, names] of ADVICE) {
    for (const name of names) {
      const apply = (method: () => unknown, rdd: Rdd, args: unknown[]): unknown => {
        const extra = args.slice(method.length).find((arg) => arg !== undefined);
        if (extra === undefined) return Reflect.apply(method, rdd, args);
        const takes = ["no arguments", "one argument", "two arguments"][method.length];
        fail(rdd, name, `It takes ${takes}, and has no use for ${describe(extra)}. ${advice}`);
      };
      Reflect.set(prototype, name, new Proxy(Reflect.get(prototype, name), { apply }));
    }
  }
}

let lastMissing: string | undefined;

/** The latest name that an RDD was asked for and lacks. V8's error does not say what was asked. */
export function lastMissingMember(): string | undefined {
  return lastMissing;
}

/** Using an RDD as an array fails. Otherwise `rdd.length > 0` would be false for every RDD. */
export function refuseArrayUse(prototype: object): void {
  guardMissingMembers<Rdd>(prototype, (rdd, name) => {
    lastMissing = name;
    const isCount = name === "length" || name === "size";
    if (isCount) fail(rdd, name, `An RDD has no ${name}. Use await rdd.count().`);
    const fix = "Use await rdd.first(), take(n) or collect().";
    if (isIndex(name)) fail(rdd, `[${name}]`, `An RDD is not an array. ${fix}`);
  });
}

function fail(rdd: Rdd, name: string, message: string): never {
  return new Call(rdd[INTERNALS]().engine, name).fail(message);
}
