import type { Block } from "../../records/codec/format.ts";
import type { KeptResults } from "../../resume/services.ts";
import type { ResultStream } from "../result-stream.ts";

interface Pending extends Omit<KeptResults, "blocks"> {
  readonly index: number;
  readonly blocks: Iterator<Block>;
}

/** Reads the results of reused tasks into a job's stream, no faster than they are taken. */
export class KeptResultsFeed {
  /** In the order of the job's partitions. */
  private pending: Pending[] = [];

  constructor(
    private readonly results: ResultStream,
    private readonly fail: (error: Error) => void,
  ) {}

  add(index: number, kept: KeptResults): void {
    const at = this.pending.findLastIndex((other) => other.index < index) + 1;
    this.pending.splice(at, 0, { ...kept, index, blocks: kept.blocks[Symbol.iterator]() });
    this.feed();
  }

  feed(): void {
    const { results } = this;
    try {
      for (let first; (first = this.pending[0]) && results.hasRoomFor(first.index);) {
        const { index, taskId, blocks, total } = first;
        const next = blocks.next();
        if (next.done) this.pending.shift();
        if (next.done) results.succeed(index, taskId, total);
        else results.add(index, taskId, next.value);
      }
    } catch (error) {
      this.clear();
      this.fail(error as Error);
    }
  }

  clear(): true {
    this.pending = [];
    return true;
  }
}
