// The server and the proxy before it, which every test file shares. Jobs go through the proxy.
import { type ChildProcess, fork } from "node:child_process";
import { on, once } from "node:events";
import { PUBLIC_BUCKET, S3Server } from "../test/support/s3-server.ts";
import type { Logged, Rule } from "./proxy-process.ts";

export let server: S3Server;
let proxy: ChildProcess;

export const mochaHooks = {
  async beforeAll(this: Mocha.Context) {
    this.timeout(120_000);
    if (!process.env.WEED) throw new Error("Set WEED to the path of SeaweedFS's program, weed.");
    server = await S3Server.start(process.env.WEED, ["lake", PUBLIC_BUCKET]);
    proxy = fork(new URL("proxy-process.ts", import.meta.url), [server.endpoint], {
      execArgv: ["--import=tsx"],
    });
    const [port] = await once(proxy, "message");
    process.env.AWS_ENDPOINT_URL = `http://127.0.0.1:${port}`;
  },
  afterEach: () => setRule(),
  afterAll() {
    proxy?.kill();
    server?.stop();
  },
};

/** Gives the requests since the last call. */
export async function setRule(rule: Rule = {}): Promise<Logged[]> {
  proxy.send(rule);
  for await (const [message] of on(proxy, "message")) if (Array.isArray(message)) return message;
}

/** Resolves when the proxy next fails a request. */
export const nextFault = (): Promise<unknown> => once(proxy, "message");

/** Runs `body` under a rule, and gives its result and its requests. */
export async function under<T>(rule: Rule, body: () => T): Promise<[Awaited<T>, Logged[]]> {
  await setRule(rule);
  let log: Logged[];
  let result: Awaited<T>;
  try {
    result = await body();
  } finally {
    log = await setRule();
  }
  return [result, log];
}

export interface Folder {
  /** As in `s3://lake/1f0c`. */
  readonly uri: string;
  /** As in `lake/1f0c`. */
  readonly path: string;
}

/** A new folder with these files in it. */
export async function newFolder(
  files: Record<string, string | Buffer> = {},
  bucket = "lake",
): Promise<Folder> {
  const path = `${bucket}/${crypto.randomUUID().slice(0, 8)}`;
  await server.put(path, files);
  return { uri: `s3://${path}`, path };
}
