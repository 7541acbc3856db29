/** The action behind every `saveAs` method. */
import { sourceTypes } from "../../io/formats/source-types.ts";
import type { OutputFormat } from "../../io/formats/table.ts";
import {
  OutputCommitter,
  type OutputOptions,
  type OutputSpec,
  type Rewrite,
  type WrittenPart,
} from "../../io/output.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { steps } from "../../plan/steps.ts";
import { isNumbered } from "../../records/column-order.ts";
import type { Action, PreparedJob } from "../engine/action.ts";
import type { Engine } from "../engine/engine.ts";
import { savedColumns } from "../saved-types/lineage.ts";
import { partitionBy } from "./partitioning.ts";
import { parallelize } from "./sources.ts";

/** Beyond this, a task rewrites the files of several. */
const MOST_REWRITE_TASKS = 64;

export async function save(
  action: Action,
  lineage: Lineage,
  format: OutputFormat,
  path: string,
  options: OutputOptions = {},
): Promise<void> {
  const { call } = action;
  const { engine, site } = call;
  const { fileSystems } = engine.backend;
  const saves = engine.resume?.saves;
  const committer = new OutputCommitter(site, path, format, options, fileSystems, saves?.own);
  const abort = (): void => committer.abort();
  engine.cleanUps.add(abort);
  try {
    // Parquet has types, and orders its columns itself. Other formats need only the names' order.
    const source = format === "parquet" ? savedColumns(engine, lineage) : undefined;
    const headers = source ? [] : numberedHeaders(engine, lineage);
    const spec = committer.begin({ source, headers }, saves?.keepIn);
    const job = prepareSave(action, lineage, spec);
    if (spec.existing) await committer.checkOptions();
    const parts = await job.results<WrittenPart>();
    const rewrite: Rewrite = (runs, rewriting) => {
      const slices = parallelize(call, runs, Math.min(runs.length, MOST_REWRITE_TASKS));
      return action.prepare(slices, [steps.save(rewriting)]).results();
    };
    const notice = await (saves
      ? saves.commit({ site, plan: await job.plan(), options, parts, rewrite, committer })
      : committer.commit(parts, rewrite));
    if (notice !== undefined) engine.log.warn(`${site}: ${notice}.`);
  } finally {
    abort();
    engine.cleanUps.delete(abort);
  }
}

function prepareSave(action: Action, lineage: Lineage, spec: OutputSpec): PreparedJob {
  const { call } = action;
  const { headers = [], options } = spec;
  if (options.partitionBy === undefined) {
    const ordering = headers.length > 0 ? [steps.made("map", "inColumnOrder", [...headers])] : [];
    return action.prepare(lineage, [...ordering, steps.save(spec)]);
  }
  if (lineage.numPartitions <= 1) return action.prepare(lineage, [steps.save(spec)]);
  const pieces = call.narrow(lineage, [steps.save({ ...spec, shuffle: "map" })]);
  const writers = Math.max(lineage.numPartitions, call.engine.backend.defaultParallelism);
  const sorted = partitionBy(call, pieces, writers, { kind: "sort", ascending: true });
  return action.prepare(sorted, [steps.save({ ...spec, shuffle: "reduce" })]);
}

/** The inputs' headers that have names such as `2024`, which JavaScript lists out of order. */
function numberedHeaders(engine: Engine, lineage: Lineage): (readonly string[])[] {
  const { fields } = sourceTypes(engine.planner.inputsOf(lineage), engine.backend.fileSystems, 1);
  return [[...fields.keys()], ...engine.columnOrders].filter((names) => names.some(isNumbered));
}
