// Decides from what is known of some records' fields, such as a row group's statistics or the values
// in a folder's name, whether a predicate rejects them all. It follows JavaScript's own rules.
import type { Comparison, Constant, Predicate } from "./pushdown.ts";

/** In every record, the field is one of `values` or lies in `range`. */
export interface Facts {
  readonly values: readonly unknown[];
  readonly range?: Range;
}

/**
 * Values of one type, with `min <= value && value <= max` for the bounds that are given. Numbers
 * include bigints and wide decimals, but not NaN. "other" is any value at all.
 */
export type Range =
  | { readonly type: "number"; readonly min?: number | bigint; readonly max?: number | bigint }
  | { readonly type: "date"; readonly min?: Date; readonly max?: Date }
  | { readonly type: "string"; readonly min?: string; readonly max?: string }
  | { readonly type: "other" };

/** Undefined if nothing is known, or if a record may have a null on the way to the field. */
export type FactsOf = (path: readonly string[]) => Facts | undefined;

/** What a test may do for some record, as a set of bits. */
const enum May {
  BeTrue = 1,
  BeFalse = 2,
  BeEither = 3,
  Throw = 4,
  DoAnything = 7,
}

/** Whether the predicate is sure to be false for every record, without throwing. */
export function rejectsAll(predicate: Predicate, factsOf: FactsOf): boolean {
  return outcomesOf(predicate, factsOf) === May.BeFalse;
}

export function comparisonsOf(predicate: Predicate): Comparison[] {
  if (predicate.kind === "comparison") return [predicate];
  if (predicate.kind === "not") return comparisonsOf(predicate.operand);
  return "operands" in predicate ? predicate.operands.flatMap(comparisonsOf) : [];
}

/** Replaces each test that is not made of others. */
export function mapTests(predicate: Predicate, replace: (test: Predicate) => Predicate): Predicate {
  const inner = (operand: Predicate): Predicate => mapTests(operand, replace);
  if (predicate.kind === "not") return { kind: "not", operand: inner(predicate.operand) };
  if (!("operands" in predicate)) return replace(predicate);
  return { kind: predicate.kind, operands: predicate.operands.map(inner) };
}

function outcomesOf(predicate: Predicate, factsOf: FactsOf): May {
  switch (predicate.kind) {
    case "unknown":
      return May.BeEither;
    case "opaque":
    case "formula":
      return May.DoAnything;
    case "not": {
      const may = outcomesOf(predicate.operand, factsOf);
      return (
        (may & May.Throw) | (may & May.BeTrue && May.BeFalse) | (may & May.BeFalse && May.BeTrue)
      );
    }
    case "comparison":
      return outcomesOfComparison(predicate, factsOf(predicate.path));
    default: {
      // The next operand counts only for the records that get as far.
      const goesOn = predicate.kind === "and" ? May.BeTrue : May.BeFalse;
      let may: May = goesOn;
      for (const operand of predicate.operands) {
        if (may & goesOn) may = (may & ~goesOn) | outcomesOf(operand, factsOf);
      }
      return may;
    }
  }
}

function outcomesOfComparison(comparison: Comparison, facts: Facts | undefined): May {
  if (facts === undefined) return May.DoAnything;
  const { callsGetTime, operator, value: constant } = comparison;
  let may = facts.range === undefined ? 0 : outcomesInRange(comparison, facts.range);
  for (const value of facts.values) {
    try {
      may |= outcomeOf(callsGetTime ? (value as Date).getTime() : value, operator, constant);
    } catch {
      may |= May.Throw;
    }
  }
  return may;
}

type Operator = Comparison["operator"];

/** The types only satisfy the compiler: the operands may be anything. */
const OPERATORS: Record<Operator, (a: string, b: string) => boolean> = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "===": (a, b) => a === b,
  // eslint-disable-next-line eqeqeq
  "==": (a, b) => a == b,
  startsWith: (a, b) => a.startsWith(b),
};

function outcomeOf(value: unknown, operator: Operator, constant: Constant): May {
  return OPERATORS[operator](value as string, constant as string) ? May.BeTrue : May.BeFalse;
}

function outcomesInRange(comparison: Comparison, range: Range): May {
  const { callsGetTime, operator, value: constant } = comparison;
  if (callsGetTime) {
    if (range.type !== "date") return May.DoAnything;
    const times = { type: "number", min: range.min?.getTime(), max: range.max?.getTime() } as const;
    return outcomesInRange({ ...comparison, callsGetTime: false }, times);
  }
  const isEquality = operator === "===" || operator === "==";
  if (range.type === "other") {
    const convertsNothing = operator === "===" || (isEquality && constant == null);
    return convertsNothing ? May.BeEither : May.DoAnything;
  }
  if (operator === "startsWith") {
    if (range.type !== "string") return May.DoAnything;
    const prefix = String(constant);
    const isOutside = range.max! < prefix || (range.min ?? "").slice(0, prefix.length) > prefix;
    return isOutside ? May.BeFalse : May.BeEither;
  }
  if (isEquality) return mayEqual(range, operator, constant) ? May.BeEither : May.BeFalse;

  // Strings compare with anything else as numbers, and a bigint with a string by rules of its own.
  if ((range.type === "string") !== (typeof constant === "string")) return May.BeEither;
  const at = (bound: unknown, farOut: May): May =>
    bound === undefined ? farOut : outcomeOf(bound, operator, constant);
  // The outcome changes at most once between the bounds.
  const [below, above] =
    operator[0] === "<" ? [May.BeTrue, May.BeFalse] : [May.BeFalse, May.BeTrue];
  const isOpen = range.min === undefined || range.max === undefined;
  return at(range.min, below) | at(range.max, above) | (isOpen ? May.BeFalse : 0);
}

function mayEqual(
  { type, min, max }: Exclude<Range, { type: "other" }>,
  operator: Operator,
  constant: Constant,
): boolean {
  if (constant == null) return false;
  const constantType = typeof constant === "bigint" ? "number" : typeof constant;
  // A field's Date is never the same object as the constant.
  if (constantType !== type) return operator === "==";
  return !(constant < min! || constant > max!);
}
