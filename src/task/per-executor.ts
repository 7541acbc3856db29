import { describe } from "../records/describe.ts";
import { SparkException } from "../records/errors.ts";
import { TRAVEL, type Travel } from "../records/travel.ts";

export interface PerExecutorDefinition<T = unknown> {
  readonly id: string;
  readonly create: () => T;
  readonly close: ((value: Awaited<T>) => unknown) | undefined;
}

interface Made {
  readonly value: unknown;
  readonly close: PerExecutorDefinition["close"];
}

/** The values of this process, by the id of their definition. */
const made = new Map<string, Made>();
let definitions = 0;

/**
 * A value that cannot travel, such as a connection, made once in each executor on first use.
 * The getter returns whatever `create` does, a promise too. `close` is awaited at shutdown.
 *
 * @example
 * const database = perExecutor(() => connect(url), (client) => client.end());
 * await rows.foreach(async (row) => (await database()).insert(row));
 */
export function perExecutor<T>(create: () => T, close?: (value: Awaited<T>) => unknown): () => T {
  if (typeof create !== "function") {
    throw new SparkException(
      `perExecutor takes a function that makes the value, but was given ${describe(create)}. ` +
        "Write perExecutor(() => connect()).",
    );
  }
  const definition = { id: `${process.pid}.${definitions++}`, create, close };
  return getterFor(definition as PerExecutorDefinition) as () => T;
}

export function getterFor(definition: PerExecutorDefinition): () => unknown {
  const get = (): unknown => (made.get(definition.id) ?? make(definition)).value;
  const travel = (): Travel => ({ reference: "perExecutor", payload: definition });
  return Object.defineProperty(get, TRAVEL, { value: travel });
}

function make({ id, create, close }: PerExecutorDefinition): Made {
  const entry = { value: create(), close };
  made.set(id, entry);
  // A connection that failed is tried again by the next caller.
  if (entry.value instanceof Promise) entry.value.catch(() => made.delete(id));
  return entry;
}

/** Closes this process's values, the latest first, since it may use an earlier one. */
export async function closePerExecutorValues(warn: (message: string) => void): Promise<void> {
  const entries = [...made.values()].reverse();
  made.clear();
  for (const { value, close } of entries) {
    try {
      if (close) await close(await value);
    } catch (error) {
      warn(`Closing a perExecutor value failed: ${String(error)}`);
    }
  }
}
