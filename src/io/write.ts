// The executor's side of saving: one task attempt writes its records into the staging folder.
import { encoderFor } from "./formats/table.ts";
import { FileSystems } from "./fs/file-systems.ts";
import { FileWriter, type Metrics, RunWriter } from "./saving/file-writer.ts";
import type { Workspace } from "./saving/partitioned.ts";
import type { OutputSpec, WrittenPart, WrittenRun } from "./saving/parts.ts";

export interface PartWriter {
  add(record: unknown): void;
  close(): WrittenPart;
  /** On the map side of a shuffle, this ends the task in place of `close`, and gives its records. */
  pieces?(): Iterable<unknown>;
}

export interface WriteContext {
  /** By default, this machine's. */
  readonly files?: FileSystems;
  readonly metrics: Metrics;
  /** Needed for `partitionBy`. */
  readonly workspace?: Workspace;
  /** `release` runs when the task ends, however it ends. */
  onClose(release: () => void): void;
}

export async function openPart(
  spec: OutputSpec,
  partition: number,
  context: WriteContext,
): Promise<PartWriter> {
  const { options, source, existing, rewriteTo } = spec;
  const encoder = await encoderFor(spec.format, { ...options, source, existing });
  const files = new FileWriter(spec, encoder, context.files ?? new FileSystems(), context.metrics);
  context.onClose(() => files.abort());

  if (rewriteTo !== undefined) {
    const runs: WrittenRun[] = [];
    return {
      add: (run) => void runs.push(files.rewrite(run as WrittenRun, rewriteTo.layout)),
      close: () => ({ runs }),
    };
  }
  if (options.partitionBy !== undefined) {
    const { PartitionSorter, PieceWriter } = await import("./saving/partitioned.ts");
    const workspace = context.workspace!;
    return spec.shuffle === "reduce"
      ? new PieceWriter(files, workspace.classes)
      : new PartitionSorter(files, partition, workspace);
  }
  return new RunWriter(files, { task: partition, folder: "", mark: "" });
}
