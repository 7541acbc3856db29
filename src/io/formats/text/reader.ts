import type { End } from "../../../records/cursor.ts";
import type { Batch, BatchCursor, Layout } from "../../batch.ts";
import type { RecordOrigin, RecordReader, Split } from "../../reader.ts";
import { LineBatches, type Scan } from "../../text/line-batches.ts";
import { Lines } from "../../text/lines.ts";
import { ENDS } from "../../wasm/memory.ts";

const LINE: Layout = { kind: "slice", starts: 0, ends: 1 };

const wholeLines: Scan = (scanner, table) => {
  table.keep(scanner, ENDS + 1);
  return { layout: LINE, vectors: [table.starts, table.ends] };
};

export class TextReader implements RecordReader<string>, BatchCursor<string> {
  private readonly lines: Lines;
  private readonly batches: LineBatches;

  constructor(split: Split) {
    this.lines = new Lines(split);
    this.batches = new LineBatches(this.lines, wholeLines);
  }

  next(): string | End {
    return this.lines.next();
  }

  nextBatch(): Batch | undefined {
    return this.batches.nextBatch();
  }

  origin(): RecordOrigin {
    return this.lines.origin();
  }

  place(): string {
    return this.lines.place();
  }
}
