/** Says on stderr what was reused, and why the rest was not. */
import type { SparkEvents, SparkListener } from "../events/events.ts";

/** A loop has a stage in every round. The report lists them all. */
const MOST_LINES = 20;

export class ResumeMessages implements SparkListener {
  private readonly printed = new Set<string>();
  private reused = 0;
  private total = 0;

  constructor(
    private readonly folder: string,
    private readonly wasEmpty: boolean,
    private readonly print: (line: string) => void,
  ) {}

  onStageResumed({ name, reusedTasks, reasons }: SparkEvents["onStageResumed"]): void {
    const total = reasons.reduce((sum, { tasks }) => sum + tasks, reusedTasks);
    this.reused += reusedTasks;
    this.total += total;
    const why = reasons.map(({ reason, tasks }) => `${tasks} to run: ${reason}`);
    const line = `${[`${name}: reused ${reusedTasks} of ${tasksIn(total)}`, ...why].join("; ")}.`;
    if (this.wasEmpty || this.printed.has(line) || this.printed.size === MOST_LINES) return;
    this.printed.add(line);
    this.print(line);
  }

  onApplicationEnd(): void {
    if (this.total === 0) return;
    const why = this.wasEmpty ? ", which held no finished work" : "";
    this.print(`Reused ${this.reused} of ${tasksIn(this.total)} from ${this.folder}${why}.`);
  }
}

function tasksIn(count: number): string {
  return count === 1 ? "1 task" : `${count} tasks`;
}
