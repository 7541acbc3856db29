import { SparkContext } from "../api/context.ts";
import { Evaluator } from "./evaluate/evaluator.ts";
import type { PrintOptions } from "./options.ts";
import { printResult } from "./print-result.ts";
import { finishForgottenActions, runToEnd } from "./run-to-end.ts";

/** `vonk eval`: prints the value of a one-liner, in which `lines` is the files or standard input. */
export function evalCommand(text: string, files: string[], options: PrintOptions): Promise<void> {
  return runToEnd(async () => {
    const sc = new SparkContext();
    // Made only if it is named, so that other RDDs count from 0.
    const given = /\blines\b/.test(text)
      ? { sc, lines: sc.textFile(files.length > 0 ? files : "-") }
      : { sc };
    const { value } = await new Evaluator(given).evaluate(text, {
      fileName: "<eval>",
      firstLine: 1,
    });
    await printResult(await value, options);
    await finishForgottenActions();
  });
}
