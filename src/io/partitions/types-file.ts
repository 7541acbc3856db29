// The file in a dataset's top folder that says which types its partition fields had when they were
// saved. Spark, DuckDB and pyarrow pass over it, as over `_SUCCESS`, and leave it when they append.
import { SparkException } from "../../common/errors.ts";
import { readRange } from "../bytes/bytes.ts";
import type { FileSystems } from "../fs/file-systems.ts";
import { inside } from "../fs/paths.ts";
import { PARTITION_TYPES, type PartitionType } from "./values.ts";

export const TYPES_FILE = "_partition_types";

/** The fields from the top folder down. One that has only been null has no type yet. */
export type PartitionTypes = ReadonlyMap<string, PartitionType | undefined>;

const MOST_BYTES = 2 ** 20;

export function encodeTypes(types: PartitionTypes): Buffer {
  const fields = [...types].map(([name, type]) => ({ name, type }));
  return Buffer.from(`${JSON.stringify({ version: 1, fields })}\n`);
}

/** Undefined if the folder has no such file. */
export function readTypes(systems: FileSystems, folder: string): PartitionTypes | undefined {
  const path = inside(folder, TYPES_FILE);
  const status = systems.of(path).stat(path);
  if (status?.kind !== "file") return undefined;
  const types = systems.withSource({ path, ...status }, (source) =>
    decodeTypes(readRange(source, 0, Math.min(source.size, MOST_BYTES)).toString()),
  );
  if (types !== undefined) return types;
  throw new SparkException(
    `${path} is damaged, or from a later release of vonk. Remove it to have the types of the ` +
      "partition fields inferred from the folders' names.",
  );
}

function decodeTypes(json: string): PartitionTypes | undefined {
  try {
    const { version, fields } = JSON.parse(json) as {
      version: unknown;
      fields: { name: string; type?: PartitionType }[];
    };
    const areKnown = fields.every(({ type }) => !type || PARTITION_TYPES.includes(type));
    if (version !== 1 || !areKnown) return undefined;
    return new Map(fields.map(({ name, type }) => [name, type]));
  } catch {
    return undefined;
  }
}
