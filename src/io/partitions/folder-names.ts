// The names of partition folders, such as `day=2026-03-01`, in the spelling of Hive and Spark.
import { isUtf8 } from "node:buffer";

/** Spark's name for null. It also stands for the empty string, since Spark refuses `day=`. */
const NULL_TEXT = "__HIVE_DEFAULT_PARTITION__";

/** What Spark escapes, and the zero byte, which no file name can hold. */
const SPECIAL =
  process.platform === "win32"
    ? /[^!-~\x80-\uffff]|["#%'*/:=?\\{[\]^<>|]|\.$/g
    : /[^ -~\x80-\uffff]|["#%'*/:=?\\{[\]^]/g;

/** Text that Spark or DuckDB would read as null, unless a character of it is escaped. */
const LOOKS_NULL = new RegExp(`^(${NULL_TEXT}|[Nn][Uu][Ll][Ll])$`);

const EMPTY_MARK = /-empty((?:_\d+)+)(?=\.|$)/;
/** DuckDB's files. Only it spells null as `NULL`. */
const DUCKDB_FILE = /^data_[\da-f-]+\./;

/** The name and the unescaped text of one folder. */
export type FolderText = readonly [name: string, text: string | null];

/** The folder for a field's text. It is never `..`, never hidden, and holds no separator. */
export function folderName(name: string, text: string | null): string {
  const value = text ? text.replace(SPECIAL, escaped) : NULL_TEXT;
  const distinct = text && LOOKS_NULL.test(text) ? escaped(text) + text.slice(1) : value;
  return `${name.replace(SPECIAL, escaped)}=${distinct}`.replace(/^\.|\.(?=_COPYING_$)/g, escaped);
}

/**
 * What a part's name needs before its extension, given the texts of its folders from the top down:
 * "" for most, and `-empty_0` if the folder that holds it stands for "" and not for null.
 */
export function emptyMark(texts: readonly (string | null)[]): string {
  const heights = texts.flatMap((text, depth) => (text === "" ? texts.length - 1 - depth : []));
  return heights.length > 0 ? `-empty_${heights.join("_")}` : "";
}

export function isPartitionFolder(name: string): boolean {
  return name.indexOf("=") > 0;
}

/** Undefined for a folder of another kind. */
export function parseFolderName(folder: string): FolderText | undefined {
  if (!isPartitionFolder(folder)) return undefined;
  const at = folder.indexOf("=");
  const text = folder.slice(at + 1);
  return [unescaped(folder.slice(0, at)), text === NULL_TEXT ? null : unescaped(text)];
}

/** The fields that `folders`, from the top down, give a file in the last of them. */
export function fieldsOfFile(folders: readonly string[], fileName: string): FolderText[] {
  const empties = EMPTY_MARK.exec(fileName)?.[1].split("_") ?? [];
  return folders.flatMap((folder, depth): FolderText[] => {
    const field = parseFolderName(folder);
    if (field === undefined) return [];
    const [name, text] = field;
    if (text === null && empties.includes(String(folders.length - 1 - depth))) return [[name, ""]];
    const isNull = text === "NULL" && folder.endsWith("=NULL") && DUCKDB_FILE.test(fileName);
    return [isNull ? [name, null] : field];
  });
}

/** Whether `fieldsOfFile` may give this file other fields than its neighbours. */
export function hasTellingName(fileName: string): boolean {
  return EMPTY_MARK.test(fileName) || DUCKDB_FILE.test(fileName);
}

function escaped(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}

/** DuckDB and pyarrow escape the bytes of UTF-8, and Spark reads each escape as one character. */
function unescaped(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => {
    const bytes = Buffer.from(run.replaceAll("%", ""), "hex");
    return bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
  });
}
