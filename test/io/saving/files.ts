import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parquetTypes } from "../../../src/io/formats/parquet/column-types.ts";
import { sourceOf } from "../harness.ts";

/** Every file below a folder, hidden ones too, with a UUID in its name shortened to "ID". */
export function filesIn(folder: string): string[] {
  return pathsIn(folder).map((name) => name.replace(/[\da-f]{8}-[\da-f-]{27}/, "ID"));
}

export function partsIn(folder: string): string[] {
  return pathsIn(folder)
    .filter((name) => /(^|\/)part-/.test(name))
    .map((name) => join(folder, name));
}

/** Every name below a folder, with the content of each file. */
export function snapshot(folder: string): Record<string, string> {
  const names = (readdirSync(folder, { recursive: true }) as string[]).sort();
  const contentOf = (path) => (statSync(path).isFile() ? readFileSync(path, "latin1") : "");
  return Object.fromEntries(names.map((name) => [name, contentOf(join(folder, name))]));
}

function pathsIn(folder: string): string[] {
  return (readdirSync(folder, { recursive: true }) as string[])
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();
}

/** The kind of each column of a Parquet file. */
export function typesOf(path: string): Record<string, string> {
  const { fields } = parquetTypes(sourceOf(readFileSync(path)), {});
  return Object.fromEntries([...fields].map(([name, { kind }]) => [name, kind]));
}
