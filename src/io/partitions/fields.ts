// The fields that `name=value` folders give the files of an input, and their types.
import { basename } from "node:path";
import { datasetRoot } from "../commit/commit-protocol.ts";
import { readSummary, type Summary } from "../commit/summary.ts";
import type { ColumnType } from "../formats/column-types.ts";
import type { ListedFile } from "../fs/file-system.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { parentOf } from "../fs/paths.ts";
import { fieldsOfFile, hasTellingName, parseFolderName } from "./folder-names.ts";
import { commonType, type PartitionType, type PartitionValue, partitionValue } from "./values.ts";

/** It holds text, since a value's class would not survive the way to an executor. */
export interface FolderField {
  readonly name: string;
  readonly text: string | null;
  readonly type: PartitionType;
}

export interface InputFile extends ListedFile {
  /** The files of one folder share this array. */
  readonly fields?: readonly FolderField[];
  /** Why it cannot be read, as for a broken link. */
  readonly problem?: Error;
}

/** A listed file, and the folder below which the names of folders count as its fields. */
export interface FoundFile {
  readonly file: InputFile;
  readonly base: string;
}

type UntypedField = { -readonly [Key in keyof FolderField]: FolderField[Key] };

export function valueOfField({ text, type }: FolderField): PartitionValue {
  return text === null ? null : partitionValue(text, type)!;
}

/** A field has one type in all the files: the one that it was saved with, or else one that fits. */
export function withFolderFields(found: readonly FoundFile[], systems: FileSystems): InputFile[] {
  const saved = new SavedTypes(systems);
  const ofFolder = new Map<string, UntypedField[]>();
  const files = found.map(({ file, base }) => {
    if (!file.path.includes("=", base.length) || file.name !== undefined) return file;
    const name = basename(file.path);
    const key = `${base.length} ${hasTellingName(name) ? file.path : parentOf(file.path)}`;
    let fields = ofFolder.get(key);
    if (fields === undefined) {
      const folders = foldersBetween(base, file.path);
      for (const folder of folders) saved.note(folder);
      const names = folders.map((folder) => basename(folder));
      const texts = new Map(fieldsOfFile(names, name));
      fields = [...texts].map(([name, text]) => ({ name, text, type: "string" }));
      ofFolder.set(key, fields);
    }
    return fields.length > 0 ? { ...file, fields } : file;
  });

  for (const [name, fields] of byName([...ofFolder.values()].flat())) {
    const fits = (type: PartitionType | undefined): boolean =>
      type !== undefined &&
      fields.every(({ text }) => text === null || partitionValue(text, type) !== undefined);
    const type = [saved.types.get(name), "number" as const].find(fits) ?? "string";
    for (const field of fields) field.type = type;
  }
  return files;
}

/** The types with which a Parquet save starts for these files' fields. */
export function folderColumnTypes(files: readonly InputFile[]): Map<string, ColumnType> {
  const all = [...new Set(files.map(({ fields = [] }) => fields))].flat();
  return new Map([...byName(all)].map(([name, fields]) => [name, columnTypeOf(fields)]));
}

function columnTypeOf(fields: readonly FolderField[]): ColumnType {
  const values = fields.map(valueOfField).filter((value) => value !== null);
  if (values.length === 0) return { kind: "unknown" };
  switch (fields[0].type) {
    case "string":
    case "boolean":
      return { kind: fields[0].type };
    case "bigint":
      return { kind: "int64", isBigint: true };
    case "number":
      return { kind: values.every(Number.isSafeInteger) ? "int64" : "double" };
    case "date":
      if (fields.every(({ text }) => !text?.includes(":"))) return { kind: "date" };
      return { kind: "timestamp", unit: "MILLIS", isUtc: true };
    case "decimal":
      return { kind: "unknown" };
  }
}

function byName<Field extends FolderField>(fields: readonly Field[]): Map<string, Field[]> {
  const groups = new Map<string, Field[]>();
  for (const field of fields) {
    if (!groups.has(field.name)) groups.set(field.name, []);
    groups.get(field.name)!.push(field);
  }
  return groups;
}

/** The paths of the folders below `base` that hold `path`, from the top down. */
function foldersBetween(base: string, path: string): string[] {
  const folders: string[] = [];
  for (let at = parentOf(path); at.length > base.length && at !== parentOf(at); at = parentOf(at)) {
    folders.unshift(at);
  }
  return folders;
}

/** The types that saves have recorded for the partition folders that it is shown. */
class SavedTypes {
  readonly types = new Map<string, PartitionType>();
  private readonly summaries = new Map<string, Summary>();
  private readonly noted = new Set<string>();

  constructor(private readonly systems: FileSystems) {}

  note(folder: string): void {
    const [name] = parseFolderName(basename(folder)) ?? [];
    const key = `${parentOf(folder)}\0${name}`;
    if (name === undefined || this.noted.has(key)) return;
    this.noted.add(key);
    // A job may have saved to the top of the dataset, or straight into one of its partitions.
    const root = datasetRoot(folder);
    for (const holder of [root, ...foldersBetween(root, folder)]) {
      if (!this.summaries.has(holder))
        this.summaries.set(holder, readSummary(this.systems, holder));
      const type = this.summaries.get(holder)!.partitionBy?.find((it) => it.name === name)?.type;
      if (type === undefined) continue;
      this.types.set(name, commonType(this.types.get(name) ?? type, type) ?? "string");
      return;
    }
  }
}
