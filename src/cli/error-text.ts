import { inspect } from "node:util";
import { SparkConf } from "../api/conf.ts";
import { contextSecrets } from "../api/contexts.ts";
import { userFrames } from "../closure/analysis/frames.ts";
import { toPath } from "../closure/analysis/owners.ts";
import { Secrets } from "../events/redaction.ts";
import { isError, withCauses } from "../common/causes.ts";
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import { type TaskError, taskErrorOf } from "../common/job-failure.ts";
import { UsageError } from "./exit.ts";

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
  const shownByJobs = new Set<unknown>();
  for (const link of withCauses(error)) {
    if (shownByJobs.has(link)) continue;
    if (!isError(link)) {
      text += text === "" ? `${describe(link)} was thrown` : `\nCaused by: ${describe(link)}`;
      continue;
    }
    const inTask = taskErrorOf(link);
    if (inTask) shownByJobs.add(link.cause);
    // An error often repeats the message of its cause.
    if (text !== "" && link.message !== "" && text.includes(link.message)) {
      text += culpritLines(inTask);
      continue;
    }
    const own = inTask ? taskErrorText(inTask) : headline(link).replace(/.+/g, plainFrame);
    text += (text === "" ? "" : "\nCaused by: ") + own;
    if (inTask) ending += `\n${abortText(link, inTask)}`;
    for (const frame of userFrames(String(link.stack ?? "")).map(plainFrame)) {
      if (text.split("\n").includes(frame)) continue;
      if (inTask) ending += `\n${frame}`;
      else text += `\n${frame}`;
    }
  }
  return text + ending;
}

function taskErrorText(error: TaskError): string {
  const head = error.description.replace(/^(Error|SparkException): (?=.)/, "");
  return `${head}\n${error.stack}`.replace(/.+/g, plainFrame) + culpritLines(error);
}

function culpritLines(error: TaskError | undefined): string {
  return error?.culprit === undefined ? "" : `\n${error.culprit.replace(/^/gm, "  ")}`;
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

function headline(error: Error): string {
  const showsName = !(error instanceof SparkException) && error.name !== "Error";
  const message = String(error.message ?? "");
  if (message === "") return String(error.name);
  return showsName ? `${error.name}: ${message}` : message;
}
