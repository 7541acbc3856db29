import { expect } from "chai";
import { fileURLToPath } from "node:url";
import type { ReportData } from "../../../src/console/report/report-data.ts";
import { snapshot } from "../../../src/console/report/snapshot.ts";
import { applyUpdate } from "../../../src/console/report/updates.ts";
import { Feed } from "../../../src/console/ui/feed.ts";
import type { SparkEvents, SparkListener } from "../../../src/events/events.ts";
import { replayEventLog } from "../../../src/events/log/reader.ts";
import { StatusStore, type Retention } from "../../../src/events/status-store.ts";

const LOG = fileURLToPath(new URL("../../events/log/fixtures/format-1.jsonl", import.meta.url));

/** Replays a real run, and updates a page after every so many events. */
async function watch(every: number, retention: Partial<Retention>) {
  const status = new StatusStore(retention);
  const feed = new Feed(status);
  let page: ReportData;
  let [events, sentTasks] = [0, 0];
  const update = () => {
    const next = feed.next(0);
    for (const { tasks } of next.stages) sentTasks += tasks.length;
    page = applyUpdate(page, next);
  };
  const hear = (name: keyof SparkEvents) => (event: never) => {
    (status as SparkListener)[name]?.(event);
    if (++events % every === 0) update();
  };
  await replayEventLog(LOG, new Proxy({}, { get: (_, name: keyof SparkEvents) => hear(name) }));
  update();
  return { page: page!, whole: snapshot(status), sentTasks, idle: feed.next(0) };
}

describe("the updates of a live page", () => {
  it("add up to the report, however often they come and whatever the store forgets", async () => {
    for (const retention of [{}, { tasks: 3 }, { jobs: 1, stages: 2 }]) {
      for (const every of [1, 2, 3, 7]) {
        const { page, whole } = await watch(every, retention);
        const stages = page.stages.map((stage) => ({ ...stage, keptTasks: undefined }));
        const plain = (data: object) => JSON.parse(JSON.stringify({ ...data, rdds: undefined }));
        expect(plain({ ...page, stages, isLive: false })).to.deep.equal(plain(whole));
        expect(page.rdds.map(({ id }) => id)).to.have.members(whole.rdds.map(({ id }) => id));
      }
    }
  });

  it("send each finished task once, and nothing of what is over", async () => {
    const { whole, sentTasks, idle } = await watch(1, {});
    expect(sentTasks).to.equal(whole.stages.flatMap(({ tasks }) => tasks).length);
    expect([idle.jobs, idle.stages, idle.rdds]).to.deep.equal([[], [], []]);
  });
});
