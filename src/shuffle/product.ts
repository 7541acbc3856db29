import { type Cursor, cursorOver, END } from "../records/cursor.ts";
import type { RecordBuffer } from "./buffers.ts";

/** Every left record paired with every record of the buffer. */
export class Product implements Cursor {
  private left: unknown;
  private rights: Cursor = cursorOver([]);

  constructor(
    private readonly lefts: Cursor,
    private readonly buffer: RecordBuffer,
  ) {}

  next(): unknown {
    for (;;) {
      const right = this.rights.next();
      if (right !== END) return [this.left, right];
      if ((this.left = this.lefts.next()) === END) return END;
      this.rights = this.buffer.open();
    }
  }
}
