/** Connects `mapAsync` steps to their journals, under `--resume`. */
import type { Backend, CallReport } from "../../backend/backend.ts";
import type { CallPlan } from "../../operators/map-async/options.ts";
import type { Plan } from "../../plan/plan.ts";

/** A task that `--resume` reuses has results too, which an equal record elsewhere must not share. */
export function holdResults({ channels }: Backend, plan: Plan, report: CallReport): void {
  const { journal } = plan.nodes.get(report.nodeId)!.steps[report.index].measured as CallPlan;
  if (journal && report.results) channels?.holdResults(journal, report.partition, report.results);
}
