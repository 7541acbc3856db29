import { stageFraction, workingTime, type StageStatus } from "../events/status.ts";
import { recordsRead, sizesOf } from "../events/totals.ts";

/** Long enough to smooth over the gaps between tasks' reports, short enough to show a stall. */
const RATE_MS = 3000;
/** For the time left, and for records so slow that the short window has fewer than `FEW_RECORDS`. */
const HISTORY_MS = 30_000;
const FEW_RECORDS = 20;
/** The time left follows the recent speed once that is this many times lower than before. */
const SLOWDOWN = 10;

export interface Rate {
  readonly records: number;
  readonly bytes: number;
  /** In milliseconds. Only for a running stage that has been seen to move. */
  readonly timeLeft?: number;
}

interface Sample {
  /** The stage's working time, so that a wait for a core does not lower its rate. */
  readonly time: number;
  readonly records: number;
  readonly bytes: number;
  readonly fraction: number;
}

const START: Sample = { time: 0, records: 0, bytes: 0, fraction: 0 };

/** Each stage's read rate: recent for a running stage, and the average for one that has ended. */
export class Throughput {
  private readonly samples = new WeakMap<StageStatus, Sample[]>();

  of(stage: StageStatus, now: number): Rate {
    const { inputBytes, shuffleReadBytes } = sizesOf(stage.metrics);
    const latest: Sample = {
      time: workingTime(stage, now),
      records: recordsDone(stage),
      bytes: inputBytes + shuffleReadBytes,
      fraction: stageFraction(stage),
    };
    if (stage.state !== "active") return rateBetween(START, latest);

    const samples = this.samples.get(stage) ?? [START];
    this.samples.set(stage, samples);
    // The count falls when a task fails, and when one starts on the output of an aggregation.
    if (latest.records < samples.at(-1)!.records) samples.splice(0, Infinity, latest);
    if (latest.time > samples.at(-1)!.time) samples.push(latest);
    while (samples.length > 1 && latest.time - samples[1].time >= HISTORY_MS) samples.shift();
    const [oldest] = samples;
    const recent = samples.findLast(({ time }) => latest.time - time >= RATE_MS) ?? oldest;
    const added = latest.records - recent.records;
    const isSlow = added < FEW_RECORDS && latest.records - oldest.records < 10 * FEW_RECORDS;
    const speedSince = ({ fraction, time }: Sample): number =>
      (latest.fraction - fraction) / (latest.time - time);
    // A join loads one side in a moment, which says nothing about the functions that follow.
    const hasSlowed = speedSince(recent) > 0 && speedSince(recent) * SLOWDOWN < speedSince(oldest);
    const speed = speedSince(hasSlowed ? recent : oldest);
    return {
      ...rateBetween(isSlow ? oldest : recent, latest),
      timeLeft: speed > 0 && latest.fraction < 1 ? (1 - latest.fraction) / speed : undefined,
    };
  }
}

export function recordsDone({ metrics }: StageStatus): number {
  return metrics.recordsDone ?? recordsRead(sizesOf(metrics));
}

function rateBetween(from: Sample, to: Sample): Rate {
  const seconds = Math.max(1, to.time - from.time) / 1000;
  return {
    records: Math.max(0, to.records - from.records) / seconds,
    bytes: Math.max(0, to.bytes - from.bytes) / seconds,
  };
}
