/** Finds out why a stage's tasks have to run, from a note that the last run left of that stage. */
import { stageNodes } from "../plan/stages.ts";
import type { Stage } from "../scheduler/stage.ts";
import { digestOf } from "./digest.ts";
import type { Part } from "./plan-fingerprints.ts";
import type { Services } from "./services.ts";
import type { TaskReads } from "./units.ts";

interface StageNote {
  readonly parts: readonly string[];
  readonly inputs: ReadonlySet<string>;
}

/** Past this many, reasons are counted together. */
const MOST_REASONS = 4;

export class Reasons {
  private readonly counts = new Map<string, number>();
  private readonly inputs = new Set<string>();
  /** Only the first file that has changed is named. */
  private firstFile: string | undefined;
  private readonly key: string;
  private readonly parts: readonly Part[];
  private readonly earlier: StageNote | undefined;
  /** What has changed for all of the stage's tasks. */
  private readonly change: string | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly services: Services,
  ) {
    const { prints, entries, places, units } = services;
    const { plan, shuffle } = stage;
    const nodes = stageNodes(plan, stage.node).reverse();
    this.parts = [
      ...nodes.flatMap((node) => prints.ofNode(node).parts),
      ...(shuffle ? prints.ofShuffle(shuffle).parts : []),
      ...units.surroundingsOf(plan, nodes, shuffle, []).parts,
    ];
    const { scope, shape } = places.ofStage(stage);
    this.key = units.keyOf(`note ${scope} ${shape}`, String(stage.id));
    const note = entries.read<StageNote>(this.key);
    const earlier = (this.earlier = note === "damaged" ? undefined : note);
    const changed = this.parts.find(({ digest }, at) => earlier?.parts[at] !== digest);
    this.change = earlier ? changed?.reason : "no earlier run had a stage with these steps";
  }

  /** Notes all that a task reads, for the next run, and returns it. */
  noteInputs({ reads, origins, inputs }: TaskReads): Part[] {
    const { prints, folder } = this.services;
    const stored = [...origins].map(([at, { origin }]) => {
      const isSlice = reads[at].kind === "published";
      const what = isSlice ? "its part of the collection" : "its input from an earlier stage";
      return { reason: `${what} changed`, digest: origin };
    });
    const all = [...inputs.flat(), ...stored];
    const positions = reads.map((read) => read.kind === "compute" && prints.positionOf(read));
    const digest = digestOf(folder.salt, positions, ...all.slice(0, 1).map((it) => it.digest));
    all.push({ reason: "it depends on its place among the partitions, which changed", digest });
    for (const part of all) this.inputs.add(part.digest);
    return all;
  }

  /** Counts a task that has to run. `known` is the reason, if its entry gave one. */
  add(inputs: readonly Part[], known: string | undefined, hasCache: boolean): void {
    const changed = inputs.filter(({ digest }) => !this.earlier?.inputs.has(digest));
    const file = changed.find(({ isFile }) => isFile)?.reason;
    this.firstFile ??= file;
    const ofFile =
      file === this.firstFile ? file : file && "more input files are new or have changed";
    const ofInput = ofFile ?? changed[0]?.reason ?? "no earlier run finished it";
    let reason = known ?? this.change ?? ofInput;
    if (hasCache) reason += ", but what it cached is reused";
    if (!this.counts.has(reason) && this.counts.size >= MOST_REASONS) reason = "other changes";
    this.counts.set(reason, (this.counts.get(reason) ?? 0) + 1);
  }

  /** Posts the stage's event, and leaves the note for the next run. */
  announce(reusedTasks: number): void {
    const { stage, key, inputs } = this;
    const { bus, entries, places, pruning, tryWrite } = this.services;
    const place = places.ofStage(stage);
    const note: StageNote = { parts: this.parts.map(({ digest }) => digest), inputs };
    pruning.reached(stage, place);
    entries.markUsed(key);
    // A later attempt at a stage knows only some of its inputs.
    if (this.counts.size > 0 && stage.info.submissionTime === undefined)
      tryWrite(() => entries.write(key, place, note));
    const reasons = [...this.counts].map(([reason, tasks]) => {
      return { reason: bus.secrets.redactor()(reason), tasks };
    });
    bus.post("onStageResumed", { stageId: stage.id, name: stage.info.name, reusedTasks, reasons });
  }
}
