// Chooses the types of a file's columns from their profiles and hints. A hint is the type that
// the `schema` option gives a column, or else the type of the input's column of the same name.
import { orderOf } from "../../../../records/column-order.ts";
import { type ColumnType, fieldOf, type StructType, type TimeUnit } from "../../column-types.ts";
import { misfit, type Path } from "./misfit.ts";
import { numberType } from "./number-types.ts";
import { checkFieldCount, type DateProfile, type Profile, type StructProfile } from "./profile.ts";

export const NO_FIELDS: StructType = { kind: "struct", fields: new Map() };
const UNITS: readonly TimeUnit[] = ["MILLIS", "MICROS", "NANOS"];

export class Inference {
  private nested: Map<string, ColumnType> | undefined;

  /** If `isGiven`, the hints are binding, and each value has been checked against its own. */
  constructor(
    readonly hints: StructType,
    readonly isGiven: boolean,
    private readonly ignoresCase = false,
  ) {}

  /** A job may also move a column into a struct, or out of one. */
  hintOf(name: string, parent: ColumnType | undefined): ColumnType | undefined {
    const isKnown = parent?.kind === "struct";
    let own = isKnown ? parent.fields.get(name) : undefined;
    if (isKnown && this.ignoresCase) own ??= fieldOf(parent, name);
    if (own !== undefined || this.isGiven || (isKnown && parent !== this.hints)) return own;
    return (this.nested ??= fieldsAtAnyDepth(this.hints)).get(name);
  }

  /** `isFinal` is false while more values may come. */
  recordType(profile: StructProfile | undefined, isFinal: boolean): StructType {
    return this.typeOf(profile, this.hints, [], isFinal) as StructType;
  }

  private typeOf(
    profile: Profile,
    hint: ColumnType | undefined,
    path: Path,
    isFinal: boolean,
  ): ColumnType {
    if (profile === undefined) return hint ?? { kind: "unknown" };
    switch (profile.kind) {
      case "number": {
        if (this.isGiven) return hint!;
        const type = numberType(profile, hint);
        if (type === undefined) {
          throw misfit(
            path,
            "holds numbers that neither a double nor one decimal of 38 digits holds exactly. " +
              'Convert them with Number first, or give it the type "json" in the schema option.',
          );
        }
        // A float could not be widened back to the 0.1 that it was made from.
        if (type.kind === "float" && type.isFromText && !isFinal) return { kind: "double" };
        const isBigint = profile.isBigint && type.kind === "int64" && !type.isUnsigned;
        return isBigint ? { kind: "int64", isBigint } : type;
      }
      case "timestamp":
        return dateType(profile, hint, path);
      case "string":
      case "binary": {
        const kind = hint?.kind === "uuid" ? "string" : hint?.kind;
        return kind === profile.kind && profile.fitsHint ? hint! : { kind: profile.kind };
      }
      case "list": {
        const element = hint?.kind === "list" ? hint.element : undefined;
        return { kind: "list", element: this.typeOf(profile.element, element, path, isFinal) };
      }
      case "map": {
        const hints = hint?.kind === "map" ? hint : undefined;
        const key = this.typeOf(profile.key, hints?.key, path, isFinal);
        const value = this.typeOf(profile.value, hints?.value, path, isFinal);
        return { kind: "map", key, value, isObject: profile.isObject };
      }
      case "struct": {
        const known = [...(hint?.kind === "struct" ? hint : this.hints).fields.keys()];
        const names = [...profile.fields.keys()];
        checkFieldCount(names.length, known.length, path);
        const fields = new Map<string, ColumnType>();
        for (const name of (this.isGiven ? known : orderOf(names, [known])) ?? names) {
          const field = profile.fields.get(name);
          fields.set(name, this.typeOf(field, this.hintOf(name, hint), [...path, name], isFinal));
        }
        return { kind: "struct", fields };
      }
      default:
        return { kind: profile.kind };
    }
  }
}

function dateType(dates: DateProfile, hint: ColumnType | undefined, path: Path): ColumnType {
  if (hint?.kind === "date" && dates.fineness === 0) return hint;
  // A date has no zone. As an instant, its midnight would be the day before in America.
  const isUtc = hint?.kind === "timestamp" ? hint.isUtc : hint?.kind !== "date";
  const hinted = hint?.kind === "timestamp" ? UNITS.indexOf(hint.unit) : 0;
  const unit = UNITS[Math.max(dates.fineness - 1, Math.min(hinted, dates.fitsNanos ? 2 : 1))];
  if (unit !== "NANOS" || dates.fitsNanos) return { kind: "timestamp", unit, isUtc };
  throw misfit(
    path,
    "holds both nanoseconds and a year outside 1677 to 2262, which no timestamp does. " +
      "Cut its Dates to the millisecond first, with new Date(date.getTime()).",
  );
}

/** Of fields with one name, the one nearest to the top counts. */
function fieldsAtAnyDepth(root: StructType): Map<string, ColumnType> {
  const found = new Map<string, ColumnType>();
  const queue: ColumnType[] = [root];
  for (const type of queue) {
    if (type.kind === "list") queue.push(type.element);
    if (type.kind !== "struct") continue;
    for (const [name, field] of type.fields) {
      if (!found.has(name)) found.set(name, field);
      queue.push(field);
    }
  }
  return found;
}
