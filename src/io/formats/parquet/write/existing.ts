// Gives new files the types of the files that they will lie beside.
import { isDeepStrictEqual } from "node:util";
import { describe } from "../../../../common/describe.ts";
import { SparkException } from "../../../../common/errors.ts";
import type { ExistingColumns } from "../../../writer.ts";
import {
  type ColumnType,
  fieldOf,
  integerBits,
  isBlank,
  isInteger,
  type StructType,
} from "../../column-types.ts";
import type { Path } from "./misfit.ts";
import { fileSchema } from "./schema.ts";

/** The types that an output without records gives a column whose type it does not know. */
const GUESSED_KINDS: readonly ColumnType["kind"][] = ["string", "double"];

/**
 * The existing types in place of the save's own. Those of the `schema` option stay, but it cannot
 * name a timestamp's unit.
 */
export function hintsBeside(
  own: ColumnType,
  old: ColumnType | undefined,
  isGiven: boolean,
  isSibling: boolean,
): ColumnType {
  if (old === undefined || isOpen(old)) return own;
  if (isSibling && isBlank(old) && own.kind !== "unknown") return own;
  if (own.kind === "struct" && old.kind === "struct") {
    const fields = new Map(isGiven ? [] : old.fields);
    for (const [name, type] of own.fields) {
      fields.set(name, hintsBeside(type, fieldOf(old, name), isGiven, isSibling));
    }
    return { ...own, fields };
  }
  if (own.kind === "list" && old.kind === "list") {
    return { ...own, element: hintsBeside(own.element, old.element, isGiven, isSibling) };
  }
  return isGiven && !(own.kind === "timestamp" && old.kind === "timestamp") ? own : old;
}

/**
 * Puts fields in the existing order, and adds those that the records lack. A sibling may be another
 * table, so its order counts only where it has the same fields.
 */
export function arrangedLike(type: ColumnType, old: ColumnType, isSibling: boolean): ColumnType {
  if (type.kind === "list" && old.kind === "list") {
    return { ...type, element: arrangedLike(type.element, old.element, isSibling) };
  }
  if (type.kind === "map" && old.kind === "map") {
    return { ...type, value: arrangedLike(type.value, old.value, isSibling) };
  }
  if (type.kind !== "struct" || old.kind !== "struct") return type;
  const isLike = !isSibling || [...old.fields.keys()].every((name) => type.fields.has(name));
  const fields = new Map(isLike ? old.fields : []);
  for (const [name, field] of type.fields) {
    const oldField = old.fields.get(name);
    fields.set(name, oldField ? arrangedLike(field, oldField, isSibling) : field);
  }
  return { ...type, fields };
}

export function checkFits(saved: StructType, existing: ExistingColumns): void {
  const { folder, areSiblings, areEmpty, areObsolete } = existing;
  if (areObsolete) return;
  const refuse = (path: Path, problem: string, fix: string): never => {
    const all = areSiblings ? "the other partitions" : "the whole dataset";
    throw new SparkException(
      `saveAsParquet: the column ${path.join(".")} ${problem}. A dataset has one schema. ${fix}, ` +
        `or save ${all} again with a schema option that suits all the records.`,
    );
  };
  const check = (type: ColumnType, old: ColumnType | undefined, path: Path): void => {
    if (old === undefined) {
      if (!areSiblings) refuse(path, `is not in the files of ${folder}`, "Drop it with map first");
    } else if (type.kind === "struct" && old.kind === "struct") {
      for (const [name, field] of type.fields) {
        check(field, areSiblings ? fieldOf(old, name) : old.fields.get(name), [...path, name]);
      }
    } else if (type.kind === "list" && old.kind === "list") check(type.element, old.element, path);
    else if (type.kind === "map" && old.kind === "map") {
      check(type.key, old.key, path);
      check(type.value, old.value, path);
    } else if (!isOpen(old) && !isDeepStrictEqual(elementsOf(type), elementsOf(old))) {
      if (areSiblings && isBlank(old)) return;
      // DuckDB casts all files to the types of the first, even if that is empty, and rounds to fit.
      if (areEmpty && GUESSED_KINDS.includes(old.kind)) return;
      const stored = isBlank(old) ? "saved as a string, with only nulls," : nameOf(old);
      const problem = `is ${stored} in ${folder}, but these records need ${nameOf(type)}`;
      refuse(path, problem, "Convert it with map first");
    }
  };
  check(saved, existing.types, []);
}

/** Warns of columns whose type a day with only nulls has decided, for this save or for later ones. */
export function noticeOfNulls(
  saved: StructType,
  existing: ExistingColumns | undefined,
  isAddedTo: boolean,
): string | undefined {
  const guessed: string[] = [];
  const retyped: string[] = [];
  for (const [name, type] of saved.fields) {
    const old = existing && fieldOf(existing.types, name);
    const isGuess = type.kind === "unknown" && type.likely === undefined;
    if (isGuess && isAddedTo) guessed.push(name);
    else if (!isGuess && old && isBlank(old) && type.kind !== "string") retyped.push(name);
  }
  if (retyped.length > 0) {
    return (
      `the other partitions of ${existing!.folder} have only nulls in ` +
      `${describe(retyped)}, saved as strings. Other programs may take all its values for ` +
      "strings, or refuse them, until you save those partitions again with a schema option"
    );
  }
  if (guessed.length === 0) return undefined;
  return (
    `the records have only nulls in ${describe(guessed)}, so later saves to this ` +
    "dataset can add only strings there. For another type, save again with a schema option"
  );
}

/** Whether the type says nothing about values. */
function isOpen({ kind }: ColumnType): boolean {
  return kind === "null" || kind === "unknown";
}

function elementsOf(type: ColumnType): unknown {
  return fileSchema({ kind: "struct", fields: new Map([["", type]]) }).columns.get("")!.elements;
}

function nameOf(type: ColumnType): string {
  if (isInteger(type)) return `${type.isUnsigned ? "u" : ""}int${integerBits(type)}`;
  if (type.kind === "decimal") return `decimal(${type.precision},${type.scale})`;
  if (type.kind === "timestamp") return `timestamp (${type.unit.toLowerCase()})`;
  return type.kind === "unknown" ? (type.likely ?? "string") : type.kind;
}
