// What the driver learns from a job's input files, so that a save can keep their columns' types.
import { SparkException } from "../../common/errors.ts";
import type { ListedFile } from "../fs/file-system.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import type { Input } from "../input.ts";
import {
  type ColumnType,
  integerBits,
  isBlank,
  isInteger,
  type StructType,
} from "./column-types.ts";
import { formatOf } from "./table.ts";

/** Within a family, each kind holds more values than those before it. */
const FAMILIES: readonly (readonly ColumnType["kind"][])[] = [
  ["int32", "int64", "decimal", "float16", "float", "double"],
  ["date", "timestamp"],
  ["uuid", "string"],
];
const UNITS = ["MILLIS", "MICROS", "NANOS"];

/**
 * The columns of the inputs, from at most `mostFiles` of each. Columns of one name get the widest
 * of their types.
 */
export function sourceTypes(
  inputs: readonly Input[],
  systems: FileSystems,
  mostFiles: number,
): StructType {
  let all: ColumnType = { kind: "struct", fields: new Map() };
  for (const input of inputs) all = wider(all, typesOf(input, systems, mostFiles));
  return all as StructType;
}

function typesOf(input: Input, systems: FileSystems, mostFiles: number): StructType {
  const { format, options } = input.spec;
  const { columnTypes, startsAtEnd } = formatOf(format);
  let own: StructType = { kind: "struct", fields: new Map() };
  const files = columnTypes ? sampleOf(input.filesInUse, systems).slice(0, mostFiles) : [];
  const stop = systems.readAhead(
    files.map((file) => ({ file })),
    startsAtEnd ? "tail" : "head",
  );
  for (const file of files) {
    try {
      const types = systems.withSource(file, (source) => columnTypes!(source, options));
      own = wider(own, types) as StructType;
    } catch (error) {
      // If the job needs the file, its task reports this.
      if (!(error instanceof SparkException)) throw error;
    }
  }
  stop();
  // A folder's value replaces the file's, but CSV's schema gives the type of both.
  const schema = ("schema" in options && options.schema) || {};
  const ofFolders = [...input.folderTypes].filter(([name]) => !Object.hasOwn(schema, name));
  return { kind: "struct", fields: new Map([...own.fields, ...ofFolders]) };
}

/** As many files as their store opens quickly, evenly spread, with the first and the last. */
function sampleOf(all: readonly ListedFile[], systems: FileSystems): ListedFile[] {
  const files = all.filter(({ size }) => size > 0);
  const length = files.length > 0 ? systems.of(files[0].path).maxFingerprints : 0;
  if (files.length <= length) return files;
  const step = (files.length - 1) / (length - 1);
  return Array.from({ length }, (_, index) => files[Math.round(index * step)]);
}

/** It need not hold the values of both, since a save checks every value against it. */
export function wider(a: ColumnType | undefined, b: ColumnType): ColumnType {
  if (a === undefined || a === b || a.kind === "null" || a.kind === "unknown") return b;
  if (isBlank(a)) return b.kind === "null" || b.kind === "unknown" ? a : b;
  if (isBlank(b)) return a;
  if (a.kind === "struct" && b.kind === "struct") {
    const fields = new Map(a.fields);
    for (const [name, type] of b.fields) fields.set(name, wider(fields.get(name), type));
    return { ...a, fields };
  }
  if (a.kind === "list" && b.kind === "list") return { ...a, element: wider(a.element, b.element) };
  if (a.kind === "map" && b.kind === "map") {
    const isObject = a.isObject || b.isObject;
    return { kind: "map", key: wider(a.key, b.key), value: wider(a.value, b.value), isObject };
  }
  if (isInteger(a) && isInteger(b)) return integerBits(b) > integerBits(a) ? b : a;
  if (a.kind === "decimal" && b.kind === "decimal") {
    const scale = Math.max(a.scale, b.scale);
    const precision = scale + Math.max(a.precision - a.scale, b.precision - b.scale);
    return { ...a, scale, precision: Math.min(precision, Math.max(38, a.precision, b.precision)) };
  }
  if (a.kind === "timestamp" && b.kind === "timestamp") {
    const unit = UNITS.indexOf(b.unit) > UNITS.indexOf(a.unit) ? b.unit : a.unit;
    return { ...a, unit, isUtc: a.isUtc || b.isUtc };
  }
  // The numbers of these mean other times in any one unit.
  if (a.kind === "time" && b.kind === "time" && a.unit !== b.unit) return { kind: "int64" };
  const family = FAMILIES.find((kinds) => kinds.includes(a.kind)) ?? [];
  return family.indexOf(b.kind) > family.indexOf(a.kind) ? b : a;
}
