import type { SparkListener } from "../events/events.ts";
import { stageFraction, type StageStatus } from "../events/status.ts";
import type { StatusStore } from "../events/status-store.ts";
import { stageBarText, type StageProgress } from "./stage-bar-text.ts";
import { StatusLine, terminalWidth } from "./status-line.ts";
import { recordsDone, Throughput } from "./throughput.ts";

/** As in Spark, a stage shows once it has run this long, so that short jobs print nothing. */
const FIRST_DELAY_MS = 500;
const REFRESH_MS = 200;

/** Spark's stage bar: a view of a status store. Add it to the bus after that store. */
export class StageBar implements SparkListener {
  /** A process has one terminal, so the bars of all its contexts share one line. */
  private static readonly open = new Set<StageBar>();
  private static line: StatusLine | undefined;

  private timer: NodeJS.Timeout | undefined;
  private refreshedAt = 0;

  constructor(private readonly status: StatusStore) {
    StageBar.open.add(this);
    StageBar.line ??= new StatusLine();
  }

  onJobStart(): void {
    this.timer ??= setInterval(() => this.refresh(), REFRESH_MS).unref();
  }

  /** Tasks that run inside the driver can keep the timer from firing. */
  onTaskEnd(): void {
    if (Date.now() - this.refreshedAt > 2 * REFRESH_MS) this.refresh();
  }

  onTaskProgress(): void {
    this.onTaskEnd();
  }

  onJobEnd(): void {
    if (this.status.activeJobs().length === 0) this.stopTimer();
    this.refresh();
  }

  close(): void {
    this.stopTimer();
    StageBar.open.delete(this);
    if (StageBar.open.size > 0) return this.refresh();
    StageBar.line?.close();
    StageBar.line = undefined;
  }

  private stopTimer(): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private refresh(): void {
    const now = (this.refreshedAt = Date.now());
    const stages = [...StageBar.open]
      .filter((bar) => bar.timer !== undefined)
      .flatMap((bar) => bar.status.activeStages())
      .filter(({ info }) => now - (info.submissionTime ?? now) > FIRST_DELAY_MS);
    StageBar.line?.show(
      stageBarText(
        stages.map((stage) => progressOf(stage, now)),
        terminalWidth(),
      ),
    );
  }
}

const throughput = new Throughput();

function progressOf(stage: StageStatus, now: number): StageProgress {
  const { records: recordsPerSecond, timeLeft } = throughput.of(stage, now);
  return {
    stageId: stage.info.stageId,
    finished: stage.finishedTasks,
    running: stage.runningTasks.size,
    total: stage.info.numTasks,
    fraction: stageFraction(stage),
    records: recordsDone(stage),
    recordsPerSecond,
    timeLeft,
  };
}
