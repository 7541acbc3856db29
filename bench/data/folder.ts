import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { INPUTS, type InputName } from "./inputs.ts";

/** Writes those of the inputs that are missing, and returns their folder. Each scale has its own. */
export function prepareInputs(root: string, scale: number, names: readonly InputName[]): string {
  const folder = scale === 1 ? root : join(root, `scale-${scale}`);
  mkdirSync(folder, { recursive: true });
  for (const name of names) {
    const path = join(folder, name);
    if (existsSync(path)) continue;
    console.error(`Writing ${path}`);
    // A file gets its name only when whole, so that an interrupted run leaves no short input.
    const partial = `${path}.partial`;
    rmSync(partial, { recursive: true, force: true });
    INPUTS[name](partial, scale);
    renameSync(partial, path);
  }
  return folder;
}
