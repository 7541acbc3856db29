// Short forms of a result, which the peers print in the same way.
import type { RDD } from "vonk";

export function pairsText(pairs: [unknown, unknown][]): string {
  return pairs.map(([key, value]) => `${key}:${value}`).join(",");
}

/** The ten keys with the largest counts. */
export async function topTen(counts: RDD<[string, number]>): Promise<string> {
  return pairsText(await counts.takeOrdered(10, (a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)));
}

/** A small result in full, in the order of its keys. */
export async function allTotals(totals: RDD<[string, number]>): Promise<string> {
  return pairsText((await totals.collect()).sort((a, b) => (a[0] < b[0] ? -1 : 1)));
}

/** A large result's size, sum and a checksum that changes if an amount moves to another key. */
export async function summary<K>(totals: RDD<[K, number]>): Promise<string> {
  const [keys, sum, check] = await totals
    .map(([, total]) => [1, total, (total % 1009) ** 2])
    .reduce((a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
  return `keys:${keys},sum:${sum},check:${check}`;
}
