import { deflateRawSync, inflateRawSync } from "node:zlib";

/** A `ResultSet` as small, plain data. */
export interface PackedResults {
  readonly segments: readonly (readonly [name: string, bytes: number])[];
  readonly bits: Uint8Array;
}

/** Some of a journal's results, as a bit for each position of each segment. */
export class ResultSet {
  private readonly bitmaps = new Map<string, Uint8Array>();

  has(segment: string, position: number): boolean {
    const byte = this.bitmaps.get(segment)?.[Math.floor(position / 8)] ?? 0;
    return (byte & (1 << (position % 8))) !== 0;
  }

  add(segment: string, position: number): void {
    const index = Math.floor(position / 8);
    this.bitmapOf(segment, index + 1)[index] |= 1 << (position % 8);
  }

  addAll(results: PackedResults): void {
    this.combine(results, (own, other) => own | other);
  }

  deleteAll(results: PackedResults): void {
    this.combine(results, (own, other) => own & ~other);
  }

  pack(): PackedResults {
    return {
      segments: [...this.bitmaps].map(([name, bitmap]) => [name, bitmap.length]),
      bits: new Uint8Array(deflateRawSync(Buffer.concat([...this.bitmaps.values()]), { level: 1 })),
    };
  }

  private combine(results: PackedResults, merge: (own: number, other: number) => number): void {
    const bits = inflateRawSync(results.bits);
    let at = 0;
    for (const [name, bytes] of results.segments) {
      const bitmap = this.bitmapOf(name, bytes);
      for (let i = 0; i < bytes; i++) bitmap[i] = merge(bitmap[i], bits[at++]);
    }
  }

  private bitmapOf(segment: string, bytes: number): Uint8Array {
    const known = this.bitmaps.get(segment);
    if (known !== undefined && known.length >= bytes) return known;
    const grown = new Uint8Array(Math.max(bytes, 2 * (known?.length ?? 0)));
    if (known) grown.set(known);
    this.bitmaps.set(segment, grown);
    return grown;
  }
}
