import { equal } from "../records/equality.ts";
import { hashOf, scramble } from "../records/hash.ts";

/** A slot is three words of key and the entry's number plus one, so a lookup reads one cache line. */
const SLOT_WORDS = 4;
const INITIAL_SLOTS = 64;

/** The low byte of a slot's first word: the length of a packed string, or one of the kinds below. */
const MAX_PACKED_LENGTH = 11;
const INT32 = 12;
const FLOAT64 = 13;
/** Any other key is kept as a value. The slot holds its hash and its place in `others`. */
const OTHER = 14;

/** Roughly, for a short string or a small tuple. */
const BYTES_PER_OTHER_KEY = 96;

const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);
const codeUnits = Array.from({ length: MAX_PACKED_LENGTH + 1 }, (_, length) =>
  Array.from({ length }, () => 0),
);

/**
 * Numbers distinct keys 0, 1, 2… in the order in which they first appear, comparing by value.
 * It is an open-addressing table with numbers and short strings packed into its slots: about twice
 * as fast as a Map, invisible to the garbage collector, and not limited to 2^24 keys.
 */
export class KeyTable {
  size = 0;
  private slots = new Int32Array(INITIAL_SLOTS * SLOT_WORDS);
  private readonly others: unknown[] = [];
  private otherBytes = 0;
  private negativeZeroEntry = -1;
  private slotOfEntry: Int32Array | undefined;

  /** Counts the next doubling too, when that is near. */
  get bytes(): number {
    const isNearlyFull = this.size * SLOT_WORDS * 2 > this.slots.length;
    return this.slots.byteLength * (isNearlyFull ? 3 : 1) + this.otherBytes;
  }

  /** The key's entry. A new key gets the next number if `insert` is set, and -1 otherwise. */
  entryOf(key: unknown, insert: boolean): number {
    if (typeof key === "string") {
      const length = key.length;
      if (length > MAX_PACKED_LENGTH) return this.probeOther(key, insert);
      let first = length;
      let second = 0;
      let third = 0;
      let allBits = 0;
      for (let i = 0; i < length; i++) {
        const unit = key.charCodeAt(i);
        const shifted = unit << ((i + 1) << 3);
        allBits |= unit;
        if (i < 3) first |= shifted;
        else if (i < 7) second |= shifted;
        else third |= shifted;
      }
      return allBits < 256
        ? this.probe(first, second, third, insert)
        : this.probeOther(key, insert);
    }
    if (typeof key !== "number") return this.probeOther(key, insert);
    if ((key | 0) === key && key !== 0) return this.probe(INT32, key | 0, 0, insert);
    return this.probeRareNumber(key, insert);
  }

  /** The key of an entry, as it first appeared. No key may be added after the first call. */
  keyOf(entry: number): unknown {
    const slots = this.slots;
    const at = (this.slotOfEntry ??= this.locateEntries())[entry];
    const kind = slots[at] & 0xff;
    if (kind === INT32) return entry === this.negativeZeroEntry ? -0 : slots[at + 1];
    if (kind === OTHER) return this.others[slots[at + 2]];
    if (kind === FLOAT64) {
      floatWords[0] = slots[at + 1];
      floatWords[1] = slots[at + 2];
      return float[0];
    }
    const units = codeUnits[kind];
    for (let i = 1; i <= kind; i++) units[i - 1] = (slots[at + (i >> 2)] >>> (i << 3)) & 0xff;
    return String.fromCharCode(...units);
  }

  private probe(first: number, second: number, third: number, insert: boolean): number {
    const slots = this.slots;
    const mask = slots.length - SLOT_WORDS;
    for (let at = slotHash(first, second, third) & mask; ; at = (at + SLOT_WORDS) & mask) {
      const entry = slots[at + 3];
      if (entry === 0) return insert ? this.insertAt(at, first, second, third) : -1;
      if (slots[at] === first && slots[at + 1] === second && slots[at + 2] === third)
        return entry - 1;
    }
  }

  private probeRareNumber(key: number, insert: boolean): number {
    if (key === 0) {
      const sizeBefore = this.size;
      const entry = this.probe(INT32, 0, 0, insert);
      if (entry === sizeBefore && Object.is(key, -0)) this.negativeZeroEntry = entry;
      return entry;
    }
    // NaN has many bit patterns.
    if (key !== key) return this.probeOther(key, insert);
    float[0] = key;
    return this.probe(FLOAT64, floatWords[0], floatWords[1], insert);
  }

  private probeOther(key: unknown, insert: boolean): number {
    const hash = hashOf(key);
    const slots = this.slots;
    const mask = slots.length - SLOT_WORDS;
    let at = slotHash(OTHER, hash, 0) & mask;
    for (; slots[at + 3] !== 0; at = (at + SLOT_WORDS) & mask) {
      const isCandidate = slots[at + 1] === hash && slots[at] === OTHER;
      if (isCandidate && equal(key, this.others[slots[at + 2]])) return slots[at + 3] - 1;
    }
    if (!insert) return -1;
    this.otherBytes += BYTES_PER_OTHER_KEY;
    return this.insertAt(at, OTHER, hash, this.others.push(this.detach(key)) - 1);
  }

  /**
   * V8 makes a longer substring as a view that keeps its whole chunk of input alive, and the user
   * may reuse an array or object for the next key. So what is kept is a copy.
   */
  private detach(key: unknown): unknown {
    if (typeof key === "string") {
      this.otherBytes += key.length;
      return key.length < 13 ? key : ` ${key}`.slice(1);
    }
    if (typeof key !== "object" || key === null) return key;
    if (Array.isArray(key)) return key.map((item) => this.detach(item));
    if (Object.getPrototypeOf(key) !== Object.prototype) return key;
    const copy: Record<string, unknown> = { ...key };
    for (const name in copy) copy[name] = this.detach(copy[name]);
    return copy;
  }

  private insertAt(at: number, first: number, second: number, third: number): number {
    const slots = this.slots;
    slots[at] = first;
    slots[at + 1] = second;
    slots[at + 2] = third;
    slots[at + 3] = ++this.size;
    if (this.size * SLOT_WORDS > slots.length * 0.6) this.grow();
    return this.size - 1;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 2);
    const mask = slots.length - SLOT_WORDS;
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from + 3] === 0) continue;
      const third = old[from] === OTHER ? 0 : old[from + 2];
      let at = slotHash(old[from], old[from + 1], third) & mask;
      while (slots[at + 3] !== 0) at = (at + SLOT_WORDS) & mask;
      for (let word = 0; word < SLOT_WORDS; word++) slots[at + word] = old[from + word];
    }
    this.slots = slots;
  }

  private locateEntries(): Int32Array {
    const slotOfEntry = new Int32Array(this.size);
    for (let at = 0; at < this.slots.length; at += SLOT_WORDS) {
      if (this.slots[at + 3] !== 0) slotOfEntry[this.slots[at + 3] - 1] = at;
    }
    return slotOfEntry;
  }
}

function slotHash(first: number, second: number, third: number): number {
  const mixed = Math.imul(second ^ (second >>> 15), 0x9e3779b1) ^ Math.imul(third, 0x27d4eb2f);
  return scramble(first ^ mixed);
}
