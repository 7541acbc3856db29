// Nine lines of ten have the same key, so that key alone is nine times the memory cap.
import { timed } from "../timed.ts";

export default timed(async (sc, { data }) => {
  const lines = sc.textFile(`${data}/large.txt`).keyBy((line) => {
    const number = Number(line.slice(11, 21));
    return number % 10 === 0 ? number % 1000 : 0;
  });
  const labels = sc.range(0, 1000).map((key) => [key, "x"]);
  const bytes = await lines
    .join(labels)
    .map(([, [line, label]]) => line.length + label.length)
    .sum();
  return `bytes:${bytes}`;
});
