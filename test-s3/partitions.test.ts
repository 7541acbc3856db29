import { expect } from "chai";
import { withContext } from "../test/support/context.ts";
import { newFolder, server, under } from "./store.ts";

describe("partitioned folders on S3", () => {
  it("are not fetched if a filter rejects them, and their bad records are saved once", async () => {
    const days = Array.from({ length: 100 }, (_, day) => [`in/day=${day}/a.csv`, "n\n1\n2,3\n"]);
    const { uri, path } = await newFolder(Object.fromEntries(days));
    await withContext({}, async (sc) => {
      const rows = sc.csv<any>(`${uri}/in`, { onBadRecord: { saveTo: `${uri}/bad` } });
      const [found, log] = await under({}, () => rows.filter((row) => row.day === 7).collect());
      expect(found).to.eql([{ n: "1", day: 7 }]);
      const fetched = JSON.stringify(log).match(/day(=|%3D)\d+\/a\.csv/g);
      expect(new Set(fetched.map((it) => /\d+(?=\/)/.exec(it)[0]))).to.eql(new Set(["7"]));

      expect(await rows.filter((row) => row.day < 9).count()).to.equal(9);
      const bad = sc.jsonLines<any>(`${uri}/bad`).map(({ file, line, text }) => [file, line, text]);
      const files = days.slice(0, 9).map(([name]) => `${uri}/${name}`);
      expect(await bad.collect()).to.eql(files.map((file) => [file, 3, "2,3"]));
    });
    const others = (await server.keys(path)).filter((key) => !key.startsWith("in/"));
    expect(others.map((key) => key.replace(/-[\da-f]{8}-[\da-f-]{27}/, ""))).to.eql([
      "bad/_SUCCESS",
      "bad/part-00000.jsonl",
    ]);
  });

  it("take a path with needless slashes as a disk does", async () => {
    const { uri } = await newFolder();
    await withContext({}, async (sc) => {
      await sc
        .parallelize([{ k: 1, n: 2 }])
        .saveAsJsonLines(`${uri}//out/`, { partitionBy: ["k"] });
      for (const path of ["out", "/out", "./out//k=*"]) {
        expect(await sc.jsonLines(`${uri}/${path}`).collect()).to.eql([{ n: 2, k: 1 }]);
      }
    });
  });
});
