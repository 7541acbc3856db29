// What the driver learns from the headers of CSV files, where no single task sees enough.
import { describe } from "../../../common/describe.ts";
import { SparkException } from "../../../common/errors.ts";
import type { ByteSource } from "../../bytes/bytes.ts";
import { datasetRoot } from "../../commit/commit-protocol.ts";
import { readSummary } from "../../commit/summary.ts";
import type { ListedFile } from "../../fs/file-system.ts";
import type { FileSystems } from "../../fs/file-systems.ts";
import { parentOf } from "../../fs/paths.ts";
import { wholeSplit } from "../../reader.ts";
import { type ColumnType, type StructType, typeFromSchema } from "../column-types.ts";
import { NO_HEADER_ADVICE, readTop } from "./header.ts";
import type { CsvInputOptions } from "./options.ts";
import { isSavedPart, namesIn, SAMPLE_LENGTH } from "./sample.ts";
import { indexOfColumn } from "./schema.ts";

/** The driver opens at most this many files of an input, and of one job's parts. */
const MOST_FILES = 16;
const MOST_PARTS = 4;

const PART_NUMBER = /(?<=[/\\]part-)\d{5,}(?=[^/\\]*$)/;

/**
 * Refuses the parts of a job that has written no header, of which each would lose its first row.
 * Returns the headers that name columns by numbers.
 */
export function inspectCsv(
  files: readonly ListedFile[],
  options: CsvInputOptions,
  systems: FileSystems,
): (readonly string[])[] {
  const { header } = options;
  if (header === false) return [];
  if (typeof header === "object") return [header].filter(hasNumbers);

  const jobs = new Map<string, ListedFile[]>();
  for (const file of files) {
    const job = file.path.replace(PART_NUMBER, "");
    const parts = jobs.get(job) ?? [];
    if (parts.length === 0 && jobs.size >= MOST_FILES) continue;
    jobs.set(job, parts);
    parts.push(file);
  }
  const samples = [...jobs.values()].map((parts) => {
    // The largest have rows if any has, and the smallest has none if any has none.
    const bySize = parts.toSorted((a, b) => b.size - a.size);
    return [...new Set([...bySize.slice(0, MOST_PARTS - 1), bySize.at(-1)!])];
  });
  const inspect = (chosen: ListedFile[]): string[][] => {
    const rows = chosen.map((file) => systems.withSource(file, (it) => firstRow(it, options)));
    if (header === undefined) {
      refuseIfHeaderless(chosen, rows);
      // A schema's names have to be in the first row, so no row can be lost.
      if (rows[0]?.length && options.schema === undefined) refuseIfNoted(chosen[0], systems);
    }
    return rows[0] && hasNumbers(rows[0]) ? [rows[0]] : [];
  };
  const stop = systems.readAhead(
    samples.flat().map((file) => ({ file })),
    "head",
  );
  try {
    return samples.flatMap(inspect);
  } finally {
    stop();
  }
}

/** The columns that the schema leaves out are strings. */
export function csvTypes(source: ByteSource, options: CsvInputOptions): StructType {
  const { header, schema } = options;
  const given = schema ? (typeFromSchema(schema) as StructType).fields : new Map<string, never>();
  const names =
    header === false
      ? []
      : typeof header === "object"
        ? [...header]
        : (firstRow(source, options) ?? []);
  for (const name of given.keys()) {
    const index = indexOfColumn(name, names, given);
    names[index < 0 ? names.length : index] = name;
  }
  const types = names.map((name) => [name, given.get(name) ?? { kind: "string" }] as const);
  return fromText({ kind: "struct", fields: new Map(types) }) as StructType;
}

function fromText(type: ColumnType): ColumnType {
  if (type.kind === "list") return { ...type, element: fromText(type.element) };
  if (type.kind !== "struct") return type.kind === "float" ? { ...type, isFromText: true } : type;
  return { ...type, fields: new Map([...type.fields].map(([name, it]) => [name, fromText(it)])) };
}

function hasNumbers(names: readonly string[]): boolean {
  return names.some((name) => /^\d+$/.test(name));
}

/** Empty for a file without rows. Undefined for one with an error, which its task will report. */
function firstRow(source: ByteSource, options: CsvInputOptions): string[] | undefined {
  try {
    const { sample } = readTop(wholeSplit(source, options, SAMPLE_LENGTH));
    return sample.length > 0 ? namesIn(sample[0]) : [];
  } catch (error) {
    if (error instanceof SparkException) return undefined;
    throw error;
  }
}

/** A job gives all its parts the same header, and vonk gives it to the empty ones too. */
function refuseIfHeaderless(parts: ListedFile[], [first, ...rest]: (string[] | undefined)[]): void {
  if (first === undefined || first.length === 0) return;
  const other = rest.findIndex((row) =>
    row?.length === 0
      ? isSavedPart(parts[0].path)
      : row && !row.every((name) => first.includes(name)) && !first.every((it) => row.includes(it)),
  );
  if (other < 0) return;
  const start = rest[other]?.length ? `with ${describe(rest[other])}` : "with no row";
  throw new SparkException(
    `${parts[0].path} starts with ${describe(first)}, but ${parts[other + 1].path} ${start}, so ` +
      `these parts seem to have been saved without a header. ${NO_HEADER_ADVICE}`,
  );
}

/** This also catches a single part, which has no other to be compared with. */
function refuseIfNoted({ path }: ListedFile, systems: FileSystems): void {
  if (!isSavedPart(path)) return;
  const root = datasetRoot(parentOf(path));
  for (let folder = parentOf(path); ; folder = parentOf(folder)) {
    if (readSummary(systems, folder).header === false) {
      throw new SparkException(`${folder} was saved without a header. ${NO_HEADER_ADVICE}`);
    }
    if (folder === root) return;
  }
}
