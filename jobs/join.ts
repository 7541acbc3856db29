// Joins two RDDs by key and counts the result, in three stages:  vonk submit jobs/join.ts
import { defineJob } from "vonk";

export default defineJob((sc) => {
  const ages = sc.range(1, 100, 1).map((i) => [i, 20 + (i % 80)]);
  const scores = sc.range(1, 100, 1).map((i) => [i, i + 2]);
  return ages.join(scores).count();
});
