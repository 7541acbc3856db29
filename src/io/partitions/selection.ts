// Which partition folders are read: those that `partitionFilter` keeps, and that a filter may keep.
import { describe } from "../../common/describe.ts";
import { SparkException } from "../../common/errors.ts";
import { orElse } from "../fs/errors.ts";
import { parentOf } from "../fs/paths.ts";
import { mapTests, rejectsAll } from "../predicates.ts";
import type { Predicate } from "../pushdown.ts";
import { type FolderField, type InputFile, valueOfField } from "./fields.ts";

export type PartitionFilter = (partition: never) => unknown;

const NO_FIELDS: readonly FolderField[] = [];
const ALWAYS: Predicate = { kind: "and", operands: [] };
const NEVER: Predicate = { kind: "or", operands: [] };
const OPAQUE: Predicate = { kind: "opaque" };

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
  const values = new Map(fields.map((field) => [field.name, valueOfField(field)]));
  const settled = mapTests(predicate, (test) => {
    if (test.kind !== "formula") return test;
    const { names, mayThrow, evaluate } = test.formula;
    if (!names.every((name) => values.has(name))) return { kind: mayThrow ? "opaque" : "unknown" };
    return orElse(OPAQUE, () => (evaluate(values) ? ALWAYS : NEVER));
  });
  return rejectsAll(settled, () => undefined);
}

/** The predicate on a file's own columns: a test of a folder's field is replaced by its outcome. */
export function withFieldsKnown(predicate: Predicate, fields: readonly FolderField[]): Predicate {
  return mapTests(predicate, (test) => {
    if (test.kind !== "comparison") return test;
    const field = fields.find(({ name }) => name === test.path[0]);
    if (field === undefined) return test;
    const facts = test.path.length === 1 ? { values: [valueOfField(field)] } : undefined;
    if (rejectsAll(test, () => facts)) return NEVER;
    return rejectsAll({ kind: "not", operand: test }, () => facts) ? ALWAYS : OPAQUE;
  });
}

function partitionOf(fields: readonly FolderField[]): object {
  return Object.fromEntries(fields.map((field) => [field.name, valueOfField(field)]));
}
