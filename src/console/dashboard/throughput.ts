import { workingTime, type StageStatus } from "../../events/status.ts";
import { recordsRead, sizesOf } from "../../events/totals.ts";

/** Long enough to smooth over the gaps between tasks' reports, short enough to show a stall. */
const WINDOW_MS = 3000;

export interface Rate {
  readonly records: number;
  readonly bytes: number;
}

interface Sample extends Rate {
  /** The stage's working time, so that a wait for a core does not lower its rate. */
  readonly time: number;
}

/** Each stage's read rate: recent for a running stage, and the average for one that has ended. */
export class Throughput {
  private readonly samples = new WeakMap<StageStatus, Sample[]>();

  of(stage: StageStatus, now: number): Rate {
    const start = { time: 0, records: 0, bytes: 0 };
    const latest = { time: workingTime(stage, now), ...amountRead(stage) };
    if (stage.state !== "active") return rateBetween(start, latest);

    const samples = this.samples.get(stage) ?? [start];
    this.samples.set(stage, samples);
    if (samples.length === 1 || latest.time > samples.at(-1)!.time) samples.push(latest);
    while (latest.time - samples[1].time >= WINDOW_MS) samples.shift();
    return rateBetween(samples[0], latest);
  }
}

function amountRead(stage: StageStatus): Rate {
  const sizes = sizesOf(stage.metrics);
  return { records: recordsRead(sizes), bytes: sizes.inputBytes + sizes.shuffleReadBytes };
}

function rateBetween(from: Sample, to: Sample): Rate {
  const seconds = Math.max(1, to.time - from.time) / 1000;
  return {
    records: Math.max(0, to.records - from.records) / seconds,
    bytes: Math.max(0, to.bytes - from.bytes) / seconds,
  };
}
