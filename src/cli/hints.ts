/** What to say after the errors that Node reports for a newcomer's usual mistakes. */
import { activeContexts, hasMadeContext } from "../api/contexts.ts";
import { JOB_FORM } from "./job-file.ts";

/** What an RDD has in the place of an array's method. */
const COUNTERPARTS = new Map([
  ["forEach", "foreach"],
  ["sort", "sortBy"],
  ["toSorted", "sortBy"],
  ["slice", "take"],
  ["concat", "union"],
  ["find", "filter and first"],
  ["toArray", "collect"],
  ["size", "count"],
  ["length", "count"],
  ["show", "take"],
]);

export function hintAbout(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return aboutImport(error) ?? aboutContext(error) ?? aboutAwait(error) ?? aboutMethod(error);
}

/** Such as `count at job.ts:3`, oldest first. */
export function runningActions(): string[] {
  return activeContexts().flatMap(({ engine }) => [...engine.unsettled].map(({ site }) => site));
}

function aboutImport({ message }: Error): string | undefined {
  const name = /^Cannot find (?:package|module) '((?:@[\w.-]+\/)?\w[\w.-]*)['/]/.exec(message)?.[1];
  if (name !== undefined) return `Install it beside the job: npm install ${name}`;
  const lacked = /module 'vonk' does not provide an export named '(\w+)'/.exec(message)?.[1];
  if (lacked === undefined) return undefined;
  return lacked === "default"
    ? 'Import by name: import { defineJob, SparkContext } from "vonk"'
    : "vonk has the RDD API, which starts at defineJob or SparkContext. Import a type with import type.";
}

function aboutContext({ message }: Error): string | undefined {
  if (message !== "sc is not defined" || hasMadeContext()) return undefined;
  return `A job gets sc as an argument: ${JOB_FORM}`;
}

function aboutAwait(error: Error): string | undefined {
  const isFileMissing = /does not exist|ENOENT/.test(error.message);
  const site = runningActions().findLast(
    (site) => error instanceof TypeError || (isFileMissing && site.startsWith("saveAs")),
  );
  return site && `${site} gives a promise, and was still running. Is an await missing before it?`;
}

function aboutMethod({ message }: Error): string | undefined {
  const name = /^[^:]*\.(\w+) is not a function/.exec(message)?.[1] ?? "";
  if (!COUNTERPARTS.has(name)) return undefined;
  return `An RDD has no ${name}. On one, use ${COUNTERPARTS.get(name)}.`;
}
