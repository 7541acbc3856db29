/** What a stranger does, in folders outside the checkout. Every path holds a space. */
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { tempFolder, writeFiles, type Files } from "../test/support/command.ts";

export const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));

/** Without what `npm run` adds, which would lend the checkout's own tools and folder. */
export const env: NodeJS.ProcessEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package_|lifecycle_|config_(local_prefix|loglevel))/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_prefer_offline: "true",
  npm_config_update_notifier: "false",
};

/** Resolves to the command's stdout, and rejects with all that it said if it fails. */
export function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    ).stdin.end();
  });
}

export function newFolder(files: Files = {}): string {
  const folder = join(tempFolder(), "My Documents é");
  mkdirSync(folder);
  return writeFiles(folder, files);
}

/** A repository with nothing installed or built, which has the checkout's uncommitted work too. */
export async function freshClone(): Promise<string> {
  const clone = newFolder();
  const listed = await run(CHECKOUT, "git", "ls-files", "-zco", "--exclude-standard");
  for (const name of listed.split("\0")) {
    if (name !== "" && existsSync(join(CHECKOUT, name))) {
      cpSync(join(CHECKOUT, name), join(clone, name));
    }
  }
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgSign=false"];
  await run(clone, "git", "init", "-q");
  await run(clone, "git", "add", "-A");
  await run(clone, "git", ...settings.flatMap((it) => ["-c", it]), "commit", "-qm", "Test");
  return clone;
}
