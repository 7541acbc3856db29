import * as flowFunctions from "../operators/flow-functions.ts";
import type { OperatorContext } from "../operators/context.ts";
import * as recordFunctions from "../operators/record-functions.ts";
import * as summaries from "../operators/summaries.ts";
import type { Summary } from "../operators/summary.ts";
import type { OutputSpec } from "../io/output.ts";
import type { PlanNode } from "../plan/plan.ts";
import { type Cursor, cursorOver, type Flow } from "../records/cursor.ts";
import { andThen, flowOf } from "../records/flow.ts";
import { mapAsync } from "./map-async.ts";
import type { Pipeline, Sink } from "./pipeline.ts";
import type { RunningTask } from "./running-task.ts";
import { applyPartitionFunction, blaming } from "./user-flows.ts";

type Operator<Result> = (context: OperatorContext, ...args: unknown[]) => Result;

/** Applies the step at `index` among the node's steps. */
export function applyStep(
  input: Pipeline,
  node: PlanNode,
  index: number,
  partition: number,
  task: RunningTask,
): Pipeline {
  const step = node.steps[index];
  const { callSite } = step;
  const context = task.operatorContext(partition, step.measured);
  const sourceKey = `${node.code?.sourceKey} ${"name" in step ? step.name : ""}`;
  const args = task.arguments(node, index + 1);
  const drainInto = (kind: Sink["kind"], target: object, result: () => unknown[]): Pipeline => {
    const drained = input.drain({ kind, target, callSite, sourceKey });
    return task.pipeline(flowOf(andThen(drained, () => cursorOver(result()))), callSite);
  };
  switch (step.kind) {
    case "flow": {
      const operator = flowFunctions[step.name] as unknown as Operator<Flow>;
      const output = operator({ ...context, input: input.pull() } as OperatorContext, ...args);
      return task.pipeline(blaming(output, callSite, task), callSite);
    }
    case "mapAsync": {
      const output = mapAsync(input.pull(), node, index, partition, task);
      return task.pipeline(blaming(output, callSite, task), callSite);
    }
    case "partition":
      return applyPartitionFunction([input], step.name, context, args, callSite, task);
    case "summary": {
      const operator = summaries[step.name] as Operator<Summary<unknown>>;
      const summary = operator(context, ...args);
      return drainInto("add", summary, () => [summary.result()]);
    }
    case "fold": {
      const fold = { f: args[0], value: args[1], isEmpty: args.length === 1 };
      return drainInto("fold", fold, () => (fold.isEmpty ? [] : [fold.value]));
    }
    case "save":
      return task.pipeline(flowOf(save(input, step.spec, callSite, task)), callSite);
    default: {
      const f = step.name
        ? (recordFunctions[step.name] as Operator<unknown>)(context, ...args)
        : args[0];
      const constant = step.name === "constant" ? { value: args[0] } : undefined;
      return input.with({ kind: step.kind, f, constant, callSite, sourceKey });
    }
  }
}

async function save(
  input: Pipeline,
  spec: OutputSpec,
  callSite: string,
  task: RunningTask,
): Promise<Cursor> {
  const { openPart } = await import("../io/write.ts");
  const writer = await openPart(spec, task.description.partitionId, {
    workspace: task,
    files: task.host.files,
    metrics: task.metrics.outputMetrics,
    onClose: (release) => task.onClose(release),
  });
  await input.drain({ kind: "add", target: writer, callSite });
  return cursorOver(spec.shuffle === "map" ? writer.pieces!() : [writer.close()]);
}
