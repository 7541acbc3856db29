/** Sizes at scale 1 that a workload, its input and its expected answer must agree on. */
export const SIZES = {
  largeLines: 27_000_000,
  smallFiles: 200_000,
  smallObjects: 1000,
  lineageSteps: 10_000,
  unionParts: 5_000,
  shufflePartitions: 10_000,
  journalled: 10_000_000,
  parallelized: 20_000_000,
};

export function scaled(size: number, scale: number): number {
  return Math.max(1, Math.round(size * scale));
}
