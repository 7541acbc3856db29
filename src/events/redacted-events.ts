import type { SparkEvents, SparkListener } from "./events.ts";
import { type Redact, redactAll, REDACTED, type Secrets } from "./redaction.ts";

type Event = SparkEvents[keyof SparkEvents];

/** These fields hold constants that listeners compare, so they are never redacted. */
const FIXED_FIELDS = new Set(["kind", "taskType"]);

/**
 * Passes events on without secrets. A listener that writes a file also gets no text of bad records.
 * The console's log is redacted where it is written.
 */
export function redacting(
  listener: SparkListener,
  secrets: Secrets,
  destination: "file" | "terminal",
): SparkListener {
  const redacted = (name: keyof SparkEvents, event: Event): unknown => {
    if (!mayHoldUsersText(name, event)) return event;
    if ("sparkProperties" in event) {
      event = { ...event, sparkProperties: redactAll(event.sparkProperties, secrets) };
    } else if ("properties" in event) {
      event = { ...event, properties: redactProperties(event.properties, secrets) };
    }
    const redact = destination === "file" ? secrets.redactorForFiles() : secrets.redactor();
    return mapStrings(event, memoized(redact));
  };
  return new Proxy(listener, {
    get: (_, name: keyof SparkEvents) =>
      listener[name] && ((event: Event) => listener[name]!(redacted(name, event) as never)),
  });
}

/** A job's description and local properties. One that is named like a secret is hidden whole. */
export function redactProperties(
  properties: Readonly<Record<string, string>>,
  secrets: Secrets,
): Record<string, string> {
  secrets.add(properties);
  const redact = secrets.redactor();
  return Object.fromEntries(
    Object.entries(properties).map(([name, value]) => [
      name,
      secrets.holdsSecret(name, value) ? REDACTED : redact(value),
    ]),
  );
}

/** Per-task events are frequent, and hold a user's unredacted text only if the task failed. */
function mayHoldUsersText(name: keyof SparkEvents, event: Event): boolean {
  if (name === "onTaskEnd") return (event as SparkEvents["onTaskEnd"]).reason.kind !== "Success";
  return ![
    "onTaskStart",
    "onTaskProgress",
    "onAccumulatorUpdated",
    "onBlockUpdated",
    "onLog",
  ].includes(name);
}

function mapStrings(value: unknown, redact: Redact): unknown {
  if (typeof value === "string") return redact(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Error) return new Error(redact(value.message));
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, redact));
  const copy: Record<string, unknown> = { ...value };
  for (const name in copy) {
    if (!FIXED_FIELDS.has(name)) copy[name] = mapStrings(copy[name], redact);
  }
  return copy;
}

/** A job of many stages repeats a few call sites thousands of times. */
function memoized(redact: Redact): Redact {
  const known = new Map<string, string>();
  return (text) => known.get(text) ?? known.set(text, redact(text)).get(text)!;
}
