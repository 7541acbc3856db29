/** Warnings about functions that travel well but may not do what their author hopes. */
import type { AnyNode } from "acorn";
import { TRAVEL } from "../../records/travel.ts";
import { isNodeGlobal } from "../addresses.ts";
import { isObject } from "../hooks.ts";
import { advance, knownScripts, placeOf, type Script } from "../scripts.ts";
import { ancestorsOf, rootOf } from "../syntax/tree.ts";
import { treeOf } from "./declarations.ts";
import type { Binding } from "./functions.ts";
import { isUsersVariable, type Trail, type VariableTrail, whereUsed } from "./refusal.ts";
import { positionIn } from "./sources.ts";
import { importedPackage, importOf, textOf, topLevelVariables } from "./top-level.ts";
import type { Walk } from "./walk.ts";

/** Spark's threshold for the same advice. */
const LARGE_BYTES = 1000 * 1024;

export function lostWrites({ bindings }: Walk): string[] {
  const isReadElsewhere = ({ variable, value }: Binding): boolean =>
    bindings.some(
      (other) =>
        other.variable.report === undefined &&
        Object.is(other.value, value) &&
        (isObject(value) || other.variable.name === variable.name),
    );
  const lost = bindings.filter((binding) => isReport(binding) && !isReadElsewhere(binding));
  return lost.map(({ variable, user: { definition } }) => {
    const place = placeOf(definition.script, positionIn(definition, variable.report!.offset));
    return (
      `${place} changes ${variable.name}, but each task has its own copy, so the driver will ` +
      "not see the change. Use an accumulator, such as sc.longAccumulator(), or an action " +
      "such as reduce or collect."
    );
  });
}

function isReport({ variable: { report }, value, user }: Binding): boolean {
  if (report === undefined || user.definition.script.owner !== "user") return false;
  if (isObject(value) && TRAVEL in value) return false;
  if (report.collection === undefined) return value !== process;
  const target = report.collection.reduce<unknown>(
    (held, key) => Object.getOwnPropertyDescriptor(Object(held), key)?.value,
    value,
  );
  return Array.isArray(target) || target instanceof Map || target instanceof Set;
}

/** Statements such as `dayjs.extend(utc)` at the top of a file, for packages that tasks use. */
export function lostSetUp({ packages, functions }: Walk): string[] {
  if (packages.size === 0) return [];
  const scripts = new Set(functions.map(({ definition }) => definition.script));
  const setUps = [...scripts].filter(({ source }) => source).flatMap(setUpsIn);
  const isRepeated = (target: string): boolean =>
    functions.some(({ definition }) => definition.text.includes(target));
  return setUps
    .filter(({ name, target }) => packages.has(name) && !isRepeated(target))
    .map(
      ({ name, place }) =>
        `${place} may set up ${name}, but only in the driver: executors import it afresh. If ` +
        "tasks depend on it, do it in perExecutor(() => …) too.",
    );
}

const setUps = new WeakMap<Script, { name: string; target: string; place: string }[]>();

function setUpsIn(script: Script): { name: string; target: string; place: string }[] {
  if (setUps.has(script)) return setUps.get(script)!;
  const tree = treeOf(script);
  const found = topLevelVariables(script).flatMap((variable) => {
    const name = importedPackage(importOf(script, variable)?.specifier ?? "");
    const atTop = variable.references.filter(({ from }) => from === variable.scope);
    return atTop.flatMap(({ identifier }) => {
      const ancestors = ancestorsOf(tree, identifier as AnyNode);
      const statement = ancestors.findIndex(({ type }) => /Statement|Declaration/.test(type));
      if (name === undefined || ancestors[statement]?.type !== "ExpressionStatement") return [];
      // A minifier joins statements with commas.
      const node = ancestors
        .slice(0, statement)
        .findLast(({ type }) => type !== "SequenceExpression");
      const target =
        node?.type === "CallExpression"
          ? node.callee
          : node?.type === "AssignmentExpression" && node.left;
      if (!target || rootOf(target) !== (identifier as unknown)) return [];
      const place = placeOf(script, advance(script.start, script.source!.slice(0, target.start)));
      return { name, target: textOf(script, target), place };
    });
  });
  return setUps.set(script, found).get(script)!;
}

/** Uses of Node's functions that the job has replaced with its own, as in `Math.random = seeded`. */
export function lostReplacements({ functions }: Walk): string[] {
  const ofUser = functions.filter(({ definition }) => definition.script.owner === "user");
  return ofUser.flatMap(({ definition, names }) =>
    definition.syntax.variables.flatMap(({ name, members, offset }) => {
      if (names.includes(name) || !isNodeGlobal(name)) return [];
      const value: unknown = Reflect.get(globalThis, name);
      const isReplaced = (member: string): boolean =>
        // Globals that the job has added do travel.
        (value !== globalThis || isNodeGlobal(member)) &&
        isWrittenByUser(Object.getOwnPropertyDescriptor(Object(value), member)?.value);
      const replaced = isWrittenByUser(value)
        ? [name]
        : members.filter(isReplaced).map((member) => `${name}.${member}`);
      return replaced.map(
        (path) =>
          `${placeOf(definition.script, positionIn(definition, offset))} uses ${path}, which the ` +
          "job has replaced only in the driver: tasks get Node's own. Call the replacement " +
          "through a variable instead.",
      );
    }),
  );
}

/** Going by the text spares the listing of Node's scripts. */
function isWrittenByUser(value: unknown): boolean {
  if (typeof value !== "function") return false;
  const text = Function.prototype.toString.call(value);
  return (
    !text.endsWith("[native code] }") && knownScripts().some(({ source }) => source?.includes(text))
  );
}

export function largeVariable({ entries, bindings }: Walk, bytes: number): string[] {
  if (bytes < LARGE_BYTES) return [];
  const sizes = new Map<VariableTrail, number>();
  const variables = new Map<Trail, VariableTrail | undefined>();
  const variableOf = (trail: Trail | undefined): VariableTrail | undefined => {
    if (trail === undefined || isUsersVariable(trail)) return trail;
    return variables.has(trail) ? variables.get(trail) : variableOf(trail.from);
  };
  const count = (trail: Trail, size: number): void => {
    const variable = variableOf(trail);
    variables.set(trail, variable);
    if (variable) sizes.set(variable, (sizes.get(variable) ?? 0) + size);
  };
  for (const { trail, value } of bindings)
    count(trail, typeof value === "string" ? value.length : 0);
  for (const { trail, node } of entries) if (node!.kind === "object") count(trail, sizeOf(node));
  const [largest] = [...sizes].sort((a, b) => b[1] - a[1])[0] ?? [];
  if (largest === undefined) return [];
  const name = largest.variable;
  return [
    `${whereUsed(largest)} uses ${name}, which is large, and each task gets its own copy. ` +
      `Broadcast it, so that an executor's tasks share one: sc.broadcast(${name}).`,
  ];
}

/** Roughly. */
function sizeOf(part: unknown): number {
  if (typeof part === "string" || part instanceof Uint8Array) return part.length;
  if (!isObject(part)) return 8;
  const members: unknown[] = Array.isArray(part) ? part : Object.values(part);
  return members.reduce<number>((sum, member) => sum + sizeOf(member), 0);
}
