/** The one object in each process that vonk shares with the code that the loader has marked. */
import { HOOKS } from "../analysis/marks.ts";
import type { LoadedFiles } from "../analysis/script-index.ts";
import { isObject } from "../analysis/values.ts";
import type { Source } from "../format/graph.ts";

export interface Hooks extends LoadedFiles {
  /** While true, a class that has `#private` members skips its initialisers and constructor. */
  blank: boolean;
  /** Calls `recipe`, and remembers that it made the result. */
  made<T>(recipe: () => T): T;
  recipes: WeakMap<object, () => unknown> | undefined;
  /** The classes that have been given to `registerCodec`. */
  readonly classesWithCodecs: Set<{ readonly prototype: object }>;
  /** Some tasks run in the driver, which already has its folder and its set-up of packages. */
  isDriver: boolean;
  /** Counts the ids given to values and sources, so that no two contexts give the same id. */
  idCount: number;
  /** The user's revived functions, by script name and id, for `Error.prepareStackTrace`. */
  readonly revivedSources: Map<string, Map<number, Source>>;
}

function install(): Hooks {
  const value: Hooks = {
    blank: false,
    isDriver: false,
    idCount: 0,
    revivedSources: new Map(),
    recipes: undefined,
    classesWithCodecs: new Set(),
    files: [],
    samples: [],
    made(recipe) {
      const made = recipe();
      if (value.recipes !== undefined && isObject(made) && !value.recipes.has(made)) {
        value.recipes.set(made, recipe);
      }
      return made;
    },
  };
  Object.defineProperty(globalThis, HOOKS, { value });
  return value;
}

/** For entry points only: the loader, a context, an executor. Other code is given the object. */
export function processHooks(): Hooks {
  return (Reflect.get(globalThis, HOOKS) as Hooks | undefined) ?? install();
}
