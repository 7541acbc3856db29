import { isAscii, isUtf8 } from "node:buffer";
import { type ByteStream, CHUNK_BYTES, piecesOf, streamOf } from "../bytes/bytes.ts";
import { libraries } from "../libraries.ts";

export function namesUtf8(encoding: string | undefined): boolean {
  return encoding === undefined || /^utf-?8$/i.test(encoding);
}

export function isKnownEncoding(encoding: string): boolean {
  return namesUtf8(encoding) || libraries.iconv().encodingExists(encoding);
}

/** Whether line ends and quotes can be found among the bytes, as they cannot in UTF-16. */
export function keepsAscii(encoding: string | undefined): boolean {
  if (encoding === undefined || namesUtf8(encoding)) return true;
  const probe = '\r\n",+a';
  return libraries.iconv().decode(Buffer.from(probe), encoding) === probe;
}

/** Whether no character has a bar or a letter among its bytes, as some do in Shift JIS and GBK. */
export function keepsAsciiApart(encoding: string | undefined): boolean {
  if (encoding === undefined || namesUtf8(encoding)) return true;
  const probe = Buffer.from([0x83, 0x7c, 0xb3, 0x7c]);
  return keepsAscii(encoding) && /^.\|.\|$/s.test(libraries.iconv().decode(probe, encoding));
}

export interface Decoded {
  readonly text: string;
  /** Where in `text` U+FFFD first stands for bytes that the encoding does not have, or -1. */
  readonly invalidAt: number;
}

/** Decodes bytes that begin and end between characters. */
export function decode(bytes: Buffer, encoding: string | undefined): Decoded {
  if (encoding !== undefined && !namesUtf8(encoding)) {
    const text = libraries.iconv().decode(bytes, encoding, { stripBOM: false });
    return { text, invalidAt: text.indexOf("\ufffd") };
  }
  // Latin-1 is a plain copy, several times faster than decoding.
  if (isAscii(bytes)) return { text: bytes.toString("latin1"), invalidAt: -1 };
  const text = bytes.toString();
  if (isUtf8(bytes)) return { text, invalidAt: -1 };
  const differsAt = Buffer.from(text).findIndex((byte, index) => byte !== bytes[index]);
  return { text, invalidAt: bytes.toString("utf8", 0, differsAt).length };
}

/** The same text as a stream of UTF-8. */
export function transcode(stream: ByteStream, encoding: string): ByteStream {
  function* pieces(): Generator<Buffer> {
    const decoder = libraries.iconv().getDecoder(encoding as "utf8");
    let held = "";
    for (const piece of piecesOf(stream, CHUNK_BYTES)) {
      const text = held + decoder.write(piece);
      // Half a surrogate pair has no UTF-8 form: it waits for its other half.
      held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      yield Buffer.from(text.slice(0, text.length - held.length));
    }
    yield Buffer.from(held + (decoder.end() ?? ""));
  }
  return streamOf(pieces());
}

/** Completes "<file or line> …" for bytes that could not be decoded. */
export function invalidBytes(encoding: string | undefined): string {
  return `holds bytes that are not ${namesUtf8(encoding) ? "UTF-8" : encoding}`;
}

export const ENCODING_ADVICE =
  'Name the file\'s encoding with the encoding option, such as { encoding: "windows-1252" } or ' +
  '{ encoding: "utf-16" }.';
