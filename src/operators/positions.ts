/** With a million partitions of this many records, a position is still a safe integer. */
const RECORDS_PER_PARTITION = 2 ** 33;

/** One number that sorts records by their partition, and then by their index in it. */
export function positionOf(partition: number, index: number): number {
  return partition * RECORDS_PER_PARTITION + index;
}
