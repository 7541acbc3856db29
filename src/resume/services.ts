import type { ListenerBus } from "../events/listener-bus.ts";
import type { TaskDescription, TaskReport } from "../executor/task.ts";
import type { RecordClasses } from "../records/classes.ts";
import type { Block } from "../records/codec/format.ts";
import type { Stage } from "../scheduler/stage.ts";
import type { Entries } from "./entries.ts";
import type { ResumeFolder } from "./folder.ts";
import type { Origins, RunFiles } from "./origins.ts";
import type { Places } from "./places.ts";
import type { PlanFingerprints } from "./plan-fingerprints.ts";
import type { Pruning } from "./pruning.ts";
import type { KeptFile } from "./stored.ts";
import type { Units } from "./units.ts";

/** What `--resume` needs of the backend that runs the tasks. */
export interface ResumeHost extends RunFiles {
  readonly addedFiles: string;
  limitOf(stage: Stage): TaskDescription["limit"];
  report(stage: Stage, report: TaskReport): void;
  warnOnce(message: string, key: string): void;
  /** Gives a job the results of a reused task. */
  deliver(stage: Stage, output: number, results: KeptResults): void;
}

export interface KeptResults {
  readonly taskId: number;
  readonly blocks: Iterable<Block>;
  readonly total: number;
}

/** What the finder and the keeper of one run share. */
export interface Services {
  readonly host: ResumeHost;
  readonly folder: ResumeFolder;
  readonly entries: Entries;
  readonly prints: PlanFingerprints;
  readonly units: Units;
  readonly origins: Origins;
  readonly places: Places;
  readonly pruning: Pruning;
  /** The reused files of saves that have been checked only by their stamps. */
  readonly unread: KeptFile[];
  readonly classes: RecordClasses;
  readonly bus: ListenerBus;
  /** Runs a write to the folder. If that fails it warns and gives false: the job can go on. */
  tryWrite(write: () => void): boolean;
}
