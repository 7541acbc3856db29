/** The scripts that this process has loaded, and the way back from them to the user's lines. */
import { existsSync, readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { basename } from "node:path";
import { listScripts } from "./inspector.ts";
import { type Owner, ownerOf, toPath, toUrl } from "./owners.ts";

export interface Script {
  readonly id: string;
  readonly url: string;
  readonly owner: Owner;
  readonly isModule: boolean;
  readonly start: Position;
  /** Only of the user's own scripts. */
  readonly source: string | undefined;
  readonly sourceMapUrl: string | undefined;
}

/** Both count from 0. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

const scripts = new Map<string, Script>();
const sourceMaps = new WeakMap<Script, SourceMap | undefined>();

export function scriptWithId(id: string): Script {
  if (!scripts.has(id)) refreshScripts();
  if (!scripts.has(id)) {
    // V8 does not list its own few scripts.
    const unlisted = { source: undefined, sourceMapUrl: undefined, start: { line: 0, column: 0 } };
    scripts.set(id, { id, url: "", owner: "node", isModule: false, ...unlisted });
  }
  return scripts.get(id)!;
}

/** As of the last refresh, in the order of loading. */
export function knownScripts(): Script[] {
  return [...scripts.values()].sort((a, b) => Number(a.id) - Number(b.id));
}

export function knownScriptCount(): number {
  return scripts.size;
}

export function refreshScripts(): void {
  listScripts((script, readSource) => {
    if (scripts.has(script.scriptId)) return;
    const owner = ownerOf(script.url);
    scripts.set(script.scriptId, {
      id: script.scriptId,
      url: toUrl(script.url),
      owner,
      isModule: script.isModule === true,
      start: { line: script.startLine, column: script.startColumn },
      source: owner === "user" ? readSource() : undefined,
      sourceMapUrl: (owner === "user" && script.sourceMapURL) || undefined,
    });
  });
}

/** The position that is reached from `start` by writing `text`. */
export function advance(start: Position, text: string): Position {
  const lines = text.split(/\r\n|[\n\r\u2028\u2029]/);
  const column = lines.at(-1)!.length + (lines.length === 1 ? start.column : 0);
  return { line: start.line + lines.length - 1, column };
}

export function offsetOf({ source = "", start }: Script, { line, column }: Position): number {
  if (line === start.line) return column - start.column;
  const lineBreaks = /\r\n|[\n\r\u2028\u2029]/g;
  for (let passed = start.line; passed < line; passed++) lineBreaks.exec(source);
  return lineBreaks.lastIndex + column;
}

/** Where a position of the running script is in the file that the user wrote. */
export function originalOf(script: Script, position: Position): Position & { file: string } {
  if (!sourceMaps.has(script)) sourceMaps.set(script, readSourceMap(script));
  const entry = sourceMaps.get(script)?.findEntry(position.line, position.column);
  if (entry === undefined || !("originalSource" in entry)) {
    return { file: toPath(script.url), ...position };
  }
  const isFile = script.url.startsWith("file:");
  const file = isFile ? toPath(new URL(toUrl(entry.originalSource), script.url).href) : script.url;
  return { file, line: entry.originalLine, column: entry.originalColumn };
}

/** Such as `job.ts:3`. */
export function placeOf(script: Script, position: Position): string {
  const { file, line } = originalOf(script, position);
  return `${basename(file)}:${line + 1}`;
}

function readSourceMap({ sourceMapUrl, url }: Script): SourceMap | undefined {
  if (sourceMapUrl === undefined) return undefined;
  if (sourceMapUrl.startsWith("data:")) {
    const encoded = sourceMapUrl.slice(sourceMapUrl.indexOf(",") + 1);
    return new SourceMap(JSON.parse(Buffer.from(encoded, "base64").toString()));
  }
  const file = URL.canParse(sourceMapUrl, url) && toPath(new URL(sourceMapUrl, url).href);
  return file && existsSync(file)
    ? new SourceMap(JSON.parse(readFileSync(file, "utf8")))
    : undefined;
}
