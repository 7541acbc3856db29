import { CANCELLED, type Input } from "./input.ts";

export interface Statement {
  readonly text: string;
  /** The line of input on which it starts, from 1. */
  readonly firstLine: number;
}

export interface ReadingRules {
  /** Whether the text stops in the middle of a statement, so that more lines could complete it. */
  isUnfinished(text: string): Promise<boolean>;
  isCommand(line: string): boolean;
}

const PROMPT = "vonk> ";
const CONTINUATION_PROMPT = "    | ";

/** Gathers lines of input into statements. */
export async function* readStatements(input: Input, rules: ReadingRules): AsyncIterable<Statement> {
  let lineCount = 0;
  let lines: string[] = [];
  const take = (): Statement => {
    const statement = { text: lines.join("\n"), firstLine: lineCount - lines.length + 1 };
    lines = [];
    input.release();
    return statement;
  };
  for (;;) {
    const line = await input.readLine(lines.length === 0 ? PROMPT : CONTINUATION_PROMPT);
    if (line === undefined) break;
    if (line === CANCELLED) {
      lines = [];
      continue;
    }
    lineCount++;
    if (lines.length === 0 && line.trim() === "") continue;
    lines.push(line);
    // Compiling a long paste again at each of its lines would take minutes.
    if (lines.length > 1 && /[,([{]$/.test(line) && !line.includes("//")) continue;
    const isCommand = lines.length === 1 && rules.isCommand(line);
    const goesOn =
      !isCommand &&
      ((await rules.isUnfinished(lines.join("\n"))) || (await input.continuesStatement()));
    if (!goesOn) yield take();
  }
  if (lines.length > 0) yield take();
}
