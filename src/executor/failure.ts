import { userFrames } from "../closure/frames.ts";
import type { RecordClasses } from "../records/classes.ts";
import { decodeRecords, encodeRecords } from "../records/codec/blocks.ts";
import type { Block } from "../records/codec/format.ts";
import { describe } from "../records/describe.ts";
import { isStackOverflow, SparkException } from "../records/errors.ts";
import type { StageDescription, TaskFailure } from "./task.ts";

/** With fewer operations than this in a stage, a stack overflow is the user's function's own. */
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

/** `where` is such as `partition 1 of map at job.ts:12`. */
export function describeFailure(
  error: unknown,
  where: string,
  classes: RecordClasses,
): TaskFailure {
  const isError = error instanceof Error;
  const frames = isError ? userFrames(error.stack ?? "") : [];
  const text = typeof error === "string" ? error : describe(error);
  return {
    description: isError ? `${error.name}: ${error.message}` : text,
    stack: [...frames.map((frame) => frame.trim()), `in ${where}`]
      .map((line) => `    ${line}`)
      .join("\n"),
    thrown:
      tryEncode(error, classes) ?? tryEncode(withWhatTravels(error, classes, 0), classes) ?? [],
  };
}

/** In the driver: what the task threw or, if its class is unknown there, an error that tells of it. */
export function decodeThrown(
  { thrown, description }: TaskFailure,
  classes: RecordClasses,
): unknown {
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

/** An HTTP client's error, say, holds a socket. Its name, message and other fields still matter. */
function withWhatTravels(error: unknown, classes: RecordClasses, depth: number): unknown {
  if (tryEncode(error, classes)) return error;
  if (!(error instanceof Error) || depth > MAX_CAUSES) return describe(error);
  const copy = new Error(error.message);
  const fields = Object.entries(error).filter(([, value]) => tryEncode(value, classes));
  Object.assign(copy, Object.fromEntries(fields), { name: error.name, stack: error.stack });
  if ("code" in error && tryEncode(error.code, classes)) Object.assign(copy, { code: error.code });
  if ("cause" in error) copy.cause = withWhatTravels(error.cause, classes, depth + 1);
  return copy;
}
