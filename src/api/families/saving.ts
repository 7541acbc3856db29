/** The action behind every `saveAs` method. */
import { sourceTypes } from "../../io/formats/source-types.ts";
import type { OutputFormat } from "../../io/formats/table.ts";
import { OutputCommitter, type OutputOptions, type WrittenPart } from "../../io/output.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { steps } from "../../plan/steps.ts";
import { isNumbered } from "../../records/column-order.ts";
import type { Action } from "../engine/action.ts";
import type { Engine } from "../engine/engine.ts";
import { savedColumns } from "../saved-types/lineage.ts";
import { parallelize } from "./sources.ts";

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
  const committer = new OutputCommitter(site, path, format, options, fileSystems);
  const abort = (): void => committer.abort();
  engine.cleanUps.add(abort);
  try {
    // Parquet has types, and orders its columns itself. Other formats need only the names' order.
    const source = format === "parquet" ? savedColumns(engine, lineage) : undefined;
    const headers = source ? [] : numberedHeaders(engine, lineage);
    const ordering = headers.length > 0 ? [steps.made("map", "inColumnOrder", headers)] : [];
    const job = action.prepare(lineage, [...ordering, steps.save(committer.begin(source))]);
    const notice = await committer.commit(await job.results<WrittenPart>(), (parts, spec) =>
      action.prepare(parallelize(call, parts, parts.length), [steps.save(spec)]).results(),
    );
    if (notice !== undefined) engine.log.warn(`${site}: ${notice}.`);
  } finally {
    abort();
    engine.cleanUps.delete(abort);
  }
}

/** The inputs' headers that have names such as `2024`, which JavaScript lists out of order. */
function numberedHeaders(engine: Engine, lineage: Lineage): (readonly string[])[] {
  const { fields } = sourceTypes(engine.planner.inputsOf(lineage), engine.backend.fileSystems, 1);
  return [[...fields.keys()], ...engine.columnOrders].filter((names) => names.some(isNumbered));
}
