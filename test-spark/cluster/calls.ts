import { expect } from "chai";
import { join } from "node:path";
import { TaskContext } from "vonk";
import { tempFolder } from "../../test/support/command.ts";
import { failure } from "../../test/support/context.ts";
import { CountingServer } from "../../test/support/counting-server.ts";

export function describeCalls(app) {
  describe("mapAsync", () => {
    const server = new CountingServer();
    const getFrom = (api: string) => async (n: number) => {
      const response = await fetch(api + n);
      await response.text();
      if (!response.ok) throw new Error(`refused ${n}`);
      return n;
    };
    const refuseSeven = () => {
      server.answer = (path, response) => response.writeHead(path === "7" ? 503 : 200).end();
    };

    it("keeps one rate limit for all workers, also when a Node process dies", async () => {
      const results = app.sc
        .range(0, 60, 1, 4)
        .mapAsync(getFrom(server.url), { rateLimit: "30/s" })
        .map((n) => (n === 20 && TaskContext.get().attemptNumber() === 0 ? process.exit(3) : n));
      expect(await results.sum()).to.equal(1770);
      expect(server.peakPerSecond).to.be.at.most(30);
    });

    it("does not try a task again once a record has used its retries", async () => {
      refuseSeven();
      const results = app.sc.range(0, 8, 1, 1).mapAsync(getFrom(server.url), { retries: 1 });
      const error = await failure(results.count());
      expect(error.message).to.match(/refused 7[^]*after 2 attempts/);
      expect(error.cause.message).to.equal("refused 7");
      expect(server.calls).to.have.length(9);
    });

    it("saves failed records", async () => {
      refuseSeven();
      const saveTo = join(tempFolder(), "failed");
      const options = { timeout: "1min", onError: { saveTo } };
      const results = app.sc.range(0, 8, 1, 2).mapAsync(getFrom(server.url), options);
      expect(await results.count()).to.equal(7);
      expect(await app.sc.jsonLines(saveTo).collect()).to.eql([
        { record: 7, error: "Error: refused 7", attempts: 1 },
      ]);
    });
  });
}
