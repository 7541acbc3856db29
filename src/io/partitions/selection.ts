// Which partition folders are read: those that `partitionFilter` keeps, and that a filter may keep.
import { describe } from "../../common/describe.ts";
import { SparkException } from "../../common/errors.ts";
import { parentOf } from "../fs/paths.ts";
import { mapComparisons, rejectsAll } from "../predicates.ts";
import type { Comparison, Predicate } from "../pushdown.ts";
import { type FolderField, type InputFile, valueOfField } from "./fields.ts";

export type PartitionFilter = (partition: never) => unknown;

const NO_FIELDS: readonly FolderField[] = [];

/** The files that `keeps` accepts. It is asked once for each folder. */
export function filterFolders(
  files: readonly InputFile[],
  keeps: (fields: readonly FolderField[], file: InputFile) => boolean,
): InputFile[] {
  const verdicts = new Map<readonly FolderField[], boolean>();
  return files.filter((file) => {
    const { fields = NO_FIELDS } = file;
    if (!verdicts.has(fields)) verdicts.set(fields, keeps(fields, file));
    return verdicts.get(fields)!;
  });
}

export function applyPartitionFilter(
  files: readonly InputFile[],
  filter: PartitionFilter,
  warn: (message: string) => void,
): InputFile[] {
  const kept = filterFolders(files, (fields, { path }) => {
    const partition = partitionOf(fields);
    let verdict: unknown;
    try {
      verdict = filter(partition as never);
    } catch (cause) {
      const given = `${describe(partition)}, the fields of ${parentOf(path)}`;
      throw new SparkException(`partitionFilter threw ${String(cause)} for ${given}.`, { cause });
    }
    if (!(verdict instanceof Promise)) return Boolean(verdict);
    verdict.catch(() => {});
    throw new SparkException("partitionFilter returned a promise. Await what it needs beforehand.");
  });
  if (kept.length === 0 && files.length > 0) {
    const [{ path, fields = NO_FIELDS }] = files;
    warn(
      `partitionFilter rejected every file. For ${parentOf(path)} it was given ` +
        `${describe(partitionOf(fields))}.`,
    );
  }
  return kept;
}

/** Whether the predicate is false for every record that has these fields. */
export function rejectsFolder(predicate: Predicate, fields: readonly FolderField[]): boolean {
  const rest = mapComparisons(withFieldsKnown(predicate, fields), (comparison) =>
    mayThrow(comparison) ? comparison : { kind: "unknown" },
  );
  return rejectsAll(rest, () => undefined);
}

/** The predicate on a file's own columns: a test of a folder's field is replaced by its outcome. */
export function withFieldsKnown(predicate: Predicate, fields: readonly FolderField[]): Predicate {
  return mapComparisons(predicate, (comparison) => {
    const field = fields.find(({ name }) => name === comparison.path[0]);
    if (field === undefined) return comparison;
    const facts = comparison.path.length === 1 ? { values: [valueOfField(field)] } : undefined;
    if (rejectsAll(comparison, () => facts)) return { kind: "or", operands: [] };
    const isTrue = rejectsAll({ kind: "not", operand: comparison }, () => facts);
    return isTrue ? { kind: "and", operands: [] } : { kind: "opaque" };
  });
}

/** An operator takes any value that a file can hold, but null has no methods and no fields. */
function mayThrow({ path, callsGetTime, operator }: Comparison): boolean {
  return path.length > 1 || callsGetTime === true || operator in String.prototype;
}

function partitionOf(fields: readonly FolderField[]): object {
  return Object.fromEntries(fields.map((field) => [field.name, valueOfField(field)]));
}
