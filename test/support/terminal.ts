import { spawn, type IPty } from "@lydell/node-pty";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tempFolder, VONK, writeFiles, type CommandOptions } from "./command.ts";

// Its exports are found under another name in each way of importing it.
const xterm = createRequire(import.meta.url)("@xterm/headless") as typeof import("@xterm/headless");

const PATIENCE_MS = 30_000;

/** Runs `vonk` in a real pseudo-terminal, and keeps the screen that a user would see. */
export class Terminal {
  readonly dir: string;
  /** Resolves to the exit status, once the screen is final. */
  readonly exited: Promise<number>;
  /** Everything that was written, escape codes included. */
  raw = "";

  private readonly process: IPty;
  private readonly emulator: InstanceType<typeof xterm.Terminal>;
  private hasExited = false;

  constructor(args: string[], options: CommandOptions & { columns?: number } = {}) {
    this.dir = writeFiles(options.cwd ?? tempFolder(), options.files);
    const size = { cols: options.columns ?? 80, rows: 24 };
    // Nothing else is inherited, since variables such as CI and NO_COLOR change what is drawn.
    const { PATH, SystemRoot } = process.env;
    const env = { PATH, SystemRoot, VONK_HISTORY: join(this.dir, "history"), ...options.env };
    this.emulator = new xterm.Terminal({ ...size, scrollback: 5000, allowProposedApi: true });
    this.process = spawn(process.execPath, [VONK, ...args], {
      ...size,
      name: "xterm-256color",
      cwd: this.dir,
      env,
    });
    this.process.onData((text) => {
      this.raw += text;
      this.emulator.write(text);
    });
    this.exited = new Promise((resolve) => {
      this.process.onExit(({ exitCode, signal }) =>
        this.emulator.write("", () => {
          this.hasExited = true;
          resolve(signal ? -signal : exitCode);
        }),
      );
    });
  }

  /** The lines on the screen and scrolled off it, with wrapped ones joined again. */
  get screen(): string {
    const buffer = this.emulator.buffer.active;
    let text = "";
    for (let row = 0; row < buffer.length; row++) {
      const line = buffer.getLine(row)!;
      text += (row === 0 || line.isWrapped ? "" : "\n") + line.translateToString(true);
    }
    return text.replace(/ +$/gm, "").trimEnd();
  }

  type(keys: string): void {
    this.process.write(keys);
  }

  resize(columns: number): void {
    this.emulator.resize(columns, 24);
    this.process.resize(columns, 24);
  }

  /** Waits until the screen, from the character at `start` on, matches. */
  async shows(pattern: RegExp, start = 0): Promise<RegExpMatchArray> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const match = this.screen.slice(start).match(pattern);
      if (match) return match;
      if (this.hasExited || Date.now() > deadline) {
        throw new Error(`The terminal never showed ${pattern}:\n${this.screen}`);
      }
      await sleep(10);
    }
  }

  async close(): Promise<void> {
    if (!this.hasExited) this.process.kill();
    await this.exited;
  }
}
