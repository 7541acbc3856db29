/** Spark's log levels, from the one that shows most to the one that shows nothing. */
export const LOG_LEVELS = [
  "all",
  "trace",
  "debug",
  "info",
  "warn",
  "error",
  "fatal",
  "off",
] as const;
