import { expect } from "chai";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { request, type IncomingMessage, type RequestOptions } from "node:http";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SparkConf, SparkContext } from "vonk";
import type { ReportUpdate } from "../../../src/console/report/updates.ts";
import { startVonk } from "../../support/command.ts";
import { dataOfPage } from "../../support/report-data.ts";

async function get(url: string, options: RequestOptions = {}): Promise<IncomingMessage> {
  return (await once(request(url, { agent: false, ...options }).end(), "response"))[0];
}

/** The last update that the page at this address is sent. */
async function watch(address: string): Promise<() => Promise<ReportUpdate>> {
  let stream = "";
  const response = await get(address.replace("/?", "/updates?"));
  response.setEncoding("utf8").on("data", (chunk) => (stream += chunk));
  const closed = new Promise((resolve) => response.on("error", () => {}).on("close", resolve));
  return async () => {
    await closed;
    return JSON.parse(stream.trimEnd().split("\n\n").at(-1)!.slice("data: ".length));
  };
}

describe("the UI", () => {
  describe("of a library's context", () => {
    const busy = createServer();
    let sc: SparkContext;
    let address: string;
    before(async () => {
      await once(busy.listen(0, "127.0.0.1"), "listening");
      const conf = new SparkConf().setMaster("local[1]").set("spark.vonk.inProcess", "true");
      const { port } = busy.address() as AddressInfo;
      const { write } = process.stderr;
      process.stderr.write = () => true;
      try {
        sc = new SparkContext(conf.set("spark.ui.enabled", "true").set("spark.ui.port", `${port}`));
      } finally {
        process.stderr.write = write;
      }
      address = sc.uiWebUrl!;
    });
    after(() => Promise.all([sc.stop(), once(busy.close(), "close")]));

    it("takes a later port when its own is busy", () => {
      expect(address).to.match(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
      expect(Number(new URL(address).port)).to.be.above((busy.address() as AddressInfo).port);
    });

    it("serves the report as it is now, and sends no referrer", async () => {
      sc.setJobDescription(`see ${address}`);
      await sc.parallelize([1, 2], 2).count();
      const response = await get(address);
      const page = await text(response);
      expect(response.headers).to.include({ "referrer-policy": "no-referrer" });
      expect(dataOfPage(page).jobs.map(({ state }) => state)).to.deep.equal(["succeeded"]);
      expect(page).not.to.include(address.slice(-32));
    });

    it("refuses a missing or wrong token, a foreign host, and anything but reading", async () => {
      const { origin, search } = new URL(address);
      const responses = await Promise.all([
        get(origin),
        get(`${origin}/updates?token=${"0".repeat(32)}`),
        get(`${origin}/?token=${encodeURIComponent("é".repeat(32))}`),
        get(address, { headers: { host: "127.0.0.1.example.com" } }),
        get(address, { method: "POST" }),
        get(`${origin}/other${search}`),
        get(address, { headers: { host: "localhost:8080" } }),
      ]);
      const statuses = responses.map((response) => response.resume().statusCode);
      expect(statuses).to.deep.equal([403, 403, 403, 403, 405, 404, 200]);
    });

    it("frees its port when the context stops", async () => {
      await sc.stop();
      expect(await get(address).catch((error) => error.code)).to.equal("ECONNREFUSED");
    });
  });

  async function start(command: string[], files = {}) {
    const log = ["-c", "spark.eventLog.enabled=true", "-c", "spark.eventLog.dir=logs"];
    const options = ["--ui", "--master", "local[1]", "-c", "spark.ui.port=0", ...log];
    const running = startVonk([command[0], ...options, ...command.slice(1)], { files });
    const [line] = await once(running.child.stderr, "data");
    return { ...running, address: /^The UI is at (\S+)\n/.exec(line)![1] };
  }

  it("answers while the driver is busy, and is told of Ctrl-C", async () => {
    const job = `export default async (sc) => {
      await sc.parallelize([1], 1).count();
      console.log("busy");
      for (;;);
    }`;
    const { address, child, printed, result } = await start(["submit", "job.ts"], {
      "job.ts": job,
    });
    await printed("busy");
    const last = await watch(address);
    expect(dataOfPage(await text(await get(address))).jobs[0].state).to.equal("succeeded");
    child.kill("SIGINT");
    expect((await result).status).to.equal(130);
    expect((await last()).application.failure).to.deep.equal({ exitCode: 130 });
  });

  it("lets the shell end under an open page, and keeps its token out of the event log", async () => {
    const { address, child, result } = await start(["shell"]);
    child.stdin.write("sc.setJobDescription(sc.uiWebUrl); await sc.range(0, 3).count()\n");
    await once(child.stdout, "data");
    const last = await watch(address);
    child.stdin.end();
    const { status, dir } = await result;
    expect(status).to.equal(0);
    expect((await last()).application.endTime).to.be.a("number");
    const log = readFileSync(join(dir, "logs", readdirSync(join(dir, "logs"))[0]), "utf8");
    expect(log).to.include("?token=").and.not.include(address.slice(-32));
  });
});
