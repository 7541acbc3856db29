import { constants } from "node:buffer";
import { END } from "../../../records/cursor.ts";
import { CHUNK_BYTES, piecesOf } from "../../bytes/bytes.ts";
import { countBytes, type RecordReader, type Split, tooLarge } from "../../reader.ts";
import { openContent } from "../../text/content.ts";
import { decode, invalidBytesError } from "../../text/encodings.ts";

export const openText = (split: Split): RecordReader => oneRecord(split, wholeText);
export const openBytes = (split: Split): RecordReader => oneRecord(split, wholeBytes);

function oneRecord(split: Split, read: (split: Split) => string | Buffer): RecordReader {
  const { name: file } = split.source;
  let content: string | Buffer | undefined;
  return {
    next: () => (content === undefined ? (content = read(split)) : END),
    place: () => file,
    origin: () => ({
      file,
      line: 1,
      text: typeof content === "string" ? content : content!.toString("base64"),
    }),
  };
}

function wholeText(split: Split): string {
  const { source, options, context } = split;
  const maxBytes = Math.min(context.maxRecordBytes, constants.MAX_STRING_LENGTH);
  const { stream, encoding, isRaw } = openContent(split);
  const refusal = (): Error =>
    tooLarge(source.name, maxBytes, "sc.textFile reads a file of any size, line by line. ");
  if (isRaw && source.size > maxBytes) throw refusal();
  if (source.size === 0) return "";

  const pieces: Buffer[] = [];
  let size = 0;
  for (const piece of piecesOf(stream, isRaw ? source.size : CHUNK_BYTES)) {
    size += piece.length;
    if (size > maxBytes) throw refusal();
    pieces.push(piece);
    // What was appended after the listing is left out.
    if (isRaw) break;
  }
  const bytes = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
  const { text, invalidAt } = decode(bytes, encoding);
  if (invalidAt >= 0 && options.invalidBytes !== "replace") {
    throw invalidBytesError(source.name, options);
  }
  return text;
}

function wholeBytes({ source, context }: Split): Buffer {
  if (source.size > context.maxRecordBytes) throw tooLarge(source.name, context.maxRecordBytes);
  // Not from Node's shared pool, so that `.buffer` is the file and nothing else.
  const bytes = Buffer.allocUnsafeSlow(source.size);
  countBytes(context, source.read(bytes, 0));
  return bytes;
}
