/** Keeps count of the records that a `mapAsync` passed over, as its `onError` allows. */
import type { CallReport } from "../../backend/backend.ts";
import { SparkException } from "../../common/errors.ts";
import type { Plan, Step } from "../../plan/plan.ts";

/** The latest pass through each partition of one step. */
type Passes = Map<number, CallReport>;

/** It outlasts an action, since the next may read the step's results from a shuffle or cache. */
const passesByStep = new WeakMap<Step, Passes>();

/** The failed records of one action. It counts a partition once however often it computes it. */
export class FailedCalls {
  private readonly passes = new Map<Step, Passes>();

  add(plan: Plan, report: CallReport): void {
    const step = plan.nodes.get(report.nodeId)!.steps[report.index];
    for (const steps of [this.passes, passesByStep]) {
      steps.set(step, (steps.get(step) ?? new Map()).set(report.partition, report));
    }
  }

  /** A line for each step that had any. */
  get summaries(): string[] {
    return [...this.passes].flatMap(([step, passes]) => {
      const { failed, first } = total(passes);
      if (failed === 0) return [];
      const records = failed === 1 ? "record" : "records";
      const saved = "saveTo" in step && step.saveTo ? `, and saved them to ${step.saveTo}` : "";
      return `Skipped ${failed} failed ${records} of ${step.callSite}${saved}. The first: ${first}`;
    });
  }

  refuseStepsThatOnlyFailed(plan: Plan): void {
    for (const { steps, numPartitions } of plan.nodes.values()) {
      for (const step of steps) {
        const passes = passesByStep.get(step);
        if (passes?.size !== numPartitions) continue;
        const { succeeded, failed, first } = total(passes);
        if (failed === 0 || succeeded > 0) continue;
        throw new SparkException(
          `${step.callSite}: Every record failed (${failed} in all), so the function or the ` +
            `service that it calls is probably broken. The first: ${first}`,
        );
      }
    }
  }
}

function total(passes: Passes): Pick<CallReport, "succeeded" | "failed" | "first"> {
  const inOrder = [...passes.values()].sort((a, b) => a.partition - b.partition);
  return {
    succeeded: inOrder.reduce((sum, { succeeded }) => sum + succeeded, 0),
    failed: inOrder.reduce((sum, { failed }) => sum + failed, 0),
    first: inOrder.find(({ failed }) => failed > 0)?.first,
  };
}
