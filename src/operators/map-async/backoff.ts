/** Whether to call again after an error, and how long to wait first. */

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 30_000;
const MOST_CAUSES = 8;

/** The parts of an error in which HTTP clients keep the response. */
interface ClientError {
  /** A thrown Response, and the OpenAI and Anthropic clients. */
  readonly headers?: unknown;
  /** axios, got and ky. */
  readonly response?: { readonly headers?: unknown };
  /** The AWS SDK. */
  readonly $response?: { readonly headers?: unknown };
  readonly responseHeaders?: unknown;
  readonly retryAfter?: unknown;
  readonly retryAfterSeconds?: unknown;
  readonly retryable?: unknown;
  readonly cause?: unknown;
}

export function isRetryable(error: unknown): boolean {
  return (error as ClientError | undefined)?.retryable !== false;
}

/**
 * The milliseconds to wait after this many failed attempts. `random` is below 1, and keeps calls
 * that failed together from returning together.
 */
export function backoff(error: unknown, attempts: number, random = Math.random()): number {
  const longest = Math.min(FIRST_DELAY_MS * 2 ** (attempts - 1), LONGEST_DELAY_MS);
  const asked = retryAfter(error);
  if (asked === undefined || asked < longest / 2) return (longest * (1 + random)) / 2;
  return asked + FIRST_DELAY_MS * random;
}

/** The milliseconds that the error, or one of its causes, asks to wait. */
export function retryAfter(error: unknown, now = Date.now()): number | undefined {
  let link = error as ClientError | undefined;
  for (let depth = 0; link != null && depth <= MOST_CAUSES; depth++) {
    const { response, $response, headers, responseHeaders } = link;
    const sets = [headers, response?.headers, $response?.headers, responseHeaders];
    const delays = [
      ...sets.map((set) => delayOf(headerIn(set, "retry-after-ms"), 1, now)),
      ...sets.map((set) => delayOf(headerIn(set, "retry-after"), 1000, now)),
      delayOf(link.retryAfter ?? link.retryAfterSeconds, 1000, now),
    ];
    const delay = delays.find((it) => it !== undefined);
    if (delay !== undefined) return delay;
    link = link.cause as ClientError | undefined;
  }
  return undefined;
}

function headerIn(headers: unknown, name: string): unknown {
  if (typeof headers !== "object" || headers === null) return undefined;
  const entries = Symbol.iterator in headers ? [...(headers as Headers)] : Object.entries(headers);
  const value = entries.find((entry) => String(entry?.[0]).toLowerCase() === name)?.[1];
  return Array.isArray(value) ? value[0] : value;
}

/** `value` is a count of `unit` milliseconds, or a date. */
function delayOf(value: unknown, unit: number, now: number): number | undefined {
  const text = value instanceof Date ? value.toJSON() : value;
  if (typeof text !== "string" && typeof text !== "number") return undefined;
  const isCount = /^\s*-?\d+(\.\d+)?\s*$/.test(String(text));
  // The oldest form of an HTTP date names no zone, and is in GMT.
  const date = String(text).replace(/(?<=:\d\d \d{4})$/, " GMT");
  const delay = isCount ? Number(text) * unit : Date.parse(date) - now;
  return Number.isFinite(delay) ? Math.max(0, delay) : undefined;
}
