import { complete, draftsOf } from "../../src/plan/draft.ts";
import { Lineage } from "../../src/plan/lineage.ts";
import { Materializations } from "../../src/plan/materializations.ts";
import { HashPartitioner } from "../../src/plan/partitioner.ts";
import { Planner } from "../../src/plan/planner.ts";
import { steps } from "../../src/plan/steps.ts";

/** Builds lineage and plans it, with no executor. It records what the planner asks of others. */
export class Planning {
  captures = 0;
  released = [];
  unpersisted = [];
  /** The shuffles and caches that have output, such as "shuffle 0". */
  written = new Set();
  preliminaryJobs = 0;
  materializations = new Materializations({
    storedSize: () => ({ partitions: 0, memoryBytes: 0, diskBytes: 0 }),
    hasOutput: ({ kind, id }) => this.written.has(`${kind} ${id}`),
    release: ({ kind, id }) => this.released.push(`${kind} ${id}`),
    unpersisted: (rddId) => this.unpersisted.push(rddId),
  });
  planner = new Planner(
    { capture: async () => ({ bytes: Buffer.of(this.captures++) }) } as never,
    this.materializations,
  );
  /** Keeps every draft reachable, so that garbage collection releases nothing during a test. */
  private drafts = [];
  private nextId = 0;

  node(definition) {
    const id = this.nextId++;
    return new Lineage(
      id,
      { id, name: "call", site: `call ${id}` },
      { className: "RDD", dependencies: [], ...definition },
    );
  }

  source(partitions = 2) {
    const head = { kind: "range", start: 0, step: 1, count: 10 };
    return this.node({ operation: { kind: "head", head }, countPartitions: () => partitions });
  }

  map(parent, step: object = steps.fused("map", String)) {
    const dependencies = [{ kind: "narrow", parent }];
    return this.node({ dependencies, operation: { kind: "steps", steps: [step] } });
  }

  union(...parents) {
    return this.node({
      dependencies: parents.map((parent) => ({ kind: "narrow", parent })),
      operation: { kind: "union" },
      countPartitions: () => parents.reduce((sum, parent) => sum + parent.numPartitions, 0),
    });
  }

  shuffle(parent) {
    const partitioner = new HashPartitioner(3);
    const dependencies = [{ kind: "shuffle", parent, partitioner, callSite: "shuffle" }];
    const operation = { kind: "head", head: { kind: "group" } };
    return this.node({ dependencies, operation, partitioner });
  }

  draft(lineage, scope?) {
    this.drafts.push(this.planner.draft(lineage, scope));
    return draftsOf(this.drafts.at(-1));
  }

  plan(lineage, scope?) {
    return complete(this.draft(lineage, scope).at(-1)!, async () => [this.preliminaryJobs++]);
  }
}

/** The ids of the RDDs in each node of a plan. */
export const rddIds = (plan) =>
  [...plan.nodes.values()].map(({ rdds }) => rdds.map(({ id }) => id));
