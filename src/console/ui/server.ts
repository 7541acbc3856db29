import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { StatusStore } from "../../events/status-store.ts";
import { reportHtml } from "../report/html.ts";
import { Feed } from "./feed.ts";

const UPDATE_MS = 500;
/** After this many busy ports, any free one is taken. */
const MOST_PORTS = 100;
const LAST_PORT = 65_535;
/** How long a page may take from its loading to its request for updates. */
const CONNECT_MS = 1500;
const POLL_MS = 20;

/** Another name may be a site's own that it has pointed here. Any port passes, for SSH tunnels. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const HEADERS = {
  "Cache-Control": "no-store",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
  "Content-Security-Policy": "frame-ancestors 'none'",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
};

/** Serves the report at `/`, and its changes as server-sent events at `/updates`. */
export class UiServer {
  private readonly http = createServer((request, response) => this.serve(request, response));
  private readonly pages = new Map<ServerResponse, Feed>();
  /** Until then, a page that has just been loaded may still connect. */
  private pageExpectedUntil = 0;

  constructor(
    private readonly status: StatusStore,
    private readonly token: string,
  ) {
    setInterval(() => this.updatePages(), UPDATE_MS).unref();
  }

  /** Resolves to the port that it took. */
  async listen(first: number): Promise<number> {
    for (let port = first; ; port++) {
      const isInRange = port < first + MOST_PORTS && port <= LAST_PORT;
      try {
        await once(this.http.listen(isInRange ? port : 0, "127.0.0.1"), "listening");
        return (this.http.address() as AddressInfo).port;
      } catch (error) {
        if (!isInRange || (error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
      }
    }
  }

  /** Frees the port, and resolves once every open page has been sent the present state. */
  async finish(): Promise<void> {
    while (Date.now() < this.pageExpectedUntil) await sleep(POLL_MS);
    if (this.http.listening) this.http.close();
    await Promise.all([...this.pages.keys()].map((page) => this.send(page)));
  }

  private serve(request: IncomingMessage, response: ServerResponse): void {
    const start = (status: number, type: string): ServerResponse =>
      response.writeHead(status, { ...HEADERS, "Content-Type": `${type}; charset=utf-8` });
    const refuse = (status: number, reason: string): void =>
      void start(status, "text/plain").end(`${reason}\n`);
    const [path, query] = request.url!.split("?", 2);

    if (!LOOPBACK_HOST.test(request.headers.host ?? "")) {
      return refuse(403, "This page is served only as 127.0.0.1 or localhost.");
    }
    if (!this.isToken(new URLSearchParams(query).get("token") ?? "")) {
      return refuse(403, "Open the whole address that this run printed, with its token.");
    }
    if (request.method !== "GET" && request.method !== "HEAD") {
      response.setHeader("Allow", "GET, HEAD");
      return refuse(405, "This page is read-only.");
    }
    if (path !== "/" && path !== "/updates") return refuse(404, "There is no such page.");
    if (this.status.application === undefined) return refuse(503, "The run is still starting.");

    // Without chunks, the stream ends cleanly when the process exits.
    if (path === "/updates")
      response.setHeader("Connection", "close").removeHeader("Transfer-Encoding");
    start(200, path === "/" ? "text/html" : "text/event-stream");
    if (request.method === "HEAD") return void response.end();
    if (path === "/") {
      if (request.headers["sec-fetch-dest"] === "document") {
        this.pageExpectedUntil = Date.now() + CONNECT_MS;
      }
      return void response.end(reportHtml(new Feed(this.status).next(Date.now())));
    }
    this.pageExpectedUntil = 0;
    this.pages.set(response, new Feed(this.status));
    response.on("close", () => this.pages.delete(response));
    void this.send(response);
  }

  private isToken(text: string): boolean {
    const [given, token] = [Buffer.from(text), Buffer.from(this.token)];
    return given.length === token.length && timingSafeEqual(given, token);
  }

  /** A page that has not read its last update gets the changes later, all at once. */
  private updatePages(): void {
    if (this.status.application?.endTime !== undefined) return;
    for (const page of this.pages.keys()) if (page.writableLength === 0) void this.send(page);
  }

  private send(page: ServerResponse): Promise<unknown> {
    const update = this.pages.get(page)!.next(Date.now());
    return new Promise((resolve) => page.write(`data: ${JSON.stringify(update)}\n\n`, resolve));
  }
}
