// SeaweedFS's S3 server, on loopback: micromamba create -p DIR -c conda-forge seaweedfs
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import aws4 from "aws4";
import { TEST_KEYS } from "./aws-environment.ts";

const START_TIMEOUT_MS = 90_000;

/** Anyone may read and list this bucket. */
export const PUBLIC_BUCKET = "public";
/** These keys may read and list every bucket, and no more. */
export const READER_KEYS = { accessKey: "reader-access", secretKey: "reader-secret" };

const IDENTITIES = [
  { name: "test", credentials: [TEST_KEYS], actions: ["Admin", "Read", "Write", "List"] },
  { name: "reader", credentials: [READER_KEYS], actions: ["Read", "List"] },
  { name: "anonymous", actions: [`Read:${PUBLIC_BUCKET}`, `List:${PUBLIC_BUCKET}`] },
];

/** A client that shares no code with vonk's. Paths are `bucket/key`. */
export class S3Server {
  constructor(
    readonly endpoint: string,
    readonly stop: () => void = () => {},
  ) {}

  /** `weed` is SeaweedFS's program. The server ends with this process at the latest. */
  static async start(weed: string, buckets: readonly string[]): Promise<S3Server> {
    const dir = mkdtempSync(join(tmpdir(), "vonk-s3-"));
    writeFileSync(join(dir, "s3.json"), JSON.stringify({ identities: IDENTITIES }));
    const names = ["s3", "master", "volume", "filer"].flatMap((it) => [
      `${it}.port`,
      `${it}.port.grpc`,
    ]);
    const ports = await freePorts(names.length);
    const args = [
      ...[
        "server",
        `-dir=${dir}`,
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
      ],
      ...["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"],
      ...["-master.volumeSizeLimitMB=256", "-volume.max=60"],
      ...names.map((name, index) => `-${name}=${ports[index]}`),
    ];
    const child = spawn(weed, args, { cwd: dir, stdio: "ignore" });
    child.unref();
    const server = new S3Server(`http://127.0.0.1:${ports[0]}`, () => {
      child.kill("SIGKILL");
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    });
    process.on("exit", server.stop);
    const deadline = Date.now() + START_TIMEOUT_MS;
    // It answers some seconds before it can store anything.
    const isReady = async (bucket: string) => {
      await server.request("PUT", bucket).catch(() => {});
      return server.put(bucket, { _ready: "ready" }).then(
        () => true,
        () => false,
      );
    };
    for (const bucket of buckets) {
      while (!(await isReady(bucket))) {
        if (Date.now() > deadline || child.exitCode !== null)
          throw new Error(`${weed} did not start`);
        await sleep(200);
      }
    }
    return server;
  }

  /** A URL that needs no credentials. */
  signedUrl(path: string): string {
    return this.endpoint + this.sign({ path: `/${encoded(path)}`, signQuery: true }).path;
  }

  async request(method: string, path: string, query = "", body?: string | Buffer): Promise<string> {
    // S3's default type. SeaweedFS would keep text in gzip, and unpack 8 MB for each request.
    const headers = {
      "X-Amz-Content-Sha256": "UNSIGNED-PAYLOAD",
      "Content-Type": "binary/octet-stream",
    };
    const signed = this.sign({ method, path: `/${encoded(path)}${query}`, headers });
    const response = await fetch(this.endpoint + signed.path, {
      method,
      headers: signed.headers,
      body,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text;
  }

  async put(folder: string, files: Record<string, string | Buffer>): Promise<void> {
    const entries = Object.entries(files).values();
    const work = async () => {
      for (const [name, body] of entries) await this.request("PUT", `${folder}/${name}`, "", body);
    };
    await Promise.all([work(), work(), work(), work()]);
  }

  /** The first 1,000 objects, or unfinished uploads, by their names below the folder. */
  async keys(folder: string, of: "objects" | "uploads" = "objects"): Promise<string[]> {
    const [bucket, ...names] = folder.split("/");
    const prefix = `${names.join("/")}/`;
    const query = `?${of === "uploads" ? "uploads=" : "list-type=2"}&prefix=${encodeURIComponent(prefix)}`;
    const text = await this.request("GET", bucket, query);
    const keys = [...text.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) =>
      key.slice(prefix.length),
    );
    return keys.filter((key) => key !== "" && !key.endsWith("/")).sort();
  }

  private sign(request: aws4.Request): any {
    const { host } = new URL(this.endpoint);
    const keys = { accessKeyId: TEST_KEYS.accessKey, secretAccessKey: TEST_KEYS.secretKey };
    return aws4.sign({ ...request, host, service: "s3", region: "us-east-1" }, keys);
  }
}

function encoded(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer());
  await Promise.all(
    servers.map((it) => new Promise<void>((done) => it.listen(0, "127.0.0.1", done))),
  );
  const ports = servers.map((it) => (it.address() as AddressInfo).port);
  await Promise.all(servers.map((it) => new Promise((done) => it.close(done))));
  return ports;
}
