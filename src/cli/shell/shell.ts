import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { SparkContext } from "../../api/context.ts";
import { activeContexts } from "../../api/contexts.ts";
import { driverFailed } from "../../api/driver-failure.ts";
import { styled } from "../../console/colour.ts";
import { SparkException } from "../../common/errors.ts";
import { Evaluator, type Outcome } from "../evaluate/evaluator.ts";
import { forgetCompiler } from "../evaluate/syntax.ts";
import { EXIT } from "../exit.ts";
import { onUncaughtError, tellError } from "../failure.ts";
import { hintAbout } from "../hints.ts";
import { remark } from "../messages.ts";
import { stopAndExit } from "../run-to-end.ts";
import { VERSION } from "../../api/version.ts";
import { complete } from "./completion.ts";
import { display } from "./display.ts";
import { Input } from "./input.ts";
import {
  COMMAND,
  LAST_RESULT,
  onLastResult,
  readStatements,
  type Statement,
} from "./statements.ts";
import { TerminalInput } from "./terminal-input.ts";

const HELP = `Type TypeScript. sc is the SparkContext, _ is the last result, and actions need no await.
  sc.textFile("book.txt").filter((line) => line.includes("whale")).count()

.load FILE   run a file as if it were typed
.exit        leave, as does Ctrl-D
Ctrl-C       cancel what is running, or drop what is typed
Tab          complete a name`;

/** `vonk shell`: reads statements from a terminal or a pipe, runs each and prints its value. */
export async function runShell(isInteractive: boolean): Promise<void> {
  await new Shell(isInteractive).run();
  await stopAndExit();
}

class Shell {
  private readonly sc = new SparkContext();
  private readonly evaluator = new Evaluator({
    sc: this.sc,
    _: undefined,
    [LAST_RESULT]: undefined,
  });
  private readonly input: Input;
  private running: AbortController | undefined;

  constructor(private readonly isInteractive: boolean) {
    const { variables } = this.evaluator;
    this.input = isInteractive
      ? new TerminalInput(process.stdin, (line) => complete(line, variables))
      : new Input(process.stdin);
  }

  async run(): Promise<void> {
    onUncaughtError((error) => this.input.interject(() => this.report(error)));
    if (this.isInteractive) {
      process.on("SIGINT", () => this.cancel());
      this.greet();
    }
    for await (const statement of readStatements(this.input)) {
      const { name, quit, argument } = COMMAND.exec(statement.text)?.groups ?? {};
      const isBareExit =
        /^(exit|quit)$/.test(statement.text) && !(statement.text in this.evaluator.variables);
      if (isBareExit || name === "exit" || quit) return;
      if (name === "help") process.stdout.write(`${HELP}\n`);
      else if (name) await this.attempt((signal) => this.load(argument, signal));
      else await this.attempt((signal) => this.evaluate(statement, signal));
    }
  }

  private greet(): void {
    const { stdout } = process;
    const { master, defaultParallelism } = this.sc;
    stdout.write(
      `${styled(stdout, "bold", `vonk ${VERSION}`)} on ${master}, parallelism ${defaultParallelism}\n` +
        `${styled(stdout, "dim", "sc is ready. Type .help for help, or press Ctrl-D to leave.")}\n`,
    );
  }

  private evaluate({ text, firstLine }: Statement, signal: AbortSignal): Promise<Outcome> {
    const origin = { fileName: "<console>", firstLine, signal };
    return this.evaluator.evaluate(onLastResult(text), origin);
  }

  private load(name: string | undefined, signal: AbortSignal): Promise<Outcome> {
    if (!name) throw new SparkException("Name the file to load, as in: .load steps.ts");
    const fileName = resolve(name.replace(/^(["'])(.*)\1$/, "$2"));
    let text: string;
    try {
      text = readFileSync(fileName, "utf8");
    } catch (error) {
      throw new SparkException(`Cannot load ${name}: ${(error as Error).message}`);
    }
    return this.evaluator.evaluate(text, { fileName, firstLine: 1, signal });
  }

  /** Prints the outcome of `work`, or its error, or that it was cancelled. */
  private async attempt(work: (signal: AbortSignal) => Promise<Outcome>): Promise<void> {
    const { signal } = (this.running = new AbortController());
    try {
      this.print(await work(signal));
    } catch (error) {
      // Overwrites the ^C that the terminal has echoed.
      if (signal.aborted) remark("\r\x1b[Kcancelled");
      else this.report(error, hintAbout(error));
    } finally {
      this.running = undefined;
    }
  }

  /** The shell goes on, but whoever piped a script into it must learn that a line failed. */
  private report(error: unknown, hint?: string): void {
    tellError(error, hint);
    if (this.isInteractive) return;
    process.exitCode = EXIT.failed;
    driverFailed(EXIT.failed, error);
  }

  private print({ value, assigned }: Outcome): void {
    const { stdout } = process;
    const { variables } = this.evaluator;
    if (value !== undefined) {
      // As in Node's REPL, a `_` of the user's own, such as lodash, stays.
      if (Object.is(variables._, variables[LAST_RESULT])) variables._ = value;
      variables[LAST_RESULT] = value;
      stdout.write(`${display(value, stdout)}\n`);
    }
    if (!this.isInteractive) return;
    for (const name of assigned) stdout.write(`${display(variables[name], stdout, name)}\n`);
  }

  private cancel(): void {
    this.input.discardPending();
    this.running?.abort();
    forgetCompiler();
    for (const { engine } of activeContexts()) engine.control.cancel("all jobs were cancelled");
  }
}
