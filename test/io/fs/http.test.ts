import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect } from "chai";
import { FileSystems } from "../../../src/io/fs/file-systems.ts";
import { tempFolder, vonk } from "../../support/command.ts";
import { withContext } from "../../support/context.ts";

const LINES = 30_000;
const TEXT = Buffer.from(Array.from({ length: LINES }, (_, n) => `${n}\n`).join(""));
const SUM = (LINES * (LINES - 1)) / 2;

function sendRange(
  { headers }: IncomingMessage,
  response: ServerResponse,
  body: Buffer,
  etag = '"1"',
  share = 1,
) {
  const [start, last] = headers.range!.match(/\d+/g)!.map(Number);
  const piece = body.subarray(start, last + 1);
  const range = `bytes ${start}-${start + piece.length - 1}/${body.length}`;
  response.writeHead(206, { etag, "content-range": range, "content-length": piece.length });
  if (share === 1) response.end(piece);
  else response.write(piece.subarray(0, Math.ceil(piece.length * share)), () => response.destroy());
}

describe("reading from a web server", () => {
  const requests: IncomingMessage[] = [];
  const servers: Server[] = [];
  let origin: string;
  let otherOrigin: string;

  function serve(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams } = new URL(request.url!, origin);
    const count = requests.filter(({ url }) => url === request.url).length;
    requests.push(request);
    const whole = (headers: object, body: Buffer) =>
      response.writeHead(200, { ...headers }).end(body);
    const routes: Record<string, () => unknown> = {
      "/ranges": () => sendRange(request, response, TEXT),
      "/a,b.gz": () => sendRange(request, response, gzipSync(TEXT)),
      "/page": () => sendRange(request, response, Buffer.from(searchParams.get("n")!)),
      "/echo": () => whole({}, Buffer.from(request.url!)),
      "/whole": () => whole({ "content-length": TEXT.length }, TEXT),
      "/chunked": () => whole({}, TEXT),
      "/gzip": () => whole({ "content-encoding": "gzip" }, gzipSync(TEXT)),
      "/brotli": () => whole({ "content-encoding": "br" }, brotliCompressSync("7\n")),
      "/empty": () => (request.headers.range ? response.writeHead(416).end() : response.end()),
      "/forgets": () =>
        count === 0 ? sendRange(request, response, TEXT) : whole({ etag: '"1"' }, TEXT),
      "/moved": () => response.writeHead(302, { location: `${otherOrigin}/ranges` }).end(),
      "/circle": () => response.writeHead(302, { location: "/circle" }).end(),
      "/busy": () =>
        count % 2 ? sendRange(request, response, TEXT) : response.writeHead(429).end(),
      "/cut": () => sendRange(request, response, TEXT, '"1"', 0.8),
      "/cut-whole": () =>
        count < 2 ? response.write("1\n", () => response.destroy()) : whole({}, TEXT),
      "/changes": () => sendRange(request, response, TEXT, `"${Math.min(count, 1)}"`),
      "/private": () => response.writeHead(403).end(request.url),
    };
    if (request.method !== "GET") response.writeHead(405).end();
    else (routes[pathname] ?? (() => response.writeHead(404).end()))();
  }

  before(async () => {
    servers.push(createServer(serve), createServer(serve));
    await Promise.all(servers.map((it) => once(it.listen(0, "127.0.0.1"), "listening")));
    [origin, otherOrigin] = servers.map(
      (it) => `http://127.0.0.1:${(it.address() as AddressInfo).port}`,
    );
  });
  beforeEach(() => (requests.length = 0));
  after(() => servers.forEach((it) => it.close()));

  /** The result or error of an action on each input. A driver blocks, so it needs a process of its own. */
  async function outcomes(inputs: unknown[], action: string, options: string[] = []) {
    const job = `export default async (sc, [inputs]) => {
      for (const input of JSON.parse(inputs)) {
        console.log(JSON.stringify(await (async () => ${action})().catch((error) => error.message)));
      }
    };`;
    const args = ["submit", "--master", "local[2,1]", ...options, "job.ts", JSON.stringify(inputs)];
    const { stdout, stderr } = await vonk(args, { files: { "job.ts": job } });
    return {
      values: stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
      stderr,
    };
  }

  it("gives the same lines with and without ranges, lengths, codings and faults", async () => {
    const names = [
      "ranges",
      "a,b.gz",
      "whole",
      "chunked",
      "gzip",
      "forgets",
      "moved",
      "busy",
      "cut",
      "cut-whole",
    ];
    const inputs = [...names, "brotli", "empty"].map((name) => `${origin}/${name}`);
    const list = [1, 2, 4].map((n) => `${origin}/page?n=${n}`).join();
    const { values } = await outcomes([...inputs, list], "sc.textFile(input, 3).map(Number).sum()");
    expect(values).to.eql([...names.map(() => SUM), 7, 0, 7]);
  });

  it("says why a URL cannot be read, or written", async () => {
    const inputs = ["none", "private", "changes", "circle"].map((name) => `${origin}/${name}`);
    const action = `input.endsWith("out") ? sc.range(0, 1).saveAsTextFile(input) : sc.textFile(input).count()`;
    const { values } = await outcomes([...inputs, `${origin}/out`], action);
    const reasons = [
      "does not exist",
      "access is denied",
      "was replaced",
      "in a circle",
      "can only be read",
    ];
    for (const [index, reason] of reasons.entries()) expect(values[index]).to.include(reason);
  });

  it("shows no query where a URL is misplaced", () =>
    withContext({}, (sc) => {
      const url = `${origin}/ranges?sig=hidden`;
      const calls = [
        () => sc.textFile(new URL(url) as never),
        () => sc.textFile([url, 3] as never),
        () => sc.addFile(url),
      ];
      for (const call of calls) expect(call).to.throw(/^(?!.*hidden).*(a string|Copy it)/);
    }));

  it("keeps apart the bad records of URLs that differ only in their queries", async () => {
    const saveTo = JSON.stringify(join(tempFolder(), "bad"));
    const names = ["page?n=1", "page?n=x", "page?n=y", "echo?x", "echo?y"];
    const action = `{
      await sc.jsonLines(input, { onBadRecord: { saveTo: ${saveTo} } }).count();
      return sc.jsonLines(${saveTo}).map(({ file }) => file.split("/").pop()).collect();
    }`;
    const { values } = await outcomes([names.map((name) => `${origin}/${name}`)], action);
    expect(values).to.eql([["echo", "echo#2", "page#2", "page#3"]]);
  });

  it("does not show a password that makes its URL invalid", () => {
    expect(() => new FileSystems().qualify("http://me:hid/den@127.0.0.1/a?b")).to.throw(
      /^http:\/\/127.0.0.1\/a is not a valid URL/,
    );
  });

  it("shows no query or password anywhere, and sends none to another host", async () => {
    const query = "?X-Amz-Credential=hidden1&X-Amz-Signature=hidden2";
    const names = ["ranges", "whole", "moved", "none", "private", "changes"];
    const inputs = names.map((name) => `${origin.replace("//", "//me:hidden3@")}/${name}${query}`);
    const folder = tempFolder();
    const options = ["--report", join(folder, "report.html"), "--conf", "spark.log.level=info"];
    options.push("--conf", "spark.eventLog.enabled=true", "--conf", `spark.eventLog.dir=${folder}`);
    const action = `{
      const rdd = sc.textFile(input, { withPath: true });
      return [(await rdd.first())[0], rdd.toDebugString()];
    }`;
    const { values, stderr } = await outcomes(inputs, action, options);
    expect(values.slice(0, 3).map(([path]) => path)).to.eql(
      names.slice(0, 3).map((it) => `${origin}/${it}`),
    );
    const explained = await vonk(["explain", "job.ts", inputs[0]], {
      files: { "job.ts": "export default (sc, [url]) => sc.textFile(url).count();" },
    });
    expect(explained.stdout).to.include(`${origin}/ranges`);
    const kept = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
    expect(kept).to.have.length(2);
    expect(
      [JSON.stringify(values), stderr, explained.stdout, ...kept].join().match(/.{0,60}hidden\d/),
    ).to.equal(null);

    for (const { url, headers } of requests) {
      const isFirstHost = `http://${headers.host}` === origin;
      expect([url!.endsWith(query), "authorization" in headers]).to.eql([isFirstHost, isFirstHost]);
    }
  });
});
