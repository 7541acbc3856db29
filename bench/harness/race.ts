import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { prepareInputs } from "../data/folder.ts";
import type { Workload } from "./catalogue.ts";
import type { Contender } from "./contenders.ts";
import { measure, type Measurement } from "./measure.ts";

export interface RaceOptions {
  readonly root: string;
  readonly scale: number;
  readonly runs: number;
  onRun(workload: string, label: string, outcome: Measurement | Error): void;
}

/** One contender's runs of one workload. */
export interface Entry {
  readonly label: string;
  readonly runs: Measurement[];
  /** An entry with a fault shows no figures. */
  fault?: "failed" | "answers differ";
}

export interface Race {
  readonly workload: string;
  readonly entries: readonly Entry[];
}

/** Runs the contenders in turns, so that a slow spell of the machine falls on all of them. */
export async function race(
  workload: Workload,
  contenders: readonly Contender[],
  options: RaceOptions,
): Promise<Race> {
  const { root } = options;
  const lanes = contenders
    .filter(({ only }) => only?.includes(workload.name) ?? true)
    .map((contender) => {
      const scale = Number((options.scale * (contender.growth ?? 1)).toPrecision(6));
      const entry: Entry = { label: contender.label, runs: [] };
      return { contender, scale, entry, data: prepareInputs(root, scale, workload.inputs) };
    });

  for (let round = 0; round < options.runs; round++) {
    for (const { contender, scale, entry, data } of lanes) {
      if (entry.fault || (contender.once && round > 0)) continue;
      await contender.prepare?.(workload, data);
      const scratch = mkdtempSync(join(root, "run-"));
      const out = join(scratch, "out");
      const command = contender.command(workload, { root, data, out, scale });
      contender.rehearse?.(command, scratch);
      const outcome = await measure(command, scratch, out).catch((error: Error) => error);
      rmSync(scratch, { recursive: true, force: true });
      if (outcome instanceof Error) entry.fault = "failed";
      else entry.runs.push(outcome);
      options.onRun(workload.name, entry.label, outcome);
    }
  }

  for (const scale of new Set(lanes.map((lane) => lane.scale))) {
    const entries = lanes.filter((lane) => lane.scale === scale).map((lane) => lane.entry);
    checkAnswers(entries, workload.expected?.(scale));
  }
  return { workload: workload.name, entries: lanes.map((lane) => lane.entry) };
}

/** Every run on the same input must give the same answer. Nothing tells which side is wrong. */
function checkAnswers(entries: readonly Entry[], expected: string | undefined): void {
  const answers = new Set(
    entries.flatMap(({ label, runs }) => runs.map((run) => `${label}: ${run.digest}`)),
  );
  const digests = new Set(entries.flatMap(({ runs }) => runs.map((run) => run.digest)));
  if (expected !== undefined) {
    digests.add(expected);
    answers.add(`expected: ${expected}`);
  }
  if (digests.size <= 1) return;
  console.error(["The answers differ:", ...answers].join("\n  "));
  for (const entry of entries) entry.fault ??= "answers differ";
}
