// Linux's access control lists. Node has no API for them, so this runs getfacl and setfacl.
// On a machine without those commands, no file counts as having a list.
import { execFileSync, spawnSync } from "node:child_process";
import { basename, dirname } from "node:path";

/** The lists of a file, or of a folder and its files, by name. The path itself has the name "". */
export function accessListsOf(path: string): Map<string, string> {
  if (process.platform !== "linux") return new Map();
  const options = ["--recursive", "--skip-base", "--numeric", "--no-effective"];
  const { stdout } = spawnSync("getfacl", [...options, "--", basename(path)], {
    cwd: dirname(path),
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  const blocks = (stdout ?? "").matchAll(/^# file: [^/\n]*\/?(.*)\n(?:#.*\n)*((?:.+\n)+)/gm);
  return new Map([...blocks].map(([, name, list]) => [unescaped(name), list]));
}

/** getfacl writes some characters as a backslash and three octal digits. */
function unescaped(name: string): string {
  return name.replace(/\\([0-7]{3})/g, (_, digits) => String.fromCharCode(parseInt(digits, 8)));
}

/** In the mode of a file with a list, the group bits are the mask. This puts in the group's rights. */
export function modeWithoutList(mode: number, list: string): number {
  const [, rights] = /^group::(...)/m.exec(list)!;
  const group = parseInt(rights.replace(/\w/g, "1").replaceAll("-", "0"), 2);
  return mode & (~0o070 | (group << 3));
}

export function removeAccessLists(path: string): void {
  if (accessListsOf(path).size === 0) return;
  execFileSync("setfacl", ["--recursive", "--remove-all", "--", path], { stdio: "pipe" });
}

export function setAccessList(path: string, list: string): void {
  execFileSync("setfacl", ["--set-file=-", "--", path], { input: list, stdio: "pipe" });
}
