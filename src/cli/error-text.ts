import { inspect, types } from "node:util";
import { SparkConf } from "../api/conf.ts";
import { contextSecrets } from "../api/contexts.ts";
import { userFrames } from "../closure/analysis/frames.ts";
import { toPath } from "../closure/analysis/owners.ts";
import { Secrets } from "../events/redaction.ts";
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import { type TaskError, taskErrorOf } from "../common/job-failure.ts";
import { UsageError } from "./exit.ts";

const MAX_CAUSES = 5;
const FRAME =
  /^ +at (?:async )?(?:(?<name>.*?) \()?(?<file>.+?):(?<row>\d+)(?::(?<column>\d+))?\)?$/;

const rewrittenFiles = new Set<string>();
let isVerbose = false;

/** From now on, errors are shown whole, with Node's and vonk's own frames. */
export function showWholeErrors(): void {
  isVerbose = true;
}

/** For rewritten code, whose line numbers match the user's source but whose columns do not. */
export function hideColumnsOf(fileName: string): void {
  rewrittenFiles.add(fileName);
}

/** What went wrong and where in the user's code, with no secrets. */
export function errorText(error: unknown): string {
  const secrets = [...contextSecrets(), new Secrets(Object.fromEntries(new SparkConf().getAll()))];
  return secrets.reduce((text, each) => each.redactor()(text), describeError(error));
}

/** Unless the command is verbose, the text has none of Node's or vonk's own frames. */
function describeError(error: unknown): string {
  if (error instanceof UsageError) return error.message;
  if (isVerbose) return [inspect(error), taskErrorOf(error)?.culprit ?? []].flat().join("\n");
  let text = "";
  let ending = "";
  const chain = [error];
  for (const link of chain) {
    if (!isError(link)) {
      text += text === "" ? `${describe(link)} was thrown` : `\nCaused by: ${describe(link)}`;
      continue;
    }
    // A failed task's error is quoted in its SparkException, frames and all.
    if (text !== "" && link.message !== "" && text.includes(link.message)) continue;
    const inTask = taskErrorOf(link);
    const own = inTask ? taskErrorText(inTask) : headline(link).replace(/.+/g, plainFrame);
    text += (text === "" ? "" : "\nCaused by: ") + own;
    if (inTask) ending += `\n${abortText(link, inTask)}`;
    for (const frame of userFrames(String(link.stack ?? "")).map(plainFrame)) {
      if (text.split("\n").includes(frame)) continue;
      if (inTask) ending += `\n${frame}`;
      else text += `\n${frame}`;
    }
    const causes = [link.cause, ...(link instanceof AggregateError ? link.errors : [])];
    chain.push(...causes.filter((cause) => cause != null).slice(0, MAX_CAUSES + 1 - chain.length));
  }
  return text + ending;
}

function taskErrorText({ description, stack, culprit }: TaskError): string {
  const head = description.replace(/^(Error|SparkException): (?=.)/, "");
  const lines = `${head}\n${stack}`.replace(/.+/g, plainFrame);
  return culprit === undefined ? lines : `${lines}\n${culprit.replace(/^/gm, "  ")}`;
}

/** Spark's own text, which ends with the task's error. That has been shown, so a long one is cut. */
function abortText({ message }: Error, { description, stack }: TaskError): string {
  const start = message.slice(0, -`${description}\n${stack}`.length);
  const [shown] = /^.{0,100}/u.exec(description)!;
  return start + shown + (shown === description ? "" : "…");
}

/** Drops `Object.`, `<anonymous>` and the like from a stack frame. Other lines are unchanged. */
function plainFrame(line: string): string {
  const { name = "", file, row, column } = FRAME.exec(line)?.groups ?? {};
  if (file === undefined) return line;
  const path = toPath(file);
  const place = rewrittenFiles.has(path) || !column ? `${path}:${row}` : `${path}:${row}:${column}`;
  const caller = name.replace(/^Object\./, "");
  return `    at ${/^(|<anonymous>|default)$/.test(caller) ? place : `${caller} (${place})`}`;
}

function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

function headline(error: Error): string {
  const showsName = !(error instanceof SparkException) && error.name !== "Error";
  if (error.message === "") return error.name;
  return showsName ? `${error.name}: ${error.message}` : error.message;
}
