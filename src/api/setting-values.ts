import { redactionPattern } from "../events/redaction.ts";
import { SparkException } from "../common/errors.ts";

/** One kind of value that a setting can hold. */
export interface ValueKind<T> {
  /** Completes "… must be". */
  readonly expected: string;
  /** The value, or undefined when the text is not of this kind. */
  parse(text: string): T | undefined;
  /** Whether white space at the ends is part of the value. */
  readonly isVerbatim?: boolean;
}

/** Reads `text` as a value of this kind. `name` is the setting or option, for the error. */
export function parseValue<T>(name: string, kind: ValueKind<T>, text: string): T {
  const value = kind.parse(kind.isVerbatim ? text : text.trim());
  if (value !== undefined) return value;
  throw new SparkException(`${name} must be ${kind.expected}, not ${JSON.stringify(text)}.`);
}

export const someText: ValueKind<string> = {
  expected: "some text",
  parse: (text) => text || undefined,
};

export const verbatimText: ValueKind<string> = {
  expected: "text",
  parse: (text) => text,
  isVerbatim: true,
};

export const commaList: ValueKind<string[]> = {
  expected: "a list with commas between",
  parse: (text) => text.split(/\s*,\s*/).filter((item) => item !== ""),
};

export const trueOrFalse: ValueKind<boolean> = {
  expected: "true or false",
  parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : undefined),
};

export const anyNumber: ValueKind<number> = {
  expected: "a number",
  parse: (text) => (text !== "" && Number.isFinite(Number(text)) ? Number(text) : undefined),
};

export function wholeNumber(least?: number): ValueKind<number> {
  return {
    expected: least === undefined ? "a whole number" : `a whole number of ${least} or more`,
    parse: (text) => {
      const value = /^[+-]?\d+$/.test(text) ? Number(text) : NaN;
      return Number.isSafeInteger(value) && value >= (least ?? -Infinity) ? value : undefined;
    },
  };
}

export const portNumber: ValueKind<number> = {
  expected: "a port from 0 to 65535",
  parse: (text) => (/^\d+$/.test(text) && Number(text) < 2 ** 16 ? Number(text) : undefined),
};

/** One of these lower-case words, in any case. */
export function oneOf<const Word extends string>(words: readonly Word[]): ValueKind<Word> {
  return {
    expected: `one of ${words.join(", ")}`,
    parse: (text) => words.find((word) => word === text.toLowerCase()),
  };
}

export const redactionRegex: ValueKind<RegExp> = {
  expected: "a regular expression, such as (?i)secret|api[._]?key",
  parse: (text) => {
    try {
      return redactionPattern(text);
    } catch {
      return undefined;
    }
  },
};

/** Bytes. As in Spark, `k`, `m`, `g`, `t` and `p` are powers of 1024, with or without a `b`. */
export const size: ValueKind<number> = {
  expected: "a size such as 512m or 2g",
  parse: (text) => {
    const match = /^(\d+(?:\.\d+)?)\s*(?:b|([kmgtp])(?:i?b)?)?$/.exec(text.toLowerCase());
    if (!match) return undefined;
    const power = match[2] ? "kmgtp".indexOf(match[2]) + 1 : 0;
    return Math.floor(Number(match[1]) * 1024 ** power);
  },
};

/** Node cannot start with less memory. */
const LEAST_MEMORY_MB = 32;

/** A process's memory in bytes. As in Spark, a number with no unit counts megabytes. */
export const memorySize: ValueKind<number> = {
  expected: `${size.expected}, and at least ${LEAST_MEMORY_MB}m`,
  parse: (text) => {
    const bytes = size.parse(/\d$/.test(text) ? `${text}m` : text) ?? 0;
    return bytes >= LEAST_MEMORY_MB * 1024 ** 2 ? bytes : undefined;
  },
};

const MILLISECONDS = { us: 0.001, ms: 1, s: 1000, m: 60e3, min: 60e3, h: 3600e3, d: 86400e3 };

/** Milliseconds, which is also the unit of a bare number. */
export const duration: ValueKind<number> = {
  expected: "a time such as 500ms or 3s",
  parse: (text) => {
    const match = /^(\d+(?:\.\d+)?)\s*(us|ms|s|m|min|h|d)?$/.exec(text.toLowerCase());
    if (!match) return undefined;
    return Number(match[1]) * MILLISECONDS[(match[2] ?? "ms") as keyof typeof MILLISECONDS];
  },
};
