import { expect } from "chai";
import { EventEmitter, once } from "node:events";
import { SourceMap } from "node:module";
import WebSocket from "ws";
import { startVonk } from "../support/command.ts";

const JOB = `interface Order { price: number }

export default (sc) =>
  sc.parallelize([{ price: 21 }], 1).map((order: Order) => {
    const doubled: number = order.price * 2;
    return doubled;
  });`;

const mapOf = ({ sourceMapURL }) => new SourceMap(JSON.parse(atob(sourceMapURL.split(",")[1])));

describe("a debugger", () => {
  it("stops at a breakpoint in a task, on the user's own line", async () => {
    const run = startVonk(["submit", "-c", "spark.vonk.inProcess=true", "job.ts"], {
      files: { "job.ts": `debugger; ${JOB}` },
      env: { NODE_OPTIONS: "--inspect-brk=127.0.0.1:0" },
    });
    let stderr = "";
    run.child.stderr.on("data", (text) => (stderr += text));
    await run.printed("For help");
    const socket = new WebSocket(/ws:\S+/.exec(stderr)[0]);
    const messages = new EventEmitter();
    socket.on("message", (text) => {
      const { id, method, params, result } = JSON.parse(text);
      messages.emit(method ?? `${id}`, params ?? result);
    });
    let nextId = 0;
    const send = async (method, params = {}) => {
      socket.send(JSON.stringify({ id: ++nextId, method, params }));
      return (await once(messages, `${nextId}`))[0];
    };
    const runOn = async (method) => {
      const [[{ callFrames }]] = await Promise.all([
        once(messages, "Debugger.paused"),
        send(method),
      ]);
      return callFrames[0];
    };
    const scripts = new Map();
    messages.on("Debugger.scriptParsed", (script) => scripts.set(script.scriptId, script));
    try {
      await once(socket, "open");
      await send("Debugger.enable");
      await runOn("Runtime.runIfWaitingForDebugger");

      // As an editor does: by the file's URL, at the place that its source map gives.
      const job = scripts.get((await runOn("Debugger.resume")).location.scriptId);
      const lines = [...Array(job.endLine).keys()];
      const lineNumber = lines.find((line) => mapOf(job).findEntry(line, 8).originalLine === 5);
      await send("Debugger.setBreakpointByUrl", { url: job.url, lineNumber });
      const { location, callFrameId } = await runOn("Debugger.resume");

      const map = mapOf(scripts.get(location.scriptId));
      expect(map.findEntry(location.lineNumber, location.columnNumber).originalLine).to.equal(5);
      const value = await send("Debugger.evaluateOnCallFrame", {
        callFrameId,
        expression: "doubled",
      });
      expect(value.result.value).to.equal(42);
    } finally {
      socket.close();
    }
    expect((await run.result).stdout).to.equal("42\n");
  });
});
