import { expect } from "chai";
import { createHash } from "node:crypto";
import { join as joinPath, resolve } from "node:path";
import corpus from "../../jobs/corpus.ts";
import join from "../../jobs/join.ts";
import kmeans from "../../jobs/kmeans.ts";
import { wordsOf } from "../../jobs/minhash.ts";
import pagerank from "../../jobs/pagerank.ts";
import pi from "../../jobs/pi.ts";
import transitiveClosure from "../../jobs/transitive-closure.ts";
import { tempFolder, vonk } from "../support/command.ts";
import { failure, newContext, record } from "../support/context.ts";

const fileWith = (text) => joinPath(tempFolder({ "input.txt": text }), "input.txt");

describe("the example jobs", () => {
  let sc;
  before(() => void (sc = newContext()));
  after(() => sc.stop());

  it("join counts 99 pairs in three stages", async () => {
    const stages = record(sc, "onStageSubmitted");
    expect(await join(sc, [])).to.equal(99);
    expect(stages).to.have.length(3);
  });

  it("corpus drops junk, copies and near copies, and writes zstd shards", async () => {
    const shards = joinPath(tempFolder(), "shards");
    await corpus(sc, ["jobs/data/corpus.jsonl", shards]);
    const kept = await sc.jsonLines(`${shards}/*.jsonl.zst`).collect();
    expect(kept.map(({ id }) => id)).to.deep.equal(["ferry", "chisel", "bread"]);
  });

  it("corpus tells a changed word from another text, and keeps shards to their size", async () => {
    const textOf = (seed) =>
      Array.from({ length: 200 }, (_, i) =>
        createHash("md5").update(`${seed} ${i}`).digest("hex").slice(0, 6),
      );
    const originals = Array.from({ length: 300 }, (_, id) => ({ id, text: textOf(id).join(" ") }));
    const changed = originals.map(({ id }) => ({
      id: -1,
      text: textOf(id)
        .with(id % 200, "x")
        .join(" "),
    }));
    const input = fileWith([...originals, ...changed].map((it) => JSON.stringify(it)).join("\n"));
    await corpus(sc, [input, `${input}-shards`, "32k"]);
    expect(await sc.jsonLines(`${input}-shards`).collect()).to.deep.equal(originals);
    const sizes = await sc
      .binaryFiles(`${input}-shards`)
      .map(([, it]) => it.length)
      .collect();
    expect(sizes).to.have.length.above(4);
    expect(Math.max(...sizes)).to.be.below(1.1 * 32 * 1024);
  });

  it("corpus takes each Chinese or Japanese sign for a word, also after a digit or a letter", () => {
    expect(wordsOf("Café 2024年東京でPCを").join(" ")).to.equal("café 2024 年 東 京 で pc を");
  });

  it("pi comes close", async () => {
    // The estimate's standard deviation is 0.0016, so this allows twelve of them.
    expect(await pi(sc, ["1000000"])).to.be.closeTo(Math.PI, 0.02);
  });

  it("pagerank ranks every page, the highest first", async () => {
    // By hand. After one round: home 1.425, docs 1.425, blog 0.575, download 0.575, advert 0.15.
    const expected = {
      docs: 0.15 + 0.85 * (1.425 / 2 + 0.575),
      home: 0.15 + 0.85 * (1.425 / 2 + 0.15),
      blog: 0.15 + 0.85 * (1.425 / 2),
      download: 0.15 + 0.85 * (1.425 / 2),
      advert: 0.15,
    };
    const ranks = await pagerank(sc, ["jobs/data/links.txt", "2"]).collect();
    expect(ranks.map(([page]) => page)).to.have.members(Object.keys(expected));
    Object.values(expected).forEach((rank, place) =>
      expect(ranks[place][1]).to.be.closeTo(rank, 1e-12),
    );
    for (const [page, rank] of ranks) expect(rank, page).to.be.closeTo(expected[page], 1e-12);
  });

  it("transitive closure finds every path, also round a cycle", async () => {
    // Home, docs and blog form a cycle that leads to download. Nothing leads to advert.
    const expected = ["advert", "blog", "docs", "home"].flatMap((start) =>
      ["blog", "docs", "download", "home"].map((end) => [start, end]),
    );
    const paths = await transitiveClosure(sc, ["jobs/data/links.txt"]);
    expect(await paths.collect()).to.deep.equal(expected);
  });

  it("k-means finds the middle of each cluster", async () => {
    expect(await kmeans(sc, ["jobs/data/points.txt", "3"])).to.deep.equal([
      [1.5, 1.5],
      [9, 9],
      [1, 9],
    ]);
  });

  it("k-means goes on until no point changes its cluster", async () => {
    // From 0 and 20, the 9 first joins 0. Then the centres are 2.25 and 14, and it changes sides.
    const file = fileWith("0\n0\n0\n9\n11\n11\n20\n");
    expect(await kmeans(sc, [file, "2"])).to.deep.equal([[0], [12.75]]);
  });

  it("quote a line that they cannot read", async () => {
    const file = fileWith("1,2\n");
    for (const job of [kmeans, transitiveClosure]) {
      expect((await failure(job(sc, [file]))).message).to.include("but got: 1,2");
    }
  });

  it("web-log sums up a log, and counts the line that is cut short", async () => {
    const { stdout, stderr } = await vonk([
      "submit",
      "--format",
      "json",
      resolve("jobs/web-log.ts"),
      resolve("jobs/data/access.log"),
    ]);
    expect(stderr).to.equal("");
    expect(JSON.parse(stdout)).to.deep.equal({
      requests: 9,
      unreadableLines: 1,
      visitors: 4,
      bytes: 100_350,
      statuses: { 200: 5, 304: 1, 404: 2, 500: 1 },
      topPages: [
        ["/", 3],
        ["/docs", 2],
        ["/download", 1],
      ],
    });
  });
});
