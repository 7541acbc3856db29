/** Spark's default `spark.redaction.regex`, which it tries on both the name and the value. */
const SECRET = /secret|password|token|access[.]?key/i;

/** Such as `postgres://me:hunter2@db`, which Spark's pattern misses. */
const URL_WITH_PASSWORD = /:\/\/[^/\s:@]*:[^/\s]+@/;

export const REDACTION_REGEX = "spark.redaction.regex";

/** Reads a pattern as people write it for Spark, where a leading `(?i)` ignores case. */
export function redactionPattern(text: string): RegExp {
  return text.startsWith("(?i)") ? new RegExp(text.slice("(?i)".length), "i") : new RegExp(text);
}

/** The value, or Spark's placeholder if the setting looks like a secret or matches `extra`. */
function redact(key: string, value: string, extra?: RegExp): string {
  const patterns = [SECRET, URL_WITH_PASSWORD, ...(extra ? [extra] : [])];
  const isSecret = patterns.some((pattern) => pattern.test(key) || pattern.test(value));
  return isSecret ? "*********(redacted)" : value;
}

/** The settings with their secrets hidden, also those that `spark.redaction.regex` among them names. */
export function redactAll(settings: Readonly<Record<string, string>>): Record<string, string> {
  const own = settings[REDACTION_REGEX];
  const extra = own ? redactionPattern(own) : undefined;
  return Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [key, redact(key, value, extra)]),
  );
}
