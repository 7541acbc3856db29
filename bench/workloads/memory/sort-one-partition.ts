// Sorts the whole input in one task.
import { timed } from "../timed.ts";

export default timed((sc, { data }) =>
  sc
    .textFile(`${data}/large.txt`)
    .map((line) => [line.slice(0, 10), line.slice(10)])
    .sortByKey(true, 1)
    .mapPartitions((records) => {
      let [lines, bytes, sorted, previous] = [0, 0, true, ""];
      for (const [key, rest] of records) {
        lines++;
        bytes += key.length + rest.length;
        sorted &&= previous <= key;
        previous = key;
      }
      return [`lines:${lines},bytes:${bytes},sorted:${sorted}`];
    })
    .first(),
);
