/** What the optimiser has proved about the steps after a source. A reader may use any of it, or none. */
export interface Pushdown {
  /** Absent if whole records are needed. */
  readonly fields?: UsedFields;
  /** The steps drop every record for which this is false, before any effect. They still test the rest. */
  readonly predicate?: Predicate;
}

/**
 * The fields that are read from a value, each with what is read from it in turn, or `true` for all
 * of it. A plain object may come without its other fields, and with `undefined` for one that it
 * lacks. Any other value, such as null, a string or an array, must come as it is.
 */
export type UsedFields = ReadonlyMap<string, UsedFields | true>;

export type Constant = string | number | bigint | boolean | null | undefined | Date;

/** Each means what it means in JavaScript, also for null, NaN and mixed types. */
export type Predicate =
  /** Evaluated from the left, and no further than needed. */
  | { readonly kind: "and" | "or"; readonly operands: readonly Predicate[] }
  | { readonly kind: "not"; readonly operand: Predicate }
  | Comparison
  /** A test that has no effect and cannot throw, but may be true or false. */
  | { readonly kind: "unknown" }
  /** A test that has no effect, but may also throw. */
  | { readonly kind: "opaque" }
  /** Only the driver has these. */
  | { readonly kind: "formula"; readonly formula: Formula };

/** Tests that a record must pass, in the order in which they run. */
export interface Conjuncts {
  readonly predicates: readonly Predicate[];
  /** Whether they are all that the filter does. If not, other code follows them. */
  readonly isComplete: boolean;
}

/** An expression without effects over some top-level fields. */
export interface Formula {
  readonly names: readonly string[];
  /** Whether it needs a field to be of some type, as a call of a method does. */
  readonly mayThrow: boolean;
  evaluate(fields: ReadonlyMap<string, unknown>): unknown;
}

/**
 * `record[path[0]][path[1]]… operator value`. Records for which it might throw must not be skipped:
 * those with a null on the path, or with a field that lacks the method that is called.
 */
export interface Comparison {
  readonly kind: "comparison";
  readonly path: readonly string[];
  /** Set if the field's `getTime()` is compared. */
  readonly callsGetTime?: boolean;
  readonly operator: "<" | "<=" | ">" | ">=" | "===" | "==" | "startsWith";
  readonly value: Constant;
}
