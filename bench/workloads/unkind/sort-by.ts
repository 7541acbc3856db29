// Sorts orders by a computed fraction, and checks the order of the result.
import { timed } from "../timed.ts";

interface Order {
  id: number;
  cents: number;
  day: number;
}

const centsPerDay = (order: Order): number => order.cents / (order.day + 1);

export default timed(async (sc, { data }) => {
  const runs = await sc
    .textFile(`${data}/orders.csv`)
    .map((line) => {
      const fields = line.split(",");
      return { id: Number(fields[0]), cents: Number(fields[2]), day: Number(fields[3]) };
    })
    .sortBy(centsPerDay)
    .mapPartitions((orders) => {
      const run = { ids: 0, descents: 0, first: NaN, last: NaN };
      for (const order of orders) {
        const key = centsPerDay(order);
        if (Number.isNaN(run.first)) run.first = key;
        if (key < run.last) run.descents++;
        run.last = key;
        run.ids += order.id;
      }
      return [run];
    })
    .collect();
  const ids = runs.reduce((sum, run) => sum + run.ids, 0);
  const sorted = runs.every((run, i) => run.descents === 0 && !(run.first < runs[i - 1]?.last));
  return `ids:${ids},sorted:${sorted}`;
});
