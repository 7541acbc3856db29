import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import "./aws-environment.ts";

export const VONK = fileURLToPath(new URL("../../bin/vonk.js", import.meta.url));

/** What vonk compiles for the tests' jobs stays out of the user's own cache. */
const XDG_CACHE_HOME = fileURLToPath(new URL("../../node_modules/.cache", import.meta.url));

export type Files = Record<string, string | Uint8Array>;

export interface CommandOptions {
  /** Written into the folder before the command starts. Names may hold subfolders. */
  files?: Files;
  /** The folder to run in. By default a new temporary one. */
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string | undefined>;
}

export interface CommandResult {
  status: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  /** The folder that it ran in, which stays until the tests end. */
  dir: string;
}

export interface RunningCommand {
  child: ChildProcessWithoutNullStreams;
  dir: string;
  /** Resolves once stdout or stderr holds this text, and rejects if the command ends first. */
  printed(text: string): Promise<void>;
  result: Promise<CommandResult>;
}

let root: string | undefined;

/** A new folder with these files in it, removed when the tests end. */
export function tempFolder(files: Files = {}): string {
  if (root === undefined) {
    const made = (root = realpathSync(mkdtempSync(join(tmpdir(), "vonk-test-"))));
    process.on("exit", () => rmSync(made, { recursive: true, force: true }));
  }
  return writeFiles(mkdtempSync(join(root, "run-")), files);
}

export function writeFiles(dir: string, files: Files = {}): string {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** Runs `vonk ARGS...` to its end, with `input` (or nothing) on its standard input. */
export function vonk(
  args: string[],
  options: CommandOptions & { input?: string | Uint8Array } = {},
): Promise<CommandResult> {
  const { child, result } = startVonk(args, options);
  child.stdin.end(options.input);
  return result;
}

/** Starts `vonk ARGS...`, for tests that send it signals or feed it slowly. */
export function startVonk(args: string[], options: CommandOptions = {}): RunningCommand {
  const dir = writeFiles(options.cwd ?? tempFolder(), options.files);
  const env = { XDG_CACHE_HOME, ...process.env, ...options.env };
  const child = spawn(process.execPath, [VONK, ...args], { cwd: dir, env });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  // A command may end without reading its input.
  child.stdin.on("error", () => {});

  const result = new Promise<CommandResult>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status, signal) => resolve({ status, signal, ...output, dir }));
  });
  const printed = (text: string) =>
    new Promise<void>((resolve, reject) => {
      const check = () => {
        if (output.stdout.includes(text) || output.stderr.includes(text)) resolve();
      };
      child.stdout.on("data", check);
      child.stderr.on("data", check);
      check();
      result.then(() => reject(new Error(`vonk never printed ${text}:\n${output.stderr}`)), reject);
    });
  return { child, dir, printed, result };
}
