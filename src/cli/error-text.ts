import { inspect, types } from "node:util";
import { userFrames } from "../closure/frames.ts";
import { describe } from "../records/describe.ts";
import { SparkException } from "../records/errors.ts";
import { UsageError } from "./exit.ts";

const MOST_CAUSES = 5;

let isVerbose = false;

/** From now on, errors are shown whole, with Node's and vonk's own frames. */
export function showWholeErrors(): void {
  isVerbose = true;
}

/** What went wrong and where in the user's code, with none of Node's or vonk's own frames. */
export function errorText(error: unknown): string {
  if (error instanceof UsageError) return error.message;
  if (isVerbose) return inspect(error);
  let text = "";
  const chain = [error];
  for (const link of chain) {
    if (!isError(link)) {
      text += text === "" ? `${describe(link)} was thrown` : `\nCaused by: ${describe(link)}`;
      continue;
    }
    // A failed task's error is quoted in its SparkException, frames and all.
    if (text !== "" && link.message !== "" && text.includes(link.message)) continue;
    text += (text === "" ? "" : "\nCaused by: ") + headline(link);
    for (const frame of framesOf(link)) if (!text.includes(frame)) text += `\n    ${frame}`;
    const causes = [link.cause, ...(link instanceof AggregateError ? link.errors : [])];
    chain.push(...causes.filter((cause) => cause != null).slice(0, MOST_CAUSES + 1 - chain.length));
  }
  return text;
}

function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

function headline(error: Error): string {
  const isNameNews = !(error instanceof SparkException) && error.name !== "Error";
  if (error.message === "") return error.name;
  return isNameNews ? `${error.name}: ${error.message}` : error.message;
}

function framesOf(error: Error): string[] {
  return userFrames(String(error.stack ?? "")).map((frame) => frame.trim());
}
