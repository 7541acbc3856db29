/**
 * A function normally gets its own copy of each variable. One that a travelling function assigns
 * becomes a cell, which all of its users share. V8 shows a closure's variables but not which
 * closures have the same ones, so that is worked out here.
 */
import type { Scope } from "eslint-scope";
import type { Ref } from "../graph.ts";
import { isObject } from "../hooks.ts";
import { readVariable, valuesIn } from "../instances.ts";
import { declarationOf, freshConstants, isTopLevel } from "./declarations.ts";
import type { Binding, CapturedFunction } from "./functions.ts";
import { needsLoader, Refusal } from "./refusal.ts";
import type { Entry, Walk } from "./walk.ts";

/**
 * Returns, for each function, the names that it reads from cells. Functions among `lasting` use
 * cells throughout, so that their text does not depend on what else was captured.
 */
export function shareVariables(
  walk: Walk,
  lasting: ReadonlySet<Entry>,
): Map<CapturedFunction, string[]> {
  const assigned = walk.bindings.filter(({ variable }) => variable.isAssigned);
  const assignedNames = new Set(assigned.map(({ variable }) => variable.name));
  const groups = new Map<object, Map<string, Binding[]>>();
  for (const binding of walk.bindings) {
    const { name } = binding.variable;
    if (!assignedNames.has(name) && !lasting.has(binding.user.entry)) continue;
    const home = homeOf(binding);
    if (home === undefined) checkIsAlone(binding, walk.bindings);
    const owner = home ?? binding.user.fn;
    const byName = groups.get(owner) ?? new Map<string, Binding[]>();
    groups.set(owner, byName.set(name, [...(byName.get(name) ?? []), binding]));
  }

  const cellNames = new Map<CapturedFunction, string[]>();
  for (const [owner, byName] of groups) {
    for (const [name, bindings] of byName) {
      const isAssigned = bindings.some(({ variable }) => variable.isAssigned);
      let cell: Ref | undefined;
      for (const { user, trail } of bindings) {
        if (!isAssigned && !lasting.has(user.entry)) continue;
        const index = user.names.indexOf(name);
        const value = user.node.variables[index];
        const home = isAssigned || bindings.length === 1 ? owner : user.fn;
        if (!isAssigned) cell = undefined;
        cell ??= walk.add(home, `cell ${name}`, trail, { kind: "cell", value });
        user.node.variables[index] = cell;
        cellNames.set(user, [...(cellNames.get(user) ?? []), name].sort());
      }
    }
  }
  return cellNames;
}

/** An object that stands for the scope that the variable lives in, if that is certain. */
function homeOf({ mark, scope, user: { definition }, variable }: Binding): object | undefined {
  if (scope === undefined || scope.description === "Script") return globalThis;
  if (scope.description === "Module") return definition.script;
  // The shell's variables are the properties of one object.
  if (scope.description.startsWith("With")) return scope.object;
  if (mark !== undefined) return mark;
  const declaration = declarationOf(definition, variable.offset);
  if (declaration === undefined) return undefined;
  if (isTopLevel(declaration)) return definition.script;
  const neighbours = freshConstants(declaration.scope as Scope);
  return neighbours.map((name) => readVariable(scope.object, name)).find(isObject);
}

function checkIsAlone(binding: Binding, all: readonly Binding[]): void {
  if (!binding.variable.isAssigned) return;
  const { script } = binding.user.definition;
  const mayShare = (other: Binding): boolean =>
    other !== binding &&
    other.variable.name === binding.variable.name &&
    other.user.definition.script === script &&
    looksAlike(binding, other);
  if (!all.some(mayShare)) return;
  throw new Refusal(
    binding.trail,
    "a variable that one function assigns and another uses, and they may or may not share it",
    needsLoader("Keep the value in an object instead: const state = { count: 0 }."),
    script.owner !== "user",
  );
}

function looksAlike({ scope: a }: Binding, { scope: b }: Binding): boolean {
  if (a === undefined || b === undefined || a.description !== b.description) return false;
  const [these, those] = [valuesIn(a.object), valuesIn(b.object)];
  return these.length === those.length && these.every((it, index) => Object.is(it, those[index]));
}
