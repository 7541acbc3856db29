/**
 * A function is compiled inside a small wrapper that declares its outer variables, so to V8 it is
 * an ordinary closure, as fast as the original.
 */
import { Script } from "node:vm";
import type { Source } from "../format/graph.ts";
import { HOOKS } from "../analysis/marks.ts";
import { COMPUTED_KEYS, EVALUATE, PARENT } from "../analysis/class-syntax.ts";
import { processHooks } from "../process/hooks.ts";
import { scriptNameOf } from "./stacks.ts";

export interface Closure {
  readonly fn: NewableFunction;
  assign(variable: number, value: unknown): void;
}

/** Makes a closure. Its `this` becomes that of an arrow function. */
export type Factory = (this: unknown, parent?: unknown, computedKeys?: unknown[]) => Closure;

/** Holds a variable that functions share. */
export class Cell {
  value: unknown;

  /** For a call, which must not get the cell as its `this`. */
  get(): unknown {
    return this.value;
  }
}

/** `home` is the class whose private names the function uses. */
export function compile(source: Source, home?: object): Factory {
  const { names, text, line, column } = source;
  const [index, value] = [`${HOOKS}index`, `${HOOKS}value`];
  const cases = names.map((name, place) => `case ${place}: ${name} = ${value}; break;`);
  const [open, close] = source.form === "method" ? ["{", "}"] : ["(0,", ")"];
  const before =
    `(function (${PARENT}, ${COMPUTED_KEYS}) { ${source.isStrict ? '"use strict";' : ""}` +
    (names.length > 0 ? `var ${names.join()};` : "") +
    `return { assign(${index}, ${value}) { switch (${index}) { ${cases.join("")} } }, fn: ${open}`;
  // The function keeps its place in the file, so in the driver a debugger can use the file's map.
  const map = processHooks().files.find(({ url }) => url === source.url)?.sourceMapUrl;
  const after = `${close} }; })${map === undefined ? "" : `\n//# sourceMappingURL=${map}`}`;

  const filename = scriptNameOf(source);
  let factory: Factory;
  if (home === undefined) {
    const place = { filename, lineOffset: line, columnOffset: column - before.length };
    factory = new Script(before + text + after, place).runInThisContext();
  } else {
    const padding = "\n".repeat(line) + " ".repeat(column);
    const evaluate = Reflect.get(home, EVALUATE) as (code: string) => Factory;
    factory = evaluate(`${before}${padding}${text}${after}\n//# sourceURL=${filename}`);
  }
  return source.form === "method" ? takingMethod(factory) : factory;
}

/** A method is compiled as the only member of an object. */
function takingMethod(factory: Factory): Factory {
  return function () {
    const { fn: holder, assign } = factory.call(this);
    const [key] = Reflect.ownKeys(holder);
    const { value, get, set } = Object.getOwnPropertyDescriptor(holder, key)!;
    return { fn: value ?? get ?? set, assign };
  };
}
