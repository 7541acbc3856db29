/**
 * Remembers the reads that the function has itself put out of date, such as that of a missing folder
 * which it then made. They would never hold again, and so would cost every later result.
 *
 * Each is an empty file in the journal's folder, since results in any segment may depend on the read.
 */
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { digestOf } from "../digest.ts";
import type { Observation } from "../task-resume.ts";

export function noteOwnChange(folder: string, read: Observation): void {
  const path = pathOf(folder, read);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, "", { mode: 0o600 });
}

export function isOwnChange(folder: string, read: Observation): boolean {
  return existsSync(pathOf(folder, read));
}

function pathOf(folder: string, { kind, name, digest }: Observation): string {
  return join(folder, "own-changes", digestOf("", kind, name, digest));
}
