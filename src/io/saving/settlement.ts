// The last look before a commit, while other saves are locked out.
import { describe } from "../../common/describe.ts";
import { SparkException } from "../../common/errors.ts";
import { errorQuoting } from "../../events/quoting.ts";
import type { Settlement } from "../commit/commit-protocol.ts";
import { type PartitionColumn, summaryText } from "../commit/summary.ts";
import { folderName, type FolderText } from "../partitions/folder-names.ts";
import { commonType, partitionValue } from "../partitions/values.ts";
import type { Dataset } from "./dataset.ts";
import type { FileWriter } from "./file-writer.ts";
import type { FieldUse, WrittenRun } from "./parts.ts";

interface NewOutput {
  readonly files: FileWriter;
  /** The layout of all its files. */
  readonly shared: unknown;
  readonly runs: readonly WrittenRun[];
  readonly uses: readonly FieldUse[];
}

/** Checks the new files against those that stay, and says which go. Those in `earlier` always do. */
export function settlementOf(
  call: string,
  dataset: Dataset,
  { files, shared, runs, uses }: NewOutput,
  earlier: readonly string[],
): Settlement {
  const { encoder, spec } = files;
  const { partitionBy, overwrite } = spec.options;
  const leaving = new Set(earlier);
  if (overwrite === "partitions") {
    const names = runs.map(({ place }) => files.nameOf(place, 0)!);
    const old = dataset.filesBeside(names, partitionColumns(partitionBy!, uses));
    for (const name of old) leaving.add(name);
  }
  const { columns, kept, obsolete } = dataset.survey(leaving);

  let summary = kept?.summary ?? {};
  if (runs.length > 0 || !kept) {
    const own = encoder.summaryOf?.(shared) ?? {};
    if (kept && own.header !== summary.header)
      throw otherHeader(call, spec.target, summary.header !== false);
    if (columns) encoder.checkFits?.(shared, columns);
    if (!kept) summary = own;
  }
  if (partitionBy) {
    const unused = partitionBy.find((name) => !uses.some((use) => use.name === name));
    if (unused && runs.length > 0 && !kept) throw noSuchField(call, unused);
    const old = kept && {
      folder: spec.target,
      columns: summary.partitionBy ?? [],
      fields: kept.fields,
    };
    summary = { ...summary, partitionBy: partitionColumns(partitionBy, uses, old) };
  }
  return { summary: summaryText(summary), replaced: [...new Set([...leaving, ...obsolete])] };
}

/**
 * The type of each partition field, from those that tasks saw and those of the existing dataset.
 * Throws unless one type gives back all of a field's values.
 */
function partitionColumns(
  names: readonly string[],
  uses: readonly FieldUse[],
  existing?: {
    readonly folder: string;
    readonly columns: readonly PartitionColumn[];
    readonly fields: readonly FolderText[];
  },
): PartitionColumn[] {
  return names.map((name) => {
    let type = existing?.columns.find((column) => column.name === name)?.type;
    let other = `values of the type ${type} in ${existing?.folder}`;
    for (const use of uses) {
      if (use.name !== name || use.type === undefined) continue;
      if (type === undefined) other = use.example;
      type = commonType(type ?? use.type, use.type);
      if (type !== undefined) continue;
      throw errorQuoting(
        use.example,
        `partitionBy: the property ${describe(name)} holds both ${other} and ${use.example}. A ` +
          "folder's name cannot tell their types apart. Convert them to one type with map first.",
      );
    }
    const misfit = existing?.fields.find(
      ([field, text]) =>
        field === name && text !== null && type && partitionValue(text, type) === undefined,
    );
    if (misfit === undefined) return { name, type };
    // A recorded type that its own folders belie counts for nothing, as it does for readers.
    if (!uses.some((use) => use.name === name && use.type)) return { name };
    throw new SparkException(
      `partitionBy: the property ${describe(name)} is of the type ${type}, but ${existing!.folder} ` +
        `has the partition ${folderName(...misfit)}. Convert the property with map first.`,
    );
  });
}

function otherHeader(call: string, target: string, hasHeader: boolean): SparkException {
  const fix = hasHeader
    ? "Leave out { header: false }, and name the columns"
    : "Pass { header: false }";
  return new SparkException(
    `${call}: the files in ${target} have ${hasHeader ? "a" : "no"} header, and the new ones ` +
      `would have ${hasHeader ? "none" : "one"}. ${fix}.`,
  );
}

function noSuchField(call: string, name: string): SparkException {
  return new SparkException(
    `${call}: no record has the property ${describe(name)}, which partitionBy names. Check its ` +
      "spelling, or set it to null in the records.",
  );
}
