/**
 * Hints for a newcomer's usual mistakes. vonk's own errors are recognised by class. Node and V8
 * give the missing name only in their message, so their messages are parsed.
 */
import { activeContexts, hasMadeContext } from "../api/contexts.ts";
import { InputNotFoundError } from "../common/errors.ts";
import { JOB_FORM } from "./job-file.ts";
import { tsconfigProblem } from "./loader/tsconfig-paths.ts";
import { adviceOnMethod } from "./nearest-method.ts";

export function hintAbout(error: unknown): string | undefined {
  if (!(error instanceof Error) || typeof error.message !== "string") return undefined;
  return aboutImport(error) ?? aboutContext(error) ?? aboutAwait(error) ?? aboutMethod(error);
}

/** Such as `count at job.ts:3`, oldest first. */
export function runningActions(): string[] {
  return activeContexts().flatMap(({ engine }) => [...engine.unsettled].map(({ site }) => site));
}

function aboutImport({ message }: Error): string | undefined {
  if (/^Cannot find (package|module) /.test(message) && tsconfigProblem()) return tsconfigProblem();
  if (/^Job aborted .*Unknown file extension "\.[cm]?tsx?"/.test(message))
    return "A task's import() cannot compile TypeScript. Import it at the top of the file.";
  if (/^Cannot find \w+ '[@~]\//.test(message))
    return "No file matches it under compilerOptions.paths in tsconfig.json.";
  const name = /^Cannot find (?:package|module) '((?:@[\w.-]+\/)?\w[\w.-]*)['/]/.exec(message)?.[1];
  if (name !== undefined) return `Install it beside the job: npm install ${name}`;
  const missing = /module 'vonk' does not provide an export named '(\w+)'/.exec(message)?.[1];
  if (missing === undefined) return undefined;
  return missing === "default"
    ? 'Import by name: import { defineJob, SparkContext } from "vonk"'
    : "vonk has the RDD API, which starts at defineJob or SparkContext. Import a type with import type.";
}

function aboutContext({ message }: Error): string | undefined {
  if (message !== "sc is not defined" || hasMadeContext()) return undefined;
  return `A job gets sc as an argument: ${JOB_FORM}`;
}

function aboutAwait(error: Error): string | undefined {
  const isFileMissing = [error, error.cause].some(
    (it) => it instanceof InputNotFoundError || Object(it).code === "ENOENT",
  );
  const site = runningActions().findLast(
    (site) => error instanceof TypeError || (isFileMissing && site.startsWith("saveAs")),
  );
  return site && `${site} gives a promise, and was still running. Is an await missing before it?`;
}

function aboutMethod(error: Error): string | undefined {
  const { message } = error.cause instanceof TypeError ? error.cause : error;
  const [, receiver, name] = /^(.*)\.(\w+) is not a function/.exec(message) ?? [];
  return name && adviceOnMethod(receiver, name);
}
