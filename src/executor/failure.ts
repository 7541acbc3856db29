import { userFrames } from "../closure/analysis/frames.ts";
import { ANY_RECORD, storedMessageOf } from "../events/quoting.ts";
import { redactThrown } from "../events/redacted-errors.ts";
import { type Quotation, type Redact, Secrets } from "../events/redaction.ts";
import type { RecordClasses } from "../records/classes.ts";
import { decodeRecords, encodeRecords } from "../records/codec/blocks.ts";
import type { Block } from "../records/codec/format.ts";
import { describe } from "../common/describe.ts";
import { isStackOverflow, SparkException } from "../common/errors.ts";
import { noteTaskError } from "../common/job-failure.ts";
import { takeCulprit } from "../records/culprit.ts";
import { culpritText } from "./culprit-text.ts";
import type { StageDescription, TaskFailure } from "./task.ts";

/** In a stage with fewer operations than this, a stack overflow comes from the user's function. */
const DEEP_STAGE = 2000;

export function blameDepth(error: unknown, { nodes }: StageDescription): unknown {
  if (!isStackOverflow(error)) return error;
  const depth = [...nodes.values()].reduce((sum, { steps }) => sum + steps.length + 1, 0);
  if (depth < DEEP_STAGE) return error;
  return new SparkException(
    `The ${depth} operations of this stage are too many for one task's call stack. In the loop ` +
      "that makes them, call localCheckpoint() and an action every few hundred rounds.",
  );
}

/**
 * `where` is such as `partition 1 of map at job.ts:12`. The secrets in this executor's environment
 * are cut out here, since the driver may not know them.
 */
export function describeFailure(
  error: unknown,
  where: string,
  classes: RecordClasses,
): TaskFailure {
  const isError = error instanceof Error;
  const frames = isError ? userFrames(error.stack ?? "") : [];
  const text = typeof error === "string" ? error : describe(error);
  const culprit = takeCulprit(error);
  const isRecordUnknown = culprit ? culprit.isLastRead : frames.length > 0;
  const failure = {
    culprit: culprit && culpritText(culprit),
    description: isError ? `${error.name}: ${error.message}` : text,
    stack: [...frames.map((frame) => frame.trim()), `in ${where}`]
      .map((line) => `    ${line}`)
      .join("\n"),
    thrown: tryEncode(error, classes) ?? tryEncode(encodableCopy(error, classes, 0), classes) ?? [],
    quotations: quotationsIn(error, isRecordUnknown ? ANY_RECORD : culprit?.record),
  };
  const { cause, ...texts } = redactFailure(failure, classes, new Secrets().redactor());
  return { ...texts, thrown: tryEncode(cause, classes) ?? [] };
}

/** A failure's texts without secrets, and what the task threw. */
export type ReceivedFailure = Omit<TaskFailure, "thrown"> & {
  readonly cause: unknown;
};

/** In the driver. From now on, reports and event logs leave out the records that the failure quotes. */
export function receiveFailure(
  failure: TaskFailure,
  classes: RecordClasses,
  secrets: Secrets,
): ReceivedFailure {
  const { culprit, ...received } = redactFailure(failure, classes, secrets.redactor());
  noteTaskError(received.cause, {
    description: received.description,
    stack: received.stack,
    culprit,
  });
  for (const quotation of received.quotations) secrets.withhold(quotation);
  return received;
}

/** The description without any record's text, for a log that vonk does not write itself. */
export function storedDescription({ description, quotations }: TaskFailure): string {
  return quotations.reduce((text, it) => text.split(it.message).join(it.stored), description);
}

function redactFailure(
  failure: TaskFailure,
  classes: RecordClasses,
  redact: Redact,
): ReceivedFailure {
  return {
    description: redact(failure.description),
    stack: redact(failure.stack),
    culprit: failure.culprit && redact(failure.culprit),
    quotations: failure.quotations.map((it) => ({
      message: redact(it.message),
      stored: redact(it.stored),
    })),
    cause: redactThrown(decodeThrown(failure, classes), redact),
  };
}

/** The user's own error may repeat the message of its cause. */
function quotationsIn(error: unknown, record: unknown): Quotation[] {
  const quotations: Quotation[] = [];
  for (let depth = 0; error instanceof Error && depth <= MAX_CAUSES; depth++) {
    const stored = storedMessageOf(error, record);
    if (stored !== undefined) quotations.push({ message: error.message, stored });
    error = error.cause;
  }
  return quotations;
}

/** What the task threw or, if its class is unknown here, an Error with its description. */
function decodeThrown({ thrown, description }: TaskFailure, classes: RecordClasses): unknown {
  try {
    return decodeRecords(thrown, classes)[0];
  } catch {
    return new Error(description);
  }
}

function tryEncode(value: unknown, classes: RecordClasses): Block[] | undefined {
  try {
    return encodeRecords([value], classes);
  } catch {
    return undefined;
  }
}

const MAX_CAUSES = 8;

/** Copies an error without the fields that cannot be encoded, such as an HTTP client's socket. */
function encodableCopy(error: unknown, classes: RecordClasses, depth: number): unknown {
  if (tryEncode(error, classes)) return error;
  if (!(error instanceof Error) || depth > MAX_CAUSES) return describe(error);
  const copy = new Error(error.message);
  const fields = Object.entries(error).filter(([, value]) => tryEncode(value, classes));
  Object.assign(copy, Object.fromEntries(fields), { name: error.name, stack: error.stack });
  if ("code" in error && tryEncode(error.code, classes)) Object.assign(copy, { code: error.code });
  if ("cause" in error) copy.cause = encodableCopy(error.cause, classes, depth + 1);
  return copy;
}
