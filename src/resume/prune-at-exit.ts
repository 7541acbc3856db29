/** A program may stop its context because it is failing, which only its exit status tells. */
import { statSync } from "node:fs";
import { orElse } from "../io/fs/errors.ts";
import type { Entries, Place } from "./entries.ts";
import { ResumeFolder } from "./folder.ts";

/** By folder: the entries that any context of this process has used, and the latest one's pruning. */
const pending = new Map<string, { used: Set<string>; prune(): void }>();

/** Call it once the folder is unlocked. */
export function pruneAtExit(
  { path, root }: ResumeFolder,
  entries: Entries,
  isReplaced: (place: Place) => boolean,
): void {
  const used = new Set([...(pending.get(root)?.used ?? []), ...entries.used]);
  const replaced = entries.unused(isReplaced).filter((key) => !used.has(key));
  const lastUnlocked = (): number | undefined => orElse(undefined, () => statSync(root).mtimeMs);
  const unlockedAt = lastUnlocked();
  function prune(): void {
    // Another run may have used the folder since.
    if (replaced.length === 0 || lastUnlocked() !== unlockedAt) return;
    const lock = new ResumeFolder(path);
    orElse(undefined, () => entries.prune(replaced));
    lock.unlock();
  }
  if (pending.size === 0) process.on("exit", pruneIfSuccessful);
  pending.set(root, { used, prune });
}

function pruneIfSuccessful(status: number): void {
  if (status === 0) for (const { prune } of pending.values()) orElse(undefined, prune);
}
