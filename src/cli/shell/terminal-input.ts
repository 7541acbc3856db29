import { createInterface, type Completer, type Interface } from "node:readline";
import { Readable } from "node:stream";
import { loadHistory, saveToHistory, HISTORY_SIZE } from "./history.ts";
import { CANCELLED, Input, type InputLine } from "./input.ts";

/**
 * Input with line editing, history and completion. Readline gets the keys one line at a time, and
 * only while a prompt is up, so pasted statements each appear at their own prompt, above their result.
 */
export class TerminalInput extends Input {
  private readonly keys: Readable;
  private readonly editor: Interface;
  private outcome: { readonly line: InputLine } | undefined;
  private isClosed = false;

  constructor(
    private readonly terminal: NodeJS.ReadStream,
    completer: Completer,
  ) {
    super(terminal);
    // Readline switches the mode around Ctrl-Z.
    const setRawMode = (isRaw: boolean): unknown => terminal.setRawMode(isRaw);
    this.keys = Object.assign(new Readable({ read() {} }), { setRawMode });
    this.editor = createInterface({
      input: this.keys,
      output: process.stdout,
      terminal: true,
      completer,
      history: loadHistory(),
      historySize: HISTORY_SIZE,
    });
    // Readline draws its prompt again when the terminal is resized, also in the middle of a job.
    const redraw = process.stdout.listeners("resize").at(-1) as () => void;
    process.stdout.off("resize", redraw).on("resize", () => terminal.isRaw && redraw());
    this.editor.on("line", (line) => {
      saveToHistory(line);
      this.outcome = { line };
    });
    this.editor.on("SIGINT", () => this.cancelLine());
    this.editor.on("SIGCONT", () => this.editor.prompt(true));
    this.editor.on("close", () => {
      process.stdout.write("\n");
      this.outcome = { line: undefined };
      this.isClosed = true;
    });
  }

  override async readLine(prompt: string): Promise<InputLine> {
    if (this.isClosed) return undefined;
    this.terminal.setRawMode(true);
    this.editor.setPrompt(prompt);
    this.editor.prompt();
    while (!this.outcome) {
      if (this.pending !== "") this.keys.emit("data", this.takePendingLine().replace("\n", "\r"));
      else if (this.isEnded) return undefined;
      else await this.arrival();
    }
    const { line } = this.outcome;
    this.outcome = undefined;
    return line;
  }

  /** Until the next prompt, Ctrl-C is a signal, which also reaches code that never yields. */
  override release(): void {
    this.terminal.setRawMode(false);
  }

  override interject(print: () => void): void {
    if (!this.terminal.isRaw) return print();
    process.stdout.write("\n");
    print();
    this.editor.prompt(true);
  }

  private cancelLine(): void {
    const typed = this.editor.line;
    this.editor.write(null, { ctrl: true, name: "e" });
    this.editor.write(null, { ctrl: true, name: "u" });
    process.stdout.write(`${typed}^C\n`);
    this.outcome = { line: CANCELLED };
  }
}
