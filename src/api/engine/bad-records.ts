import type { TaskReport } from "../../executor/task.ts";
import { SparkException } from "../../records/errors.ts";

/** The records that `onBadRecord: "skip"` passed over, in one pass through the input. */
export class BadRecords {
  count = 0;
  private recordsRead = 0;
  private first: TaskReport | undefined;

  add(report: TaskReport): void {
    this.recordsRead += report.recordsRead;
    this.count += report.skipped.count;
    if (report.skipped.count === 0) return;
    const { first } = this;
    const order =
      first && (report.stageId - first.stageId || report.partitionId - first.partitionId);
    if (order === undefined || order < 0) this.first = report;
  }

  refuseIfAll(): void {
    if (this.count === 0 || this.recordsRead > 0) return;
    throw new SparkException(
      `Every record of the input was bad (${this.count} in all), so the format or the options ` +
        `are probably wrong. The first: ${this.first!.skipped.first}`,
    );
  }

  get summary(): string {
    const records = this.count === 1 ? "record" : "records";
    return `Skipped ${this.count} bad ${records}. The first: ${this.first!.skipped.first}`;
  }
}
