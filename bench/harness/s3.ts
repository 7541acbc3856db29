// The suite that reads from S3: a server on loopback, and a proxy that adds a network's delay.
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { join } from "node:path";
import { PUBLIC_BUCKET, S3Server } from "../../test/support/s3-server.ts";
import { type Contender, vonk } from "./contenders.ts";
import { PEER_FOLDER } from "./installed.ts";

export const DELAY_MS = 30;
export const FROM_DISK = "From disk";
export const FROM_S3 = "From S3 over loopback";
export const FROM_DISTANT_S3 = `From S3, with ${DELAY_MS} ms added to every request`;
export const ONE_BY_ONE = `One by one in plain Node, with ${DELAY_MS} ms added`;

export async function s3Contenders(
  weed: string,
): Promise<{ contenders: Contender[]; close(): Promise<void> }> {
  const server = await S3Server.start(weed, [PUBLIC_BUCKET]);
  const proxy = await delayingProxy(Number(new URL(server.endpoint).port));
  const distant = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const uploaded = new Set<string>();

  const prepare: Contender["prepare"] = async ({ inputs: [input] }, data) => {
    if (uploaded.has(input)) return;
    uploaded.add(input);
    const isFolder = statSync(join(data, input)).isDirectory();
    const names = isFolder ? readdirSync(join(data, input)).map((it) => `${input}/${it}`) : [input];
    await server.put(
      PUBLIC_BUCKET,
      Object.fromEntries(names.map((it) => [it, readFileSync(join(data, it))])),
    );
  };
  const fromS3 = (label: string, endpoint: string): Contender => ({
    label,
    prepare,
    command(workload, setting) {
      const { argv, env } = vonk().command(workload, { ...setting, data: `s3://${PUBLIC_BUCKET}` });
      return { argv, env: { ...env, AWS_ENDPOINT_URL: endpoint } };
    },
  });
  const oneByOne: Contender = {
    label: ONE_BY_ONE,
    only: ["small-objects"],
    once: true,
    prepare,
    command: ({ inputs: [input] }, { data }) => ({
      argv: [
        process.execPath,
        join(PEER_FOLDER, "one-by-one.js"),
        `${distant}/${PUBLIC_BUCKET}/${input}`,
        join(data, input),
      ],
    }),
  };
  return {
    contenders: [
      { ...vonk(), label: FROM_DISK },
      fromS3(FROM_S3, server.endpoint),
      fromS3(FROM_DISTANT_S3, distant),
      oneByOne,
    ],
    async close() {
      proxy.close();
      server.stop();
    },
  };
}

/** Holds back all that a client sends. It parses nothing, since it shares the cores with the job. */
async function delayingProxy(port: number): Promise<Server> {
  const proxy = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: "127.0.0.1", port, noDelay: true });
    client.on("data", (bytes) => setTimeout(() => upstream.write(bytes), DELAY_MS));
    upstream.pipe(client);
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      one.on("error", () => other.destroy());
    }
    client.on("close", () => upstream.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}
