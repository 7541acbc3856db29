/** Decides whether an entry whose key fits may be used: all that its task saw must be as it was. */
import { join } from "node:path";
import { cached } from "../closure/analysis/values.ts";
import type { Stage } from "../scheduler/stage.ts";
import { digestOf } from "./digest.ts";
import type { Provenance } from "./entries.ts";
import { describeObserved, Observer } from "./observations.ts";
import type { TaskQuestion } from "./outside-reads.ts";
import type { Services } from "./services.ts";
import { hasChecksum, readValue, stampOf } from "./stored.ts";
import type { Observation } from "./task-resume.ts";

export const DAMAGED = "what was kept of it is damaged";

/** The digest of what a task's `TaskContext` answers. */
export function answerTo(
  salt: string,
  { stage: { node, firstJob }, partition }: { stage: Stage; partition: number },
  [question, argument]: readonly [TaskQuestion, string | undefined, ...unknown[]],
): string {
  const getLocalProperty = firstJob.properties[argument ?? ""];
  const answers = { partitionId: partition, numPartitions: node.numPartitions, getLocalProperty };
  return digestOf(salt, answers[question]);
}

/** Serves one stage, since an earlier one may have changed a file. */
export class Validity {
  private readonly traces = new Map<string, string | undefined>();
  private readonly observer: Observer;
  private readonly folder: Services["folder"];
  private readonly unread: Services["unread"];

  constructor(
    private readonly stage: Stage,
    { folder, host, prints, unread }: Services,
  ) {
    this.folder = folder;
    this.unread = unread;
    this.observer = new Observer({
      salt: folder.salt,
      addedFiles: host.addedFiles,
      variables: prints.variablesOf(stage.plan),
      workingFolder: () => prints.tableOf(stage.plan.classes).workingFolder,
    });
  }

  /** Why the entry cannot serve this partition, if it cannot. */
  objection(entry: Provenance, partition: number): string | undefined {
    for (const answer of entry.answers) {
      if (answerTo(this.folder.salt, { stage: this.stage, partition }, answer) !== answer[2])
        return `its TaskContext's ${answer[0]}() changed`;
    }
    for (const name of entry.traces) {
      const change = cached(this.traces, name, () => this.changeIn(name));
      if (change !== undefined) return change;
    }
    const touched = new Set(entry.files.filter((it) => stampOf(it.path) !== it.stamp));
    if (![...touched].every(hasChecksum)) return DAMAGED;
    for (const file of entry.files) if (!touched.has(file)) this.unread.push(file);
    return undefined;
  }

  private changeIn(name: string): string | undefined {
    const trace = readValue<Observation[]>(join(this.folder.data, name));
    if (trace === undefined) return DAMAGED;
    const changed = trace.find((seen) => !this.observer.holds(seen));
    return changed && `${describeObserved(changed)} changed`;
  }
}
