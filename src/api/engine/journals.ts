/** Connects `mapAsync` steps to their journals, under `--resume`. */
import type { Backend, CallReport } from "../../backend/backend.ts";
import type { CallPlan } from "../../operators/map-async/options.ts";
import type { Plan } from "../../plan/plan.ts";
import type { JournalPlan } from "../../resume/journal/plan.ts";
import type { Call } from "./call.ts";

const actionIds = new WeakMap<object, string>();

/** Captures `f` before it returns, so the journal is named for the variables that the action sees. */
export async function planJournal(
  { engine, site }: Call,
  f: unknown,
  step: number,
  action: object,
): Promise<JournalPlan | undefined> {
  const { resume, functions } = engine;
  if (resume === undefined) return undefined;
  if (!actionIds.has(action)) actionIds.set(action, crypto.randomUUID());
  const code = await functions.capture([{ value: f, callSite: site }]);
  // By now the action has captured its other functions, and so knows their classes.
  const names = resume.journals.of(code, await functions.captureClasses(), functions.classes);
  return { ...names, action: actionIds.get(action)!, step };
}

/** A task that `--resume` reuses has results too, which an equal record elsewhere must not share. */
export function holdResults({ channels }: Backend, plan: Plan, report: CallReport): void {
  const { journal } = plan.nodes.get(report.nodeId)!.steps[report.index].measured as CallPlan;
  if (journal && report.results) channels?.holdResults(journal, report.partition, report.results);
}
