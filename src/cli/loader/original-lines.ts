import type { Token } from "acorn";
import { createRequire, SourceMap } from "node:module";

/** A line break after these words or before these marks would change the meaning. */
const JOINS_NEXT = /^(return|throw|yield|break|continue|async|using)$/;
const JOINS_PREVIOUS = /^(\+\+|--|=>|\$\{)$/;

/**
 * Lays compiled code out so that each token is on the line where the user wrote it. All inputs
 * share one file name, so Node could not tell their source maps apart.
 */
export function onOriginalLines(compiled: string, sourceMap: string): string {
  const acorn = createRequire(import.meta.url)("acorn") as typeof import("acorn");
  const map = new SourceMap(JSON.parse(sourceMap));
  const tokens: Token[] = [];
  acorn.parse(compiled, {
    ecmaVersion: "latest",
    sourceType: "module",
    allowReturnOutsideFunction: true,
    locations: true,
    onToken: tokens,
  });

  let text = "";
  let line = 0;
  let previous: Token | undefined;
  const textOf = (token: Token | undefined): string =>
    compiled.slice(token?.start ?? 0, token?.end ?? 0);
  const isTemplate = (token: Token | undefined): boolean =>
    /template/i.test(token?.type.label ?? "");
  for (const token of tokens.slice(0, -1)) {
    const { start, end } = token.loc!;
    const entry = map.findEntry(start.line - 1, start.column);
    const isJoined =
      isTemplate(previous) ||
      isTemplate(token) ||
      JOINS_NEXT.test(textOf(previous)) ||
      JOINS_PREVIOUS.test(textOf(token));
    const breaks =
      "originalLine" in entry && !isJoined ? Math.max(entry.originalLine - line, 0) : 0;
    text += ("\n".repeat(breaks) || (token.start === previous?.end ? "" : " ")) + textOf(token);
    line += breaks + end.line - start.line;
    previous = token;
  }
  return text;
}
