// A profile is what a column's values demand of its type. Profiles unite in any order, so the
// type does not depend on how the records were spread over row groups and tasks.
import { misfit, mixedKinds, type Path } from "./misfit.ts";

/** Objects that are keyed by their data would otherwise make a column of every key. */
const MOST_INFERRED_FIELDS = 2000;

export interface NumberProfile {
  readonly kind: "number";
  /** A range around 0 that holds the whole part of every value. */
  readonly min: number | bigint;
  readonly max: number | bigint;
  /** The most digits after the point. Infinite if there is a NaN or an infinity. */
  readonly scale: number;
  /** Whether any value has more digits than a double holds. */
  readonly isWide: boolean;
  readonly isBigint: boolean;
  /** Whether the floating-point type that the column started with holds every value. */
  readonly fitsHint: boolean;
}

export interface DateProfile {
  readonly kind: "timestamp";
  /** The unit that holds every value: 0 for days, 1 for milliseconds, then micro- and nanoseconds. */
  readonly fineness: number;
  /** Whether all lie between the years 1677 and 2262, as 64 bits of nanoseconds do. */
  readonly fitsNanos: boolean;
}

export interface StructProfile {
  readonly kind: "struct";
  readonly fields: ReadonlyMap<string, Profile>;
}

/** Undefined for a column that has held only nulls. */
export type Profile =
  | undefined
  | NumberProfile
  | DateProfile
  | StructProfile
  | { readonly kind: "boolean" | "json" | "variant" | "interval" }
  /** `fitsHint` is false once a value is no UUID, say, in a column that started as one. */
  | { readonly kind: "string" | "binary"; readonly fitsHint: boolean }
  | { readonly kind: "list"; readonly element: Profile }
  | {
      readonly kind: "map";
      readonly key: Profile;
      readonly value: Profile;
      readonly isObject: boolean;
    };

/** Fields keep the order of their first appearance. */
export function unite(a: Profile, other: Profile, path: Path = []): Profile {
  if (a === undefined || other === undefined) return a ?? other;
  if (a.kind !== other.kind) throw mixedKinds(path, a.kind, other.kind);
  switch (a.kind) {
    case "number": {
      const b = other as typeof a;
      return {
        kind: a.kind,
        min: b.min < a.min ? b.min : a.min,
        max: b.max > a.max ? b.max : a.max,
        scale: Math.max(a.scale, b.scale),
        isWide: a.isWide || b.isWide,
        isBigint: a.isBigint && b.isBigint,
        fitsHint: a.fitsHint && b.fitsHint,
      };
    }
    case "timestamp": {
      const b = other as typeof a;
      const fineness = Math.max(a.fineness, b.fineness);
      return { kind: a.kind, fineness, fitsNanos: a.fitsNanos && b.fitsNanos };
    }
    case "string":
    case "binary":
      return a.fitsHint ? other : a;
    case "list":
      return { kind: a.kind, element: unite(a.element, (other as typeof a).element, path) };
    case "map": {
      const b = other as typeof a;
      const [key, value] = [unite(a.key, b.key, path), unite(a.value, b.value, path)];
      return { kind: a.kind, key, value, isObject: a.isObject && b.isObject };
    }
    case "struct": {
      const fields = new Map(a.fields);
      for (const [name, field] of (other as typeof a).fields) {
        fields.set(name, unite(fields.get(name), field, [...path, name]));
      }
      return { kind: a.kind, fields };
    }
    default:
      return a;
  }
}

/** For values that were checked against other hints than those that now count. */
export function withoutHints(profile: Profile): Profile {
  switch (profile?.kind) {
    case "number":
    case "string":
    case "binary":
      return { ...profile, fitsHint: false };
    case "list":
      return { ...profile, element: withoutHints(profile.element) };
    case "map":
      return { ...profile, key: withoutHints(profile.key), value: withoutHints(profile.value) };
    case "struct": {
      const fields = [...profile.fields].map(([name, it]) => [name, withoutHints(it)] as const);
      return { ...profile, fields: new Map(fields) };
    }
    default:
      return profile;
  }
}

/** `known` is how many fields the input or the schema option has there. */
export function checkFieldCount(count: number, known: number, path: Path): void {
  if (count <= known + MOST_INFERRED_FIELDS) return;
  throw misfit(
    path,
    `has more than ${MOST_INFERRED_FIELDS} different properties. If they are data, use a Map; ` +
      "if they are columns, list them in the schema option.",
  );
}
