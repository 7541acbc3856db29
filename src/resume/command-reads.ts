/**
 * Infers what a command or a thread reads, which cannot be seen, from the words of its line and of
 * its scripts. A word may as well name an output, so folders, patterns and a script's data count
 * only if the command has left them as they were.
 */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, dirname, extname, join, resolve, sep } from "node:path";
import { ownerOf } from "../closure/analysis/owners.ts";
import { orElse } from "../io/fs/errors.ts";
import { entriesOf, isPattern } from "./observations.ts";
import type { Observation } from "./task-resume.ts";

type Kind = Observation["kind"];
type Variables = Readonly<Record<string, string | undefined>>;

export const SCRIPT = /\.(sh|bash|py|[cm]?[jt]s|rb|pl|php|lua|r|jl|awk|sed|jq|sql)$/i;
const MOST_SCRIPT_BYTES = 256 << 10;
const MOST_FILES_OF_FOLDER = 1000;
const REDIRECTION = />+\s*("[^"]*"|'[^']*'|\S+)/g;
const QUOTED = /["']([^"'\n]+)["']/g;
const VARIABLE = /(?:\$\{?|\benv\.|\b(?:env|environ|getenv|environ\.get)[[({]["'])([A-Z_]\w*)/gi;
const IMPORT_LINE = /^.*\b(?:import|from|require\w*|source|use)\b.*$/gm;
const FILE_NAME = /^[\w./-]*\w\.[a-z]\w{0,7}$/i;

export class CommandReads {
  /** The program, the files that its line names, and all scripts that those reach. */
  readonly files = new Set<string>();
  readonly variables = new Set<string>();
  /** By path, with the size and times that it had before the command. */
  private readonly possible = new Map<string, [Kind, string]>();

  constructor(
    line: readonly string[],
    private readonly folder: string,
    private readonly environment: Variables,
  ) {
    const text = line.join(" ");
    // An argument may be a record's prose, whose words name folders only by chance.
    const operands = new Set(
      line.flatMap((it, at) =>
        line.length === 1 || line[at - 1] === "-c"
          ? this.wordsOf(it.replace(QUOTED, (all, inner) => (/\s/.test(inner) ? " " : all)))
          : [it, it.replace(/^-[\w-]+=/, "")],
      ),
    );
    const searched = (environment.PATH ?? "").split(delimiter);
    for (const word of new Set([...line, ...this.wordsOf(text.replace(REDIRECTION, " "))])) {
      if (word === "*") continue;
      const path = resolve(folder, word);
      const programs = /^[\w.+-]+$/.test(word) ? searched.map((it) => resolve(it, word)) : [];
      const program = programs.find(isFile);
      if (program !== undefined) this.files.add(program);
      if (isFile(path)) this.addFile(path);
      else if (!operands.has(word)) continue;
      else if (isPattern(word)) this.addPattern(path);
      else if (stampOf(path) !== "") this.addFolder(path);
      else if (FILE_NAME.test(word)) this.mayRead("entry", path);
    }
    for (const [, name] of text.matchAll(/ -m +([\w.]+)/g)) this.addModule(folder, name, ".py");
  }

  /** Asked once the command has ended. */
  untouched(): [Kind, string][] {
    return [...this.possible]
      .filter(([path, [, stamp]]) => stampOf(path) === stamp)
      .map(([path, [kind]]) => [kind, path]);
  }

  private wordsOf(text: string): string[] {
    const { environment, folder } = this;
    for (const [, name] of text.matchAll(VARIABLE)) this.variables.add(name);
    const expanded = text
      .replace(/(?<=^|\s)~(?=\/)/g, "$HOME")
      .replace(/\$\{?(\w+)\}?/g, (_, name) =>
        name === "PWD" ? folder : (environment[name] ?? ""),
      );
    const quoted = [...expanded.matchAll(QUOTED)].map((match) => match[1]);
    return [...expanded.split(/[\s"'`;|&()<=,@]+/), ...quoted];
  }

  private addFile(path: string): void {
    if (this.files.has(path)) return;
    this.files.add(path);
    const text = textOfScript(path);
    if (text === undefined) return;
    const folders = new Set([this.folder, dirname(path)]);
    for (const word of new Set(this.wordsOf(text))) {
      // A leading slash may follow the script's own folder, as in "$(dirname "$0")/lib.sh".
      const places = [...folders].flatMap((it) => [resolve(it, word), join(it, word)]);
      for (const named of /\.\w|\w\//.test(word) ? new Set(places) : []) {
        if (isPattern(named)) this.addPattern(named);
        else if (isFile(named) && SCRIPT.test(named)) this.addFile(named);
        else if (isFile(named)) this.mayRead("content", named);
      }
    }
    const imports = (text.match(IMPORT_LINE) ?? []).join(" ");
    for (const name of new Set(imports.match(/[\w./-]+/g)))
      for (const folder of folders) this.addModule(folder, name, extname(path));
  }

  private addModule(folder: string, name: string, extension: string): void {
    const isPython = extension === ".py";
    const base = join(folder, isPython ? name.replaceAll(".", sep) : name);
    const endings = isPython ? ["", "/__init__", "/__main__"] : ["", "/index"];
    for (const ending of endings)
      if (isFile(base + ending + extension)) this.addFile(resolve(base + ending + extension));
  }

  private addPattern(pattern: string): void {
    const entries = orElse(undefined, () => entriesOf(pattern));
    if (entries === undefined || entries.length > MOST_FILES_OF_FOLDER) return;
    this.mayRead("names", pattern);
    for (const { name } of entries) this.mayRead("content", join(dirname(pattern), name));
  }

  /** The working folder holds the job's own output, and "." or "/" is seldom meant as a path. */
  private addFolder(root: string): void {
    if (join(this.folder, sep).startsWith(join(root, sep))) return;
    const found: [Kind, string][] = [["names", root]];
    for (const [kind, path] of found) {
      if (kind !== "names") continue;
      for (const entry of orElse([], () => readdirSync(path, { withFileTypes: true })))
        found.push([entry.isDirectory() ? "names" : "content", join(path, entry.name)]);
      if (found.length > MOST_FILES_OF_FOLDER) return;
    }
    for (const [kind, path] of found) this.mayRead(kind, path);
  }

  private mayRead(kind: Kind, path: string): void {
    this.possible.set(path, [kind, stampOf(path)]);
  }
}

function isFile(path: string): boolean {
  return orElse(false, () => statSync(path, { throwIfNoEntry: false })?.isFile() === true);
}

/** Empty if nothing is at the path. */
function stampOf(path: string): string {
  if (isPattern(path)) return orElse("", () => String(entriesOf(path).map(({ name }) => name)));
  const stats = orElse(undefined, () => statSync(path, { throwIfNoEntry: false }));
  return stats ? [stats.size, stats.mtimeMs, stats.ctimeMs].join() : "";
}

function textOfScript(path: string): string | undefined {
  const isNamedSo = SCRIPT.test(path);
  if (ownerOf(path) !== "user" || (!isNamedSo && extname(path) !== "")) return undefined;
  return orElse(undefined, () => {
    const text = statSync(path).size <= MOST_SCRIPT_BYTES ? readFileSync(path, "utf8") : "";
    return isNamedSo || text.startsWith("#!") ? text : undefined;
  });
}
