import { inspect } from "node:util";
import { hasColour } from "../../console/colour.ts";
import { safeFor } from "../../console/control-characters.ts";

const MOST_LINES = 200;
const MOST_CHARACTERS = 20_000;

/** A value as the shell shows it: as Node does, but text of several lines as that text. */
export function display(value: unknown, stream: NodeJS.WriteStream, name?: string): string {
  if (name !== undefined) {
    const isText = typeof value === "string" && value.includes("\n");
    return `${name} =${isText ? "\n" : " "}${display(value, stream)}`;
  }
  if (typeof value === "string" && value.includes("\n")) {
    return safeFor(stream, cutLines(cutCharacters(value.replace(/\n$/, ""))));
  }
  return cutLines(
    inspect(value, { colors: hasColour(stream), depth: 4, breakLength: stream.columns || 80 }),
  );
}

function cutCharacters(text: string): string {
  const lines = text.split("\n", MOST_LINES);
  if (lines.join("\n").length <= MOST_CHARACTERS) return text;
  return `${text.slice(0, MOST_CHARACTERS)}... ${text.length - MOST_CHARACTERS} more characters`;
}

function cutLines(text: string): string {
  const lines = text.split("\n");
  if (lines.length <= MOST_LINES + 1) return text;
  return `${lines.slice(0, MOST_LINES).join("\n")}\n... ${lines.length - MOST_LINES} more lines`;
}
