import { crc32 } from "node:zlib";
import { LONGEST_TIMER_MS } from "../../common/clock.ts";
import { checkOptions, type OptionRules, wholeNumberFrom } from "../../io/option-rules.ts";
import { SAVE_TO, saveToOf } from "../../io/options.ts";
import type { CallPlan, CallPolicy, MapAsyncOptions } from "../../operators/map-async/options.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { steps } from "../../plan/steps.ts";
import type { RateLimit } from "../../task/driver-channel.ts";
import type { Call } from "../engine/call.ts";
import { planJournal } from "../engine/journals.ts";
import { duration } from "../setting-values.ts";

const DEFAULT_CONCURRENCY = 16;
const WINDOWS = { s: 1000, min: 60_000, h: 3_600_000 };

const RULES: OptionRules = {
  concurrency: { ...wholeNumberFrom(1), expected: "positive and whole" },
  rateLimit: {
    expected: 'a whole number of calls in a second, minute or hour: "50/s", "600/min" or "1000/h"',
    accepts: (value) => rateOf(value) !== undefined,
  },
  retries: wholeNumberFrom(0),
  timeout: {
    expected: 'a time such as "30s" or "500ms", or milliseconds, above 0 and below 24 days',
    accepts: (value) => millisecondsOf(value) > 0 && millisecondsOf(value) <= LONGEST_TIMER_MS,
  },
  onError: SAVE_TO,
};

export function mapAsync(
  call: Call,
  parent: Lineage,
  f: (record: never) => unknown,
  options: MapAsyncOptions,
): Lineage {
  const isObject = typeof options === "object" && options !== null;
  call.require(isObject, "The options must be such as { concurrency: 8 }", options);
  checkOptions(call.site, options, RULES);
  const { concurrency = DEFAULT_CONCURRENCY, retries = 0, onError = "fail" } = options;
  const timeout = options.timeout === undefined ? undefined : millisecondsOf(options.timeout);
  const policy: CallPolicy = {
    concurrency,
    retries,
    timeout,
    skipsFailures: onError !== "fail",
    keepsRecords: typeof onError === "object" || call.engine.settings.resumeDir !== undefined,
  };
  const step = steps.mapAsync(call.fn(f), policy, saveToOf(onError));
  const rate = rateOf(options.rateLimit);
  // The steps that a loop makes from one line and one function call one server, and share its limit.
  const limit = rate && {
    ...rate,
    id: `${call.site} ${options.rateLimit} ${crc32(sourceOf(f))}`,
  };
  const prepare = async (action: object): Promise<CallPlan> => {
    const journal = await planJournal(call, f, lineage.id, action);
    return { rddId: lineage.id, limit, journal };
  };
  const lineage = call.narrow(parent, [{ ...step, prepare }]);
  return lineage;
}

function sourceOf(f: unknown): string {
  return Function.prototype.toString.call(f);
}

function rateOf(value: unknown): Omit<RateLimit, "id"> | undefined {
  const match = typeof value === "string" && /^([1-9]\d{0,14}) ?\/ ?(s|min|h)$/.exec(value);
  if (!match) return undefined;
  return { count: Number(match[1]), window: WINDOWS[match[2] as keyof typeof WINDOWS] };
}

function millisecondsOf(value: unknown): number {
  if (typeof value === "number") return value;
  return (typeof value === "string" ? duration.parse(value) : undefined) ?? NaN;
}
