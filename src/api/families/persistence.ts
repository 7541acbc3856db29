/** Caching and checkpointing an RDD. */
import { SparkException } from "../../common/errors.ts";
import { markFolder } from "../../io/fs/marked-folders.ts";
import { hasScheme, inside, withoutSecrets } from "../../io/fs/paths.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { StorageLevel } from "../../plan/storage-level.ts";
import type { Call } from "../engine/call.ts";

export function persist(call: Call, lineage: Lineage, level: StorageLevel): void {
  call.require(level instanceof StorageLevel, "Expected a StorageLevel", level);
  const current = call.engine.materializations.storageLevelOf(lineage);
  if (current !== StorageLevel.NONE && current !== level) {
    call.fail(
      "Cannot change storage level of an RDD after it was assigned one. Unpersist it first.",
    );
  }
  call.engine.materializations.persist(lineage, level);
}

/** Makes the context's own folder under `parent`, which lasts until the context stops. */
export function setCheckpointDir(call: Call, parent: string): void {
  call.require(typeof parent === "string" && parent !== "", "Expected a folder's path", parent);
  const { fileSystems } = call.engine.backend;
  try {
    const directory = inside(fileSystems.qualify(parent), crypto.randomUUID());
    if (fileSystems.of(directory).isRemote) {
      throw new SparkException(
        `Checkpoints cannot be kept in ${withoutSecrets(parent)}. Use a folder on a disk, or one that a cluster's own connectors reach.`,
      );
    }
    const remove = fileSystems.of(directory).makeTemporaryFolder(directory);
    call.engine.cleanUps.add(hasScheme(directory) ? remove : markFolder(directory));
    call.engine.checkpointDir = directory;
  } catch (error) {
    if (error instanceof SparkException) call.fail(error.message);
    throw error;
  }
}

export function checkpoint(call: Call, lineage: Lineage, kind: "reliable" | "local"): void {
  const { checkpointDir, materializations } = call.engine;
  if (kind === "local") return materializations.requestCheckpoint(lineage, undefined);
  if (checkpointDir === undefined) {
    call.fail("Checkpoint directory has not been set. Call sc.setCheckpointDir(path) first.");
  }
  materializations.requestCheckpoint(lineage, inside(checkpointDir, `rdd-${lineage.id}`));
}
