import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { compileFunction, constants } from "node:vm";
import * as vonk from "../../index.ts";
import { hideColumnsOf } from "../error-text.ts";
import { Loader } from "../loader/load.ts";
import { markInput } from "../loader/transform.ts";
import { asTyped } from "./awaits.ts";
import { Helpers, HELPERS } from "./helpers.ts";
import { rewrite } from "./rewrite.ts";
import { keepingValue } from "./syntax.ts";

export interface Origin {
  /** A path, or a name such as `<console>`, whose imports then resolve from the current folder. */
  readonly fileName: string;
  readonly firstLine: number;
  /** Aborting it rejects the evaluation, and stops the input at its next `await`. */
  readonly signal?: AbortSignal;
}

export interface Outcome {
  /** The value of the last statement, if that is an expression. */
  readonly value: unknown;
  /** The variables that the last statement declared. */
  readonly assigned: readonly string[];
}

/**
 * Runs pieces of TypeScript that share their variables. The variables are properties of one object,
 * in scope as by `with`. They are not globals, so a user's `const URL` cannot replace the one vonk uses.
 */
export class Evaluator {
  readonly variables: Record<string, unknown>;
  private readonly loader = new Loader();
  private readonly fromPackages = new Set<string>();

  constructor(given: Record<string, unknown>) {
    const require = createRequire(join(process.cwd(), "input.js"));
    this.variables = Object.assign(Object.create(null), vonk, { require }, given);
  }

  async evaluate(text: string, { fileName, firstLine, signal }: Origin): Promise<Outcome> {
    const source = await keepingValue(text);
    const compiled = await this.loader.transformInput(source, fileName, firstLine);
    const { body, declared, assigned, fromPackages } = rewrite(compiled, {
      isRddMethod: (name) => name in vonk.RDD.prototype || name === "runJob",
      isFromPackage: (name) => this.fromPackages.has(name),
    });
    for (const name of declared) this.fromPackages.delete(name);
    for (const name of fromPackages) this.fromPackages.add(name);
    if (/\bimport\b/.test(body)) hideLoaderWarning();
    hideColumnsOf(fileName);
    const withHelpers = compileFunction(
      markInput(`"use strict"; return async () => {${body}\n};`, fileName, this.variables),
      [HELPERS],
      {
        filename: fileName,
        contextExtensions: [this.variables],
        importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
      },
    );

    const fresh = declared.filter((name) => !(name in this.variables));
    for (const name of fresh) this.variables[name] = undefined;
    const helpers = new Helpers(this.variables, signal);
    try {
      const returned = await untilAborted(withHelpers(helpers), signal);
      return { value: returned === undefined ? helpers.value : returned, assigned };
    } catch (error) {
      for (const name of fresh) if (this.variables[name] === undefined) delete this.variables[name];
      if (error instanceof TypeError && typeof error.message === "string") {
        for (const key of ["stack", "message"] as const)
          Reflect.set(error, key, asTyped(String(error[key])));
      }
      throw error;
    }
  }
}

/** `work` starts in its own microtask, so that interrupting an endless loop ends nothing else. */
function untilAborted(work: () => Promise<unknown>, signal?: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    if (signal) void once(signal, "abort").then(() => reject(signal.reason));
    setImmediate(() => Promise.resolve().then(work).then(resolve, reject));
  });
}

let isWarningHidden = false;

/** Hides Node's warning that `import()` in `vm` code is experimental. The user cannot act on it. */
function hideLoaderWarning(): void {
  if (isWarningHidden) return;
  isWarningHidden = true;
  const { emitWarning } = process;
  process.emitWarning = (warning, ...rest) => {
    if (String(warning).includes("USE_MAIN_CONTEXT_DEFAULT_LOADER")) return;
    Reflect.apply(emitWarning, process, [warning, ...rest]);
  };
}
