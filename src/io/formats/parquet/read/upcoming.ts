// Names the chunks of the next row groups, so that a remote file of many small groups does not
// cost a round trip for each.
import { merged } from "./file-bytes.ts";
import { chunksOf, type Extent, type Footer } from "./footer.ts";
import { rowsIn } from "./row-group.ts";
import type { Leaf } from "./schema.ts";
import type { Skipper } from "./skipping.ts";

const MOST_BYTES = 12 * 2 ** 20;
const MOST_EXTENTS = 32;

export class UpcomingChunks {
  private queue: (Extent & { readonly group: number })[] = [];
  private next = 0;

  constructor(
    private readonly footer: Footer,
    private readonly split: Extent,
    private readonly size: number,
    private readonly leaves: readonly Leaf[],
    private readonly skipper: Skipper | undefined,
  ) {}

  after(current: number): Extent[] {
    this.queue = this.queue.filter(({ group }) => group > current);
    this.next = Math.max(this.next, current + 1);
    let room = MOST_BYTES - bytesIn(this.queue);
    for (; this.next < this.footer.groups.length && this.queue.length < MOST_EXTENTS; this.next++) {
      const extents = this.extentsOf(this.next);
      if ((room -= bytesIn(extents)) < 0) break;
      this.queue.push(...extents.map((it) => ({ ...it, group: this.next })));
    }
    return this.queue;
  }

  /** None unless the split reads the whole group, as far as its statistics tell. */
  private extentsOf(index: number): Extent[] {
    const group = this.footer.groups[index];
    const own = rowsIn(group, this.split, this.size);
    if (own.end - own.start < Math.max(group.rows, 1)) return [];
    try {
      const chunkOf = chunksOf(this.footer, group, this.size);
      return this.skipper?.rejectsGroup(chunkOf) ? [] : merged(this.leaves.map(chunkOf));
    } catch {
      // The reader reports the damage, if it gets that far.
      return [];
    }
  }
}

function bytesIn(extents: readonly Extent[]): number {
  return extents.reduce((sum, { start, end }) => sum + end - start, 0);
}
