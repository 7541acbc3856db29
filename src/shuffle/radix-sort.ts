import type { SortKeys } from "./sort-keys.ts";

/** Fewer rows than this sort faster by insertion than by counting. */
const INSERTION_ROWS = 48;

/**
 * The numbers of the keys in their sorted order, equal keys in the order of their numbers.
 * It sorts by four bytes of each key, and then each run of equal words by the next four.
 */
export function sortedOrder(keys: SortKeys): Int32Array {
  const sorter = new WordSorter(keys.count);
  const { order, words } = sorter;
  for (let i = 0; i < keys.count; i++) order[i] = i;
  const runs = keys.count > 1 ? [0, keys.count, 0] : [];
  while (runs.length > 0) {
    const offset = runs.pop()!;
    const end = runs.pop()!;
    const start = runs.pop()!;
    for (let i = start; i < end; i++) words[i] = wordAt(keys, order[i], offset);
    sorter.sort(start, end);
    for (let first = start, next = start; first < end; first = next) {
      while (next < end && words[next] === words[first]) next++;
      const goesOn = next - first > 1 && lengthOf(keys, order[first]) > offset + 4;
      if (goesOn) runs.push(first, next, offset + 4);
    }
  }
  return order;
}

function lengthOf(keys: SortKeys, key: number): number {
  return keys.starts[key + 1] - keys.starts[key];
}

/** With its top bit flipped, so that words compare as signed integers, which V8 keeps unboxed. */
function wordAt(keys: SortKeys, key: number, offset: number): number {
  const word = keys.view.getInt32(keys.starts[key] + offset) ^ (1 << 31);
  const pastEnd = offset + 4 - lengthOf(keys, key);
  return pastEnd > 0 ? word & (-1 << (pastEnd * 8)) : word;
}

/** A stable sort of a range of `words`, which moves `order` along with them. */
class WordSorter {
  readonly order: Int32Array;
  readonly words: Int32Array;
  private readonly spareOrder: Int32Array;
  private readonly spareWords: Int32Array;
  private readonly counts = new Int32Array(256);

  constructor(count: number) {
    this.order = new Int32Array(count);
    this.words = new Int32Array(count);
    this.spareOrder = new Int32Array(count);
    this.spareWords = new Int32Array(count);
  }

  sort(start: number, end: number): void {
    if (end - start < INSERTION_ROWS) return this.sortByInsertion(start, end);
    let differingBits = 0;
    for (let i = start; i < end; i++) differingBits |= this.words[i] ^ this.words[start];
    for (let shift = 0; shift < 32; shift += 8) {
      if ((differingBits >>> shift) & 0xff) this.sortByByte(start, end, shift);
    }
  }

  private sortByByte(start: number, end: number, shift: number): void {
    const { order, words, spareOrder, spareWords, counts } = this;
    const flip = shift === 24 ? 0x80 : 0;
    counts.fill(0);
    for (let i = start; i < end; i++) counts[((words[i] >> shift) & 0xff) ^ flip]++;
    for (let byte = 0, at = start; byte < 256; byte++) {
      const count = counts[byte];
      counts[byte] = at;
      at += count;
    }
    for (let i = start; i < end; i++) {
      const at = counts[((words[i] >> shift) & 0xff) ^ flip]++;
      spareOrder[at] = order[i];
      spareWords[at] = words[i];
    }
    order.set(spareOrder.subarray(start, end), start);
    words.set(spareWords.subarray(start, end), start);
  }

  private sortByInsertion(start: number, end: number): void {
    const { order, words } = this;
    for (let i = start + 1; i < end; i++) {
      const word = words[i];
      const key = order[i];
      let at = i;
      for (; at > start && words[at - 1] > word; at--) {
        words[at] = words[at - 1];
        order[at] = order[at - 1];
      }
      words[at] = word;
      order[at] = key;
    }
  }
}
