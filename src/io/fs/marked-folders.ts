// Temporary folders with names of their own, as for checkpoints. An owned folder inside says whose.
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, orElse } from "./errors.ts";
import { removeTree } from "./file-tree.ts";
import { disown, forEachOwnedFolder, makeOwnedFolder } from "./owned-folders.ts";

const MARK = ".vonk-owner-";

/**
 * Marks a local folder as this driver's, and removes those beside it whose drivers were killed.
 * Returns the function that removes it.
 */
export function markFolder(path: string): () => void {
  const mark = attempt(`make the folder ${path}`, () => makeOwnedFolder(path, MARK));
  for (const name of orElse([], () => readdirSync(dirname(path)))) {
    const other = join(dirname(path), name);
    if (name.length !== basename(path).length || other === path) continue;
    forEachOwnedFolder(other, MARK, (_, owner) => owner === "ended" && removeMarked(other));
  }
  return () => {
    try {
      removeMarked(path);
    } finally {
      disown(mark);
    }
  };
}

/** The mark goes last, so that a later run can finish the work if this one is killed. */
function removeMarked(folder: string): void {
  for (const name of orElse([], () => readdirSync(folder)))
    if (!name.startsWith(MARK)) removeTree(join(folder, name));
  removeTree(folder);
}
