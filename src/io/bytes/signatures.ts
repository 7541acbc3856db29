import { SparkException } from "../../records/errors.ts";

/** Enough to hold every signature below. */
export const SIGNATURE_BYTES = 264;

const UNPACK = "Unpack it first, or pipe it in; of the compressed formats only gzip is read.";
const EXPORT = "Export it as CSV first.";
const AS_BYTES = "Read it with sc.binaryFiles.";

/* eslint-disable no-control-regex -- the patterns match bytes, read as Latin-1 */
const SIGNATURES: readonly [pattern: RegExp, kind: string, fix: string][] = [
  [/^PK(\x03\x04|\x05\x06|\x07\x08)/, "a zip archive", UNPACK],
  [/^BZh[1-9](1AY&SY|\x17rE8P\x90)/, "a bzip2 file", UNPACK],
  [/^\xfd7zXZ\0/, "an xz file", UNPACK],
  [/^\x28\xb5\x2f\xfd/, "a zstd file", UNPACK],
  [/^\x04\x22\x4d\x18/, "an lz4 file", UNPACK],
  [/^(\xff\x06\0\0sNaPpY|\x82SNAPPY\0)/, "a snappy file", UNPACK],
  [/^7z\xbc\xaf\x27\x1c/, "a 7z archive", UNPACK],
  [/^Rar!\x1a\x07/, "a rar archive", UNPACK],
  [/^\x1f\x8b\x08/, "a gzip file inside a gzip file", "Unpack the outer one first."],
  [/^.{257}ustar(\0| {2}\0)/s, "a tar archive", "Unpack it first."],
  [/^PAR1\x15/, "a Parquet file", "Read it with sc.parquet."],
  [/^Obj\x01/, "an Avro file", EXPORT],
  [/^SQLite format 3\0/, "an SQLite database", EXPORT],
  [/^\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1/, "an xls workbook or other Office file", EXPORT],
  [/^%PDF-\d\.\d[\r\n]/, "a PDF document", AS_BYTES],
  [/^\x89PNG\r\n/, "a PNG image", AS_BYTES],
  [/^\xff\xd8\xff/, "a JPEG image", AS_BYTES],
  [/^\x7fELF/, "a program", AS_BYTES],
];
/* eslint-enable no-control-regex */

/** Read as text, a well-known binary format would give lines of noise instead of an error. */
export function refuseBinary(head: Buffer, name: string): void {
  const bytes = head.toString("latin1");
  const match = SIGNATURES.find(([pattern]) => pattern.test(bytes));
  if (match === undefined) return;
  const workbook = /\.(xlsx|xlsm|ods|numbers)$/i.exec(name)?.[1].toLowerCase();
  const [, kind, fix] = match;
  throw new SparkException(
    workbook === undefined
      ? `${name} is ${kind}, not text. ${fix}`
      : `${name} is a spreadsheet (${workbook}, ${kind}), not text. ${EXPORT}`,
  );
}
