import { inspect, type InspectOptions } from "node:util";

const BRIEF = { length: 120, depth: 2, maxArrayLength: 6, maxStringLength: 60 };

/** A value as it appears in an error message: on one line, and short. */
export function describe(value: unknown, { length, ...limits } = BRIEF): string {
  const text = tryInspect(value, { ...limits, breakLength: Infinity, compact: true });
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** A class's own `inspect` may fail for the very fault that the message is about. */
function tryInspect(value: unknown, options: InspectOptions): string {
  try {
    return inspect(value, options);
  } catch {
    return inspect(value, { ...options, customInspect: false });
  }
}
