// Finds the centres of k clusters:  vonk submit jobs/kmeans.ts jobs/data/points.txt 3
// Each line is a point: numbers with spaces between them.
import { defineJob } from "vonk";

type Point = number[];

const MAX_ROUNDS = 100;

function squaredDistance(a: Point, b: Point): number {
  return a.reduce((sum, x, axis) => sum + (x - b[axis]) ** 2, 0);
}

function nearest(point: Point, centres: Point[]): number {
  const distances = centres.map((centre) => squaredDistance(point, centre));
  return distances.indexOf(Math.min(...distances));
}

function parsePoint(line: string): Point {
  const point = line.trim().split(/\s+/).map(Number);
  if (!point.every(Number.isFinite))
    throw new Error(`Expected numbers with spaces between them, but got: ${line}`);
  return point;
}

export default defineJob(async (sc, [file = "-", k = "3"]) => {
  const points = sc
    .textFile(file)
    .filter((line) => line.trim() !== "")
    .map(parsePoint)
    .cache();

  // Start from the first point, and add the point furthest from those chosen until there are k.
  let centres = [await points.first()];
  while (centres.length < Number(k)) {
    const [, furthest] = await points
      .keyBy((point) => squaredDistance(point, centres[nearest(point, centres)]))
      .max();
    centres.push(furthest);
  }

  for (let round = 0; round < MAX_ROUNDS; round++) {
    // The function takes `centres` along, as it is in this round.
    const means = await points
      .map((point) => [nearest(point, centres), { sum: point, count: 1 }])
      .reduceByKey((a, b) => ({
        sum: a.sum.map((x, axis) => x + b.sum[axis]),
        count: a.count + b.count,
      }))
      .mapValues(({ sum, count }) => sum.map((x) => x / count))
      .collectAsMap();

    const previous = centres;
    centres = previous.map((centre, index) => means.get(index) ?? centre);
    if (centres.every((centre, index) => squaredDistance(centre, previous[index]) < 1e-12)) break;
  }
  return centres;
});
