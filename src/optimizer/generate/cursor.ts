import type { Batch, BatchCursor } from "../../io/batch.ts";
import { type Cursor, END } from "../../records/cursor.ts";
import type { BlameStep } from "./compile.ts";

/** The sink of a chain that is pulled. It holds one record, and the loop stops once it is filled. */
export class Slot {
  record: unknown = END;

  add(record: unknown): void {
    this.record = record;
  }
}

/** Runs a batch's rows from `row` on, and returns the first that it has not run. */
export type BatchLoop = (batch: Batch, row: number) => number;

/** Gives the records of a chain with no flatMap, each computed only when it is asked for. */
export class RewrittenCursor implements Cursor {
  private batch: Batch | undefined;
  private loop: BatchLoop | undefined;
  private row = 0;

  constructor(
    private readonly source: BatchCursor,
    private readonly slot: Slot,
    private readonly loopFor: (batch: Batch) => BatchLoop,
    private readonly runRecord: (record: unknown) => void,
    private readonly blame: BlameStep,
  ) {}

  next(): unknown {
    const { slot } = this;
    slot.record = END;
    while (slot.record === END) {
      const { batch } = this;
      if (batch !== undefined && this.row < batch.end) this.row = this.loop!(batch, this.row);
      else if (!this.advance()) break;
    }
    return slot.record;
  }

  /** How many records the source has given that the chain has not come to. */
  get unread(): number {
    return this.batch === undefined ? 0 : this.batch.end - this.row;
  }

  private advance(): boolean {
    let record: unknown;
    try {
      this.batch = this.source.nextBatch();
      if (this.batch === undefined) record = this.source.next();
    } catch (error) {
      throw this.blame(error, -1);
    }
    if (this.batch !== undefined)
      [this.loop, this.row] = [this.loopFor(this.batch), this.batch.start];
    else if (record !== END) this.runRecord(record);
    return record !== END;
  }
}
