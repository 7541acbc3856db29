/**
 * A package may call `fetch` where no function of the job names it. So while the driver's is a
 * stub, an executor's fails, and a test never sends the real request.
 */
import { SparkException } from "../../common/errors.ts";
import { functionInternals, internalSlots } from "../../common/inspector.ts";
import { packageOf } from "../analysis/owners.ts";
import type { ScriptIndex } from "../analysis/script-index.ts";
import { cached, functionText } from "../analysis/values.ts";
import { isTestDouble } from "../values/test-doubles.ts";

/** Any other package's `fetch` is taken for a polyfill or a tracer, whose requests are real. */
const MOCKING_PACKAGE = /mock|nock|msw|sinon|spy/;
const DISPATCHER = Symbol.for("undici.globalDispatcher.1");

const verdicts = new Map<unknown, boolean>();

/** In an executor: whether the running task's driver has a stub. Undefined until one has. */
let isRefusing: boolean | undefined;

export function isFetchStubbed(scripts: ScriptIndex): boolean {
  const { fetch } = globalThis;
  const agent = Object(Reflect.get(globalThis, DISPATCHER)).constructor?.name;
  return agent === "MockAgent" || cached(verdicts, fetch, () => isStub(fetch, scripts));
}

/** Call it before a task imports anything, since a package may keep the `fetch` that it finds. */
export function guardFetch(isStubbed: boolean): void {
  if (isRefusing === undefined && !isStubbed) return;
  if (isRefusing === undefined) {
    const real = globalThis.fetch;
    globalThis.fetch = async (...args) => {
      if (!isRefusing) return real(...args);
      throw new SparkException(
        "A task called fetch, which the job has replaced only in the driver, so no request was " +
          "sent. In a test, set spark.vonk.inProcess. Otherwise leave the global fetch as it is, " +
          "and call the replacement through a variable.",
      );
    };
  }
  isRefusing = isStubbed;
}

function isStub(fn: unknown, scripts: ScriptIndex): boolean {
  if (typeof fn !== "function") return false;
  if (isTestDouble(fn)) return true;
  // Spares the search of scripts for Node's own, which only passes its arguments to undici.
  if (/^(async )?function fetch\(input, init = undefined\)[^]*undici/i.test(functionText(fn)))
    return false;
  const [bound] = internalSlots(fn, ["[[TargetFunction]]"]);
  if (bound !== undefined) return isStub(bound, scripts);
  const { location } = functionInternals(fn);
  const script = location && scripts.at(location);
  if (script?.owner === "package") return MOCKING_PACKAGE.test(packageOf(script.url)!);
  return script?.owner !== "node";
}
