/**
 * Rows of four numbers, sorted by the first two and kept in a few runs, of which the large ones are
 * files. Adding rows costs what sorting them costs, and finding one takes a read for each run.
 */
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";

export const ROW = 4;
const ROW_BYTES = ROW * Float64Array.BYTES_PER_ELEMENT;
/** Memory holds the first row of each page. */
const PAGE_ROWS = 64;
/** A run up to this size stays in memory, and a merge moves this many rows at a time. */
const BLOCK_ROWS = 1 << 14;
const MOST_RUNS = 16;

export class Run {
  size = 0;
  /** The rows that were loaded last. */
  rows = new Float64Array(0);
  private loadedFrom = 0;
  private loadedTo = 0;
  private readonly fences: number[] = [];
  private file: { readonly path: string; readonly fd: number } | undefined;

  constructor(
    capacity: number,
    private readonly folder: string,
  ) {
    if (capacity <= BLOCK_ROWS) return;
    const path = join(this.folder, `journal-index-${crypto.randomUUID()}`);
    this.file = { path, fd: openSync(path, "wx+", 0o600) };
  }

  /** A run in memory gets all its rows at once. */
  append(rows: Float64Array): void {
    const count = rows.length / ROW;
    for (let row = 0; row < count; row += PAGE_ROWS) {
      this.fences.push(rows[row * ROW], rows[row * ROW + 1]);
    }
    this.size += count;
    if (this.file) return writeFileSync(this.file.fd, rows);
    this.rows = rows.slice();
    this.loadedTo = count;
  }

  /** Returns where the row starts in `rows`. */
  load(row: number, count = PAGE_ROWS): number {
    if (row < this.loadedFrom || row >= this.loadedTo) {
      if (this.rows.length !== count * ROW) this.rows = new Float64Array(count * ROW);
      const from = row - (row % PAGE_ROWS);
      const bytes = Math.min(count, this.size - from) * ROW_BYTES;
      this.loadedTo = 0;
      if (readSync(this.file!.fd, this.rows, 0, bytes, from * ROW_BYTES) < bytes)
        throw new Error(`${this.file!.path} was cut short`);
      this.loadedFrom = from;
      this.loadedTo = from + bytes / ROW_BYTES;
    }
    return (row - this.loadedFrom) * ROW;
  }

  /** The first row that is not before these two numbers, or `size`. */
  lowerBound(first: number, second: number): number {
    const { fences } = this;
    const page = countBefore(fences, 0, 2, fences.length / 2, first, second) - 1;
    if (page < 0) return 0;
    const start = page * PAGE_ROWS;
    const at = this.load(start);
    const count = Math.min(PAGE_ROWS, this.size - start);
    return start + countBefore(this.rows, at, ROW, count, first, second);
  }

  remove(): void {
    if (this.file === undefined) return;
    closeSync(this.file.fd);
    unlinkSync(this.file.path);
  }
}

function countBefore(
  numbers: ArrayLike<number>,
  start: number,
  stride: number,
  count: number,
  first: number,
  second: number,
): number {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const at = start + middle * stride;
    if ((numbers[at] - first || numbers[at + 1] - second) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class SortedRuns {
  /** The oldest first. Rows that tie stay in the order in which they were added. */
  runs: Run[] = [];

  constructor(private readonly folder: string) {}

  async add(rows: Float64Array): Promise<void> {
    if (rows.length === 0) return;
    const order = new Uint32Array(rows.length / ROW).map((_, row) => row * ROW);
    order.sort((a, b) => rows[a] - rows[b] || rows[a + 1] - rows[b + 1] || a - b);
    let next = 0;
    const run = await this.write(order.length, (block, at) => {
      for (let i = 0; i < ROW; i++) block[at + i] = rows[order[next] + i];
      next++;
    });
    if (this.runs.push(run) >= MOST_RUNS) await this.compact();
  }

  /** Merges the newest runs, until each run is more than twice the size of all later ones. */
  async compact(): Promise<void> {
    let [start, size, later] = [this.runs.length, 0, 0];
    for (const [index, run] of [...this.runs.entries()].reverse()) {
      if (run.size <= 2 * later) [start, size] = [index, later + run.size];
      later += run.size;
    }
    const merged = this.runs.slice(start);
    if (merged.length === 0) return;
    const heads = merged.map((run) => ({ run, row: 0, at: run.load(0, BLOCK_ROWS) }));
    const run = await this.write(size, (block, at) => {
      let least = heads[0];
      for (const head of heads) {
        const [a, b] = [head.run.rows, least.run.rows];
        if ((a[head.at] - b[least.at] || a[head.at + 1] - b[least.at + 1]) < 0) least = head;
      }
      for (let i = 0; i < ROW; i++) block[at + i] = least.run.rows[least.at + i];
      if (++least.row < least.run.size) least.at = least.run.load(least.row, BLOCK_ROWS);
      else heads.splice(heads.indexOf(least), 1);
    });
    this.runs = [...this.runs.slice(0, start), run];
    for (const old of merged) old.remove();
  }

  close(): void {
    for (const run of this.runs.splice(0)) run.remove();
  }

  private async write(size: number, fill: (block: Float64Array, at: number) => void): Promise<Run> {
    const run = new Run(size, this.folder);
    const block = new Float64Array(Math.min(size, BLOCK_ROWS) * ROW);
    while (run.size < size) {
      const end = Math.min(size - run.size, BLOCK_ROWS) * ROW;
      for (let at = 0; at < end; at += ROW) fill(block, at);
      run.append(block.subarray(0, end));
      // The driver has other tasks to serve.
      await nextTurn();
    }
    return run;
  }
}
