import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { expect } from "chai";
import { tempFolder, vonk } from "../test/support/command.ts";
import { newFolder, server } from "./store.ts";

describe("a server with a certificate of its own", () => {
  it("is refused, unless Node or AWS_CA_BUNDLE is given that certificate", async () => {
    const cwd = tempFolder({ "other.pem": "" });
    const request =
      "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test";
    execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], {
      cwd,
      stdio: "pipe",
    });
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(cwd, name)));
    const front = createServer({ key, cert }, (client) =>
      pipeline(
        client,
        connect(Number(new URL(server.endpoint).port), "127.0.0.1"),
        client,
        () => {},
      ),
    );
    await once(front.listen(0, "127.0.0.1").unref(), "listening");
    const endpoint = `https://127.0.0.1:${(front.address() as AddressInfo).port}`;
    const { uri, path } = await newFolder({ a: "found" }, "public");
    const read = (input: string, env = {}) =>
      vonk(["eval", `sc.textFile("${input}").collect()`], {
        cwd,
        env: { AWS_ENDPOINT_URL: endpoint, ...env },
      });

    expect((await read(uri)).stderr).to.include("SELF_SIGNED_CERT");
    expect((await read(uri, { AWS_CA_BUNDLE: "cert.pem" })).stdout).to.include("found");
    const env = { AWS_CA_BUNDLE: "other.pem", NODE_EXTRA_CA_CERTS: "cert.pem" };
    expect((await read(`${uri},${endpoint}/${path}/a`, env)).stdout.match(/found/g)).to.have.length(
      2,
    );
    front.close();
  });
});
