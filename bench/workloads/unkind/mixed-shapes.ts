// Groups values that are numbers, strings, arrays and objects of two shapes, in no order.
import { summary } from "../digests.ts";
import { timed } from "../timed.ts";

type Mixed =
  number | string | [number, string] | { day: number } | { cents: number; tags: string[] };

function mixed(order: number, cents: number, day: number): Mixed {
  switch (cents % 5) {
    case 0:
      return cents;
    case 1:
      return `order ${order}`;
    case 2:
      return [cents, "card"];
    case 3:
      return { day };
    default:
      return { cents, tags: ["gift", "express"] };
  }
}

function weight(value: Mixed): number {
  if (typeof value === "number") return value;
  if (typeof value === "string") return value.length;
  if (Array.isArray(value)) return value[0] + value[1].length;
  return "day" in value ? value.day : value.cents + value.tags.length;
}

export default timed((sc, { data }) =>
  summary(
    sc
      .textFile(`${data}/orders.csv`)
      .map((line) => {
        const fields = line.split(",");
        return [Number(fields[1]), mixed(Number(fields[0]), Number(fields[2]), Number(fields[3]))];
      })
      .groupByKey()
      .mapValues((values) => values.reduce((sum: number, value) => sum + weight(value), 0)),
  ),
);
