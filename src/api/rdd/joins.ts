import type { Lineage } from "../../plan/lineage.ts";
import type { Call } from "../engine/call.ts";
import { cogroup, join, subtractByKey } from "../operators/joins.ts";
import type { RDD } from "../rdd.ts";
import type { Pair, Partitioning } from "../types.ts";
import { lineageOf, RDDCore } from "./core.ts";
import { PairRDDFunctions } from "./pairs.ts";

type Keyed<K> = readonly [RDD<Pair<K, unknown>>, ...RDD<Pair<K, unknown>>[]];

type Groups<Rdds extends readonly unknown[]> = {
  -readonly [I in keyof Rdds]: Rdds[I] extends RDD<Pair<unknown, infer W>> ? W[] : never;
};

/** Transformations that match the keys of several RDDs of pairs. */
export abstract class JoinFunctions<out T> extends PairRDDFunctions<T> {
  /**
   * Gives `[key, [value, otherValue]]` for every two pairs with equal keys.
   *
   * @example orders.join(customers).map(([id, [order, customer]]) => …)
   */
  join<K, V, W>(
    this: RDD<Pair<K, V>>,
    other: RDD<Pair<NoInfer<K>, W>>,
    partitioning?: Partitioning,
  ): RDD<[K, [V, W]]> {
    return this.transform("join", (call) =>
      join(call, "inner", sides(call, this, other), partitioning),
    );
  }

  /** Like `join`, and a pair with no match in `other` is kept, with null beside its value. */
  leftOuterJoin<K, V, W>(
    this: RDD<Pair<K, V>>,
    other: RDD<Pair<NoInfer<K>, W>>,
    partitioning?: Partitioning,
  ): RDD<[K, [V, W | null]]> {
    return this.transform("leftOuterJoin", (call) =>
      join(call, "left", sides(call, this, other), partitioning),
    );
  }

  /** Like `join`, and a pair of `other` with no match is kept, with null beside its value. */
  rightOuterJoin<K, V, W>(
    this: RDD<Pair<K, V>>,
    other: RDD<Pair<NoInfer<K>, W>>,
    partitioning?: Partitioning,
  ): RDD<[K, [V | null, W]]> {
    return this.transform("rightOuterJoin", (call) =>
      join(call, "right", sides(call, this, other), partitioning),
    );
  }

  /** Like `join`, and every pair with no match is kept, with null for the missing side. */
  fullOuterJoin<K, V, W>(
    this: RDD<Pair<K, V>>,
    other: RDD<Pair<NoInfer<K>, W>>,
    partitioning?: Partitioning,
  ): RDD<[K, [V | null, W | null]]> {
    return this.transform("fullOuterJoin", (call) =>
      join(call, "full", sides(call, this, other), partitioning),
    );
  }

  /** The pairs whose keys are not in `other`. */
  subtractByKey<P extends Pair<unknown, unknown>>(
    this: RDD<P>,
    other: RDD<Pair<P[0], unknown>>,
    partitioning?: Partitioning,
  ): RDD<P> {
    return this.transform("subtractByKey", (call) =>
      subtractByKey(call, sides(call, this, other), partitioning),
    );
  }

  /** Gives `[key, [values, otherValues, …]]` for every key that any of the RDDs has. */
  cogroup<K, V, Others extends Keyed<K>>(
    this: RDD<Pair<K, V>>,
    ...others: Others
  ): RDD<[K, [V[], ...Groups<Others>]]>;
  /** The same, in the given partitions. */
  cogroup<K, V, Others extends Keyed<K>>(
    this: RDD<Pair<K, V>>,
    ...args: [...others: Others, partitioning: Partitioning]
  ): RDD<[K, [V[], ...Groups<Others>]]>;
  cogroup(...args: unknown[]): RDD<unknown> {
    return this.transform("cogroup", (call) => cogroupWith(call, this.lineage, args));
  }

  /** Another name for `cogroup`. */
  groupWith<K, V, Others extends Keyed<K>>(
    this: RDD<Pair<K, V>>,
    ...others: Others
  ): RDD<[K, [V[], ...Groups<Others>]]> {
    return this.transform("groupWith", (call) => cogroupWith(call, this.lineage, others));
  }
}

function sides(call: Call, left: RDDCore, right: unknown): [Lineage, Lineage] {
  return [left.lineage, lineageOf(call, right)];
}

function cogroupWith(call: Call, own: Lineage, [first, ...rest]: readonly unknown[]): Lineage {
  const partitioning = rest.at(-1) instanceof RDDCore ? undefined : (rest.pop() as Partitioning);
  return cogroup(
    call,
    [own, ...[first, ...rest].map((other) => lineageOf(call, other))],
    partitioning,
  );
}
