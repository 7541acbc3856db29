import { concatenate, type Cursor, END } from "../records/cursor.ts";
import { Buckets, MAX_DEPTH } from "./buckets.ts";
import { GroupedRows, groupTooLarge, onlyKey } from "./grouped-rows.ts";
import { BATCH } from "./key-table.ts";
import type { BlockSource } from "../storage/blocks.ts";
import type { Workspace } from "./workspace.ts";

const INSTEAD = "Use reduceByKey or aggregateByKey, which never hold a whole group";

/** On the heap a value takes about twice its encoded size, and its place in the array. */
const decodedBytes = (encodedBytes: number): number => encodedBytes * 2 + 8;

/** `[key, values]` for one input; `[key, [values, values…]]` for several. */
export function group(inputs: readonly BlockSource[], workspace: Workspace, depth = 0): Cursor {
  const groups = groupInMemory(inputs, workspace, depth);
  if (groups !== undefined) return groups;
  const key = onlyKey(inputs, workspace);
  if (depth >= MAX_DEPTH || (key && depth >= 2)) throw groupTooLarge(key?.[0], INSTEAD);
  // A single key would land in a single bucket, so spilling would gain nothing.
  if (key) return group(inputs, workspace, depth + 1);
  const sides = inputs.map((input) => Buckets.of(input, workspace, depth));
  return concatenate(Buckets.zip(sides), (bucket) => group(bucket, workspace, depth + 1));
}

/** Undefined if the inputs do not fit. */
export function groupInMemory(
  inputs: readonly BlockSource[],
  workspace: Workspace,
  depth: number,
): Cursor | undefined {
  const rows = GroupedRows.load(inputs, workspace, depth, true);
  return rows && new Groups(rows, inputs.length, workspace);
}

class Groups implements Cursor {
  private entry = 0;
  private readonly maxRows: number;

  constructor(
    private readonly rows: GroupedRows,
    private readonly inputs: number,
    workspace: Workspace,
  ) {
    this.maxRows = workspace.maxGroupBytes / decodedBytes(rows.bytesPerRow);
  }

  get size(): number {
    return this.rows.table.size;
  }

  next(): unknown {
    const { rows, inputs } = this;
    if (this.entry >= rows.table.size) {
      rows.release();
      return END;
    }
    const key = rows.table.keyOf(this.entry);
    const first = this.entry++ * inputs;
    if (rows.starts[first + inputs] - rows.starts[first] > this.maxRows) {
      throw groupTooLarge(key, INSTEAD);
    }
    if (inputs === 1) return [key, this.valuesOf(first)];
    const sides = [];
    for (let input = 0; input < inputs; input++) sides.push(this.valuesOf(first + input));
    return [key, sides];
  }

  private valuesOf(group: number): unknown[] {
    const start = this.rows.starts[group];
    const values = new Array<unknown>(this.rows.starts[group + 1] - start);
    for (let i = 0; i < values.length; i++) {
      const row = start + i;
      if (row % BATCH === 0) this.rows.prefetchFrom(row);
      values[i] = this.rows.valueAt(row);
    }
    return values;
  }
}
