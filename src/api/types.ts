import type { Partitioner } from "../plan/partitioner.ts";

/** A key and its value. */
export type Pair<K, V> = readonly [K, V];

/** A number of partitions, which keys are hashed into, or a partitioner. */
export type Partitioning = number | Partitioner;

/** Any value. It names a tuple only so that `[word, 1]` is inferred as one, also inside another. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export type Inferred = [Inferred, ...Inferred[]] | {} | null | undefined | void;

/** What a function on a whole partition may return. */
export type Records<T> = Iterable<T> | AsyncIterable<T> | Promise<Iterable<T> | AsyncIterable<T>>;

/** A `U`. The tuple is there so that `[0, 0]` is inferred as one, while `0` stays a number. */
export type Total<U> = U | [never];

/** A fraction for each key: a Map, pairs, or an object where the keys are strings. */
export type Fractions<K> = Iterable<readonly [K, number]> | Readonly<Record<K & string, number>>;

/**
 * The `this` of an operator that does not await. Its function returns `U | Promise<A>`, so `A` is
 * inferred only from a promise or from `any`. A test of `U` itself would refuse generic code.
 */
export type Sync<U, A> = [A] extends [never]
  ? unknown
  : [0, 0] extends [1 & A, 1 & U]
    ? unknown
    : "This operator does not await its function. Do the async work in mapAsync first.";
