// Passes requests on to the server, and fails those that its rule names. It is a process of its own,
// since a driver in the tests' process blocks while it waits for a reply.
import { Agent, createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export type Fault =
  | "500"
  | "slowDown"
  | "denied"
  /** The connection ends before the server gets the request. */
  | "drop"
  /** The server acts, and the connection ends in place of its reply. */
  | "lostReply"
  | "cutBody"
  | "errorIn200"
  | "stall"
  /** The request and all later ones are dropped, as if their process had been killed. */
  | "blackout"
  /** Refuses what is not signed for eu-west-3. */
  | "otherRegion"
  /** Refuses conditional writes and the removal of many keys, as some stores do. */
  | "basicStore";

export interface Rule {
  readonly fault?: Fault;
  /** A pattern for `METHOD /path?query`. */
  readonly match?: string;
  /** Fails only this one of the matching requests, counted from 0. */
  readonly nth?: number;
  /** Fails each distinct request once. */
  readonly once?: boolean;
  readonly delayMs?: number;
  /** Moves the time that replies give. */
  readonly laterMs?: number;
}

export interface Logged {
  readonly line: string;
  readonly headers: IncomingMessage["headers"];
  readonly failed: boolean;
  /** How many requests were under way when it came. */
  readonly beside: number;
  bytes: number;
}

const upstream = new URL(process.argv[2]);
const agent = new Agent({ keepAlive: true });
let rule: Rule = {};
let log: Logged[] = [];
let matches = 0;
let underWay = 0;
const seen = new Set<string>();

function faultFor(line: string, { headers }: IncomingMessage): Fault | undefined {
  const { fault, match = "", nth, once } = rule;
  if (fault === "blackout" && log.some(({ failed }) => failed)) return fault;
  if (!new RegExp(match).test(line)) return undefined;
  if (fault === "otherRegion" && headers.authorization?.includes("/eu-west-3/")) return undefined;
  const isConditional = line.startsWith("GET")
    ? false
    : headers["if-none-match"] || headers["if-match"];
  if (fault === "basicStore" && !isConditional && !line.includes("?delete")) return undefined;
  // A download that goes on where it stopped keeps its end.
  const identity = `${line} ${headers.range?.split("-")[1]}`;
  if (once && seen.has(identity)) return void seen.delete(identity);
  seen.add(identity);
  return nth === undefined || nth === matches++ ? fault : undefined;
}

function refuse(response: ServerResponse, status: number, code: string, headers = {}): void {
  response
    .writeHead(status, headers)
    .end(`<?xml version="1.0"?>\n<Error><Code>${code}</Code></Error>`);
}

const server = createServer(async (incoming, response) => {
  const { method, url: path, headers, socket } = incoming;
  const line = `${method} ${path}`;
  const fault = faultFor(line, incoming);
  const logged = { line, headers, failed: fault !== undefined, beside: underWay++, bytes: 0 };
  log.push(logged);
  if (logged.failed) process.send!("failed");
  response.on("close", () => underWay--);
  if (rule.delayMs) await new Promise((done) => setTimeout(done, rule.delayMs));
  if (fault === "stall") return;
  if (fault === "drop" || fault === "blackout") return void socket.destroy();
  if (fault === "500") return refuse(response, 500, "InternalError");
  if (fault === "slowDown") return refuse(response, 503, "SlowDown");
  if (fault === "denied") return refuse(response, 403, "AccessDenied");
  if (fault === "errorIn200") return refuse(response, 200, "InternalError");
  if (fault === "basicStore") return refuse(response, 501, "NotImplemented");
  if (fault === "otherRegion") {
    return refuse(response, 301, "PermanentRedirect", { "x-amz-bucket-region": "eu-west-3" });
  }
  const onward = request(upstream, { method, path, headers, agent }, async (reply) => {
    const body = Buffer.concat(await reply.toArray().catch(() => []));
    if (fault === "lostReply" || (fault === "cutBody" && body.length === 0))
      return socket.destroy();
    const date = new Date(Date.now() + (rule.laterMs ?? 0)).toUTCString();
    response.writeHead(reply.statusCode!, { ...reply.headers, date });
    logged.bytes = fault === "cutBody" ? body.length >> 1 : body.length;
    if (fault !== "cutBody") return response.end(body);
    return response.write(body.subarray(0, logged.bytes), () => socket.destroy());
  });
  incoming.on("error", () => onward.destroy()).pipe(onward.on("error", () => socket.destroy()));
});

server.listen(0, "127.0.0.1", () => process.send!((server.address() as AddressInfo).port));
process.on("disconnect", () => process.exit());
process.on("message", (next: Rule) => {
  process.send!(log);
  [rule, log, matches] = [next, [], 0];
  seen.clear();
});
