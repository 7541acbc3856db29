/** The errors for set-up that a task needs and that no executor can repeat. */
import { SparkException } from "../../common/errors.ts";
import { functionText, isNodeGlobal } from "../analysis/values.ts";
import { positionIn } from "../capture/sources.ts";
import type { Walk } from "../capture/walk.ts";
import type { ScriptIndex } from "../analysis/script-index.ts";
import { placeOf } from "../analysis/scripts.ts";
import { isTestDouble } from "../values/test-doubles.ts";
import { BUILT_INS, RANDOM } from "./built-ins.ts";
import type { Location, Seed, SetUp, StepHead } from "./steps.ts";

/** No polyfill replaces these, so a function of a package there is a stub too. */
const CHANCE_AND_TIME = [RANDOM, "Date", "Date.now"];

export function lostSetUp({ place, text }: StepHead, reason: string): SparkException {
  return new SparkException(
    `Tasks need the set-up of ${text} in ${place}, but ${reason}. Do it in each executor: put it ` +
      "in perExecutor(() => …), and call that in the task.",
  );
}

export function refuseSeed({ generator, place, text }: Seed, walk: Walk, setUp: SetUp): void {
  const { from, path } = generator;
  const isInGenerator = (other: Location | undefined): boolean =>
    other?.from?.name === from!.name &&
    other.path.slice(0, path.length).every((key, index) => key === path[index]);
  const isUsed =
    path.every((key) => key === "default") ||
    walk.entries.some(({ value }) => isInGenerator(setUp.locationOf(value)));
  if (!isUsed || repeats(walk, text)) return;
  throw new SparkException(
    `${place} seeds ${from!.name} only in the driver, and a task uses it. The same seed in every ` +
      "executor would repeat the same values. Seed each partition instead:\n" +
      `    rdd.mapPartitionsWithIndex((index, records) => { ${text}(index); … })`,
  );
}

/** Throws if a task uses a function of Node's that the job has replaced, and that is not carried. */
export function refuseStubs(walk: Walk): void {
  const ofNode = walk.bindings.filter(
    ({ value }) => walk.addresses.get(value)?.format === "builtin",
  );
  const nodeModules = new Map(ofNode.map(({ variable, value }) => [variable, value]));
  for (const { definition, names } of walk.functions) {
    if (definition.script.owner !== "user") continue;
    for (const variable of definition.syntax.variables) {
      const { name, members, offset } = variable;
      const isGlobal = !names.includes(name) && isNodeGlobal(name);
      // What a task prints goes to the driver's output in any case.
      if (isGlobal ? name === "console" : !nodeModules.has(variable)) continue;
      const value: unknown = isGlobal ? Reflect.get(globalThis, name) : nodeModules.get(variable);
      const path = stubAmong(name, value, members, walk.scripts);
      if (path === undefined || repeats(walk, path, { byAssigning: true })) continue;
      throw new SparkException(
        `${placeOf(definition.script, positionIn(definition, offset))} uses ${path}, which the ` +
          "job has replaced only in the driver: a task would get Node's own. Call the " +
          `replacement through a variable, or assign ${path} inside the task's function. ` +
          "In a test, set spark.vonk.inProcess.",
      );
    }
  }
}

function stubAmong(
  name: string,
  value: unknown,
  members: readonly string[],
  scripts: ScriptIndex,
): string | undefined {
  if (isStub(name, value, scripts)) return name;
  const isReplaced = (member: string): boolean => {
    const path = `${name}.${member}`;
    const fn: unknown = Object.getOwnPropertyDescriptor(Object(value), member)?.value;
    if (value === globalThis) return isNodeGlobal(member) && isStub(member, fn, scripts);
    const isCarried = BUILT_INS.includes(name) && path !== RANDOM && isWrittenByUser(fn, scripts);
    return !isCarried && isStub(path, fn, scripts);
  };
  const member = members.find(isReplaced);
  return member && `${name}.${member}`;
}

function isStub(path: string, fn: unknown, scripts: ScriptIndex): boolean {
  if (typeof fn !== "function") return false;
  // Unlike a bound function, one of V8's own has its name in its text.
  const isV8s = /^function \w+\(\) \{ \[native/.test(functionText(fn));
  if (CHANCE_AND_TIME.includes(path)) return !isV8s;
  return isWrittenByUser(fn, scripts) || isTestDouble(fn);
}

/** Searches the user's sources, which is quicker than listing Node's scripts. */
function isWrittenByUser(fn: unknown, scripts: ScriptIndex): boolean {
  if (typeof fn !== "function") return false;
  const text = functionText(fn);
  if (text.endsWith("[native code] }")) return false;
  return scripts.all().some(({ source }) => source?.includes(text));
}

/** Whether a function of the task names this member of a built-in object or of its prototype. */
export function mentions(walk: Walk, path: readonly PropertyKey[]): boolean {
  const holder = path.includes("prototype") ? "" : String(path[0]);
  return matches(walk, `${holder}\\.${escaped(String(path.at(-1)))}\\b`);
}

/** Whether the task calls or assigns for itself what `text`, such as `faker.seed`, names. */
export function repeats(walk: Walk, text: string, { byAssigning = false } = {}): boolean {
  const name = escaped(text.split(".").at(-1)!);
  const assigned = `\\b${escaped(text)}\\s*=[^=>]`;
  if (byAssigning) return matches(walk, assigned);
  // tsx writes the call of an import as `(0, file.name)(…)`.
  return matches(walk, `${assigned}|${text.includes(".") ? "\\." : "\\b"}${name}\\)?\\s*\\(`);
}

function matches({ functions }: Walk, pattern: string): boolean {
  const expression = new RegExp(pattern);
  return functions.some(
    ({ definition }) => definition.script.owner === "user" && expression.test(definition.text),
  );
}

function escaped(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}
