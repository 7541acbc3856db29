import type { StageState } from "../events/status.ts";

/** What the dashboard and the report call each state of a stage. */
export const STATE_WORDS: Readonly<Record<StageState, string>> = {
  pending: "waiting",
  active: "running",
  complete: "done",
  failed: "failed",
  cancelled: "cancelled",
  skipped: "skipped",
  unreached: "not run",
};
