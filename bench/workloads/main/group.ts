// Orders each user's events, counts sessions (gaps over 30 minutes) and totals what was bought.
import { timed } from "../timed.ts";

export default timed(async (sc, { data }) => {
  const [users, sessions, bought] = await sc
    .textFile(`${data}/events.csv`)
    .map((line) => {
      const fields = line.split(",");
      return [fields[0], { ts: Number(fields[1]), kind: fields[2], amount: Number(fields[3]) }];
    })
    .groupByKey()
    .map(([, events]) => {
      events.sort((a, b) => a.ts - b.ts);
      let sessions = 1;
      let bought = 0;
      for (let i = 0; i < events.length; i++) {
        if (i > 0 && events[i].ts - events[i - 1].ts > 1800) sessions++;
        if (events[i].kind === "buy") bought += events[i].amount;
      }
      return [1, sessions, bought];
    })
    .reduce((a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
  return `users:${users},sessions:${sessions},bought:${bought}`;
});
