import { expect } from "chai";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { StorageLevel } from "../../src/plan/storage-level.ts";
import { Planning, rddIds } from "./planning.ts";

describe("materializations", () => {
  let p: Planning;
  beforeEach(() => void (p = new Planning()));
  const shuffleIds = async (lineage) => [...(await p.plan(lineage)).shuffles.keys()];
  const write = async (stored) => {
    const checkpoint = p.draft(stored).at(-1)!.cache;
    const operation = { kind: "head", head: { kind: "checkpoint" }, checkpoint };
    const reader = p.node({ operation, countPartitions: () => 3 });
    return { reader, draft: p.draft(reader)[0] };
  };

  it("pin a shuffle, so that only the functions after it are captured again", async () => {
    const last = p.map(p.shuffle(p.map(p.source())));
    expect([await shuffleIds(last), await shuffleIds(last)]).to.eql([[0], [0]]);
    expect(p.captures).to.equal(3);
  });

  it("roll back only what has no output", async () => {
    const last = p.shuffle(p.shuffle(p.source()));
    p.written.add("shuffle 0");
    p.materializations.rollBack(p.draft(last));
    expect(await shuffleIds(last)).to.eql([0, 2]);
  });

  it("leave a newer pin alone in a late rollback", async () => {
    const last = p.shuffle(p.source());
    const failed = p.draft(last);
    p.materializations.rollBack(failed);
    p.draft(last);
    p.materializations.rollBack(failed);
    expect(await shuffleIds(last)).to.eql([1]);
  });

  it("announce a cache that is garbage collected, unless its RDD has a newer one", async () => {
    const [dropped, renewed] = [p.source(), p.source()];
    for (const source of [dropped, renewed]) p.materializations.createCache(source);
    const newer = p.materializations.createCache(renewed);
    setFlagsFromString("--expose-gc");
    while (p.released.length < 2) {
      runInNewContext("gc()");
      await setImmediate();
    }
    expect(p.released).not.to.include(`cache ${newer.id}`);
    expect(p.unpersisted).to.eql([dropped.id]);
  });

  it("release a cache on unpersist, and make a new one on the next persist", () => {
    const source = p.source();
    for (const id of [0, 1]) {
      p.materializations.persist(source, StorageLevel.DISK_ONLY);
      expect(p.draft(source)[0].cache!.id).to.equal(id);
      p.materializations.unpersist(source);
      expect(p.draft(source)[0].cache).to.equal(undefined);
    }
    expect(p.released).to.eql(["cache 0", "cache 1"]);
  });

  it("cut the lineage at a checkpoint, which outlasts unpersist", async () => {
    const grouped = p.shuffle(p.source());
    const child = p.map(grouped);
    p.materializations.requestCheckpoint(grouped, undefined);
    await p.materializations.completeCheckpoints(p.draft(child), write);
    p.materializations.unpersist(grouped);
    expect(p.materializations.checkpointOf(grouped)).to.include({ id: 0, isCheckpoint: true });
    expect(p.materializations.checkpointOf(child)).to.equal(undefined);
    expect(rddIds(await p.plan(child))).to.eql([[3], [2, 1]]);
    expect(p.released).to.eql([]);
  });

  it("copy an earlier cache into a checkpoint, and try again after a failure", async () => {
    const source = p.source();
    p.materializations.persist(source, StorageLevel.MEMORY_ONLY);
    const drafts = p.draft(source);
    p.materializations.requestCheckpoint(source, "folder");
    const fail = () => Promise.reject(new Error("disk full"));
    await p.materializations.completeCheckpoints(drafts, fail).catch(() => {});
    expect(p.materializations.checkpointOf(source)).to.equal(undefined);
    await p.materializations.completeCheckpoints(drafts, write);
    expect(p.materializations.checkpointOf(source)).to.include({ id: 1, directory: "folder" });
  });
});
