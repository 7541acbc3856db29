import { expect } from "chai";
import { ConsoleLog } from "../../src/console/log.ts";

function logged(log: ConsoleLog): string {
  const { write, isTTY } = process.stderr;
  const time = new Date(2031, 0, 2, 3, 4, 5).getTime();
  let text = "";
  Object.assign(process.stderr, { isTTY: false, write: (chunk: string) => (text += chunk) });
  try {
    for (const level of ["debug", "info", "warn", "error"] as const) {
      log.onLog({ time, level, component: "DAGScheduler", message: "text" });
    }
  } finally {
    Object.assign(process.stderr, { write, isTTY });
  }
  return text;
}

describe("the log", () => {
  it("writes its level and those above it, in Spark's layout", () => {
    expect(logged(new ConsoleLog("WARN"))).to.equal(
      "31/01/02 03:04:05 WARN DAGScheduler: text\n31/01/02 03:04:05 ERROR DAGScheduler: text\n",
    );
    expect(logged(new ConsoleLog("off"))).to.equal("");
  });

  it("refuses a level that it does not know", () => {
    expect(() => new ConsoleLog("loud")).to.throw(/one of all, .*, not "loud"/);
  });
});
