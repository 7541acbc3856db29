/** Where in a job each node stands, whatever its functions are. It decides only what is pruned. */
import type { Plan, PlanNode } from "../plan/plan.ts";
import type { Stage } from "../scheduler/stage.ts";
import { digestOf } from "./digest.ts";
import type { Place } from "./entries.ts";

const DIGITS = 12;

export class Places {
  private readonly ofNodes = new Map<number, Place>();
  /** A checkpoint takes the place of the lineage that it has cut. */
  private readonly ofCheckpoints = new Map<number, Place>();

  constructor(
    private readonly salt: string,
    private readonly appName: string,
    private readonly isLimited: (stage: Stage) => boolean,
  ) {}

  ofNode(plan: Plan, { id }: PlanNode): Place {
    if (!this.ofNodes.has(id)) {
      // A plan lists each node after its parents.
      for (const node of plan.nodes.values())
        if (!this.ofNodes.has(node.id)) this.ofNodes.set(node.id, this.find(plan, node));
    }
    return this.ofNodes.get(id)!;
  }

  ofStage(stage: Stage): Place {
    const { plan, node, shuffle } = stage;
    const { scope, shape } = this.ofNode(plan, node);
    const last = node.steps.at(-1);
    const isForeach = last && "name" in last && last.name?.startsWith("foreach");
    const isSave = node.steps.some(({ kind }) => kind === "save");
    const kind = isForeach ? "foreach" : isSave ? "save" : "records";
    return { scope, shape: this.digest(shape, !shuffle, this.isLimited(stage)), kind };
  }

  private find(plan: Plan, node: PlanNode): Place {
    const { head, steps, inputs, cache } = node;
    const cut = head.kind === "checkpoint" && this.ofCheckpoints.get(cache!.id);
    if (cut) return cut;
    const parents = inputs.flatMap((input) => {
      if (input.kind === "published") return [];
      const id =
        input.kind === "narrow" ? input.nodeId : plan.shuffles.get(input.shuffleId)!.nodeId;
      return this.ofNodes.get(id)!;
    });
    const scopes = [...new Set(parents.map(({ scope }) => scope))].sort();
    const source = [this.appName, inputNameOf(node)];
    const operators = steps.map((step) => [step.kind, "name" in step && step.name]);
    const place: Place = {
      scope: scopes.length === 1 ? scopes[0] : this.digest(scopes.length > 0 ? scopes : source),
      shape: this.digest(
        head.kind,
        operators,
        parents.map(({ shape }) => shape),
      ),
      kind: "records",
    };
    if (cache?.isCheckpoint) this.ofCheckpoints.set(cache.id, place);
    return place;
  }

  private digest(...values: unknown[]): string {
    return digestOf(this.salt, values).slice(0, DIGITS);
  }
}

/** A reader's RDD is named for the path that it was given. */
function inputNameOf({ head, rdds }: PlanNode): string | undefined {
  return head.kind === "files" ? rdds.findLast((it) => it.name !== it.className)?.name : undefined;
}
