import { createRequire } from "node:module";

export type Style = "bold" | "dim" | "red" | "yellow" | "cyan";

/** True on a terminal, unless `NO_COLOR` or `TERM=dumb` says otherwise. */
export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && stream.hasColors();
}

/** The text in this style, if the stream that it is meant for shows colour. */
export function styled(stream: NodeJS.WriteStream, style: Style, text: string): string {
  if (!hasColour(stream)) return text;
  // Loaded here, since most runs print nothing in colour.
  const { Chalk } = createRequire(import.meta.url)("chalk") as typeof import("chalk");
  return new Chalk({ level: 1 })[style](text);
}
