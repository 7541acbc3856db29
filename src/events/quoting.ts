// Errors that quote a record. The terminal shows them whole. Reports and event logs get passed
// around, so they show them without the record.
import { SparkException } from "../common/errors.ts";

const STORED_MESSAGE = Symbol.for("vonk.storedMessage");
const WITHHELD = "(text withheld: see stderr)";

/** The parts of V8's and Node's messages that quote a value, which only their wording marks. */
const QUOTED_INPUT = [
  /(?<=Unexpected token )'.{1,2}', (?:\.\.\.)?".*"(?:\.\.\.)?(?= is not valid JSON)/s,
  /(?<=Cannot convert ).*(?= to a BigInt)/s,
  /(?<=The number )\S+(?= cannot be converted to a BigInt)/,
  /(?<=Invalid regular expression: )\/.*\/\w*(?=: )/s,
  /(?<=Cannot use 'in' operator to search for ).*/s,
  /(?<=Cannot (?:create|assign to read only) property )'.*' (?:on|of) (?:string|number) .*/s,
  /(?<=Iterator value ).*(?= is not an entry object)/s,
  /(?<=^(?:string|number|bigint) ).*(?= is not (?:iterable|a function))/s,
  /(?<=Invalid time zone specified: ).*/s,
  /(?<=\. Received )(?:type \w+ \(|['"\d-]).*/s,
];

/** These quote a name or a path, which is as often the program's own as a record's. */
const QUOTED_NAME = [
  /(?<=\((?:reading|setting) ').*(?='\)$)/s,
  /(?<=^E[A-Z]+: [^']*').*(?='$)/s,
  /(?<=^(?:getaddrinfo|connect|spawn|spawnSync) ).*/s,
  /(?<=^(?:Failed to parse URL from|Command failed:|Unknown encoding:) ).*/s,
];
/** A shorter part of a record would be found in names by chance. */
const WORD = /[\p{L}\p{N}]{3,}/gu;
const MOST_VALUES = 1000;

/** Stands for the record when a function may have failed on any of many. */
export const ANY_RECORD = Symbol("any record");

/** Makes an error whose message holds `quoted`, a text that may have parts of a record. */
export function errorQuoting(
  quoted: string,
  message: string,
  options?: ErrorOptions,
): SparkException {
  const value = message.replaceAll(quoted, WITHHELD);
  return Object.defineProperty(new SparkException(message, options), STORED_MESSAGE, { value });
}

/** The message without the record, if the error quotes one. `record` is the one that it failed on. */
export function storedMessageOf(error: Error, record?: unknown): string | undefined {
  let stored = QUOTED_INPUT.reduce(
    (message, pattern) => message.replace(pattern, WITHHELD),
    String(Reflect.get(error, STORED_MESSAGE) ?? error.message),
  );
  for (const pattern of QUOTED_NAME) {
    stored = stored.replace(pattern, (name) => (comesFrom(name, record) ? WITHHELD : name));
  }
  return stored === String(error.message) ? undefined : stored;
}

function comesFrom(name: string, record: unknown): boolean {
  if (record === ANY_RECORD) return true;
  const values = [record];
  for (const value of values) {
    if (ArrayBuffer.isView(value) || value === undefined || value === null) continue;
    if (typeof value === "object") {
      const fields = Object.values(Object.getOwnPropertyDescriptors(value));
      for (const field of fields.slice(0, MOST_VALUES - values.length)) values.push(field.value);
    } else {
      const text = String(value);
      if (text.includes(name) || text.match(WORD)?.some((word) => name.includes(word))) return true;
    }
  }
  return false;
}
