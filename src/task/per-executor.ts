import { AsyncLocalStorage } from "node:async_hooks";
import { callerLocation, userFrames } from "../closure/analysis/frames.ts";
import { describe } from "../common/describe.ts";
import { SparkException } from "../common/errors.ts";
import { TRAVEL, type Travel } from "../common/travel.ts";
import { activeHandles, activeTimerCount, type Handle } from "./active-handles.ts";
import { outsideScope } from "./call-scope.ts";

export interface PerExecutorDefinition<T = unknown> {
  readonly id: string;
  /** Such as `perExecutor at job.ts:3`. */
  readonly site: string;
  readonly create: () => T;
  readonly close: ((value: Awaited<T>) => unknown) | undefined;
}

/** Gives the value that this executor has made, and makes it on first use. */
export interface PerExecutor<T> {
  /** What `create` returned, a promise too. */
  (): T;
  /**
   * The value itself, also if `create` is async, for a function that cannot await. A task whose
   * functions read it waits for the value before it starts.
   *
   * @example texts.map((text) => model.value.classify(text))
   */
  readonly value: Awaited<T>;
}

interface Instance {
  readonly value: unknown;
  /** Set once `value` is no pending promise. */
  settled?: { readonly value: unknown };
  readonly definition: PerExecutorDefinition;
}

/** The values of this process, by the id of their definition. */
const instances = new Map<string, Instance>();
/** The definitions that the running task has revived, by their ids. */
const revived = new Map<string, PerExecutorDefinition>();
/** The last getter that gave the running task a promise. */
let promisedSite: string | undefined;
const heldHandles = new WeakSet<Handle>();
const creation = new AsyncLocalStorage<true>();
let hasBackgroundTimers = false;
let definitions = 0;
let closableUses = 0;

/**
 * A value that cannot travel, such as a connection, made once in each executor on first use.
 * The getter returns whatever `create` does, a promise too, and its `value` is that, awaited.
 * `close` is awaited when the context stops, and fails the run if it throws.
 *
 * @example
 * const database = perExecutor(() => connect(url), (client) => client.end());
 * await rows.foreach(async (row) => (await database()).insert(row));
 */
export function perExecutor<T>(
  create: () => T,
  close?: (value: Awaited<T>) => unknown,
): PerExecutor<T> {
  if (typeof create !== "function") {
    throw new SparkException(
      `perExecutor takes a function that makes the value, but was given ${describe(create)}. ` +
        "Write perExecutor(() => connect()).",
    );
  }
  if (close !== undefined && typeof close !== "function") {
    throw new SparkException(
      `perExecutor's close must be a function, but is ${describe(close)}. ` +
        "Write perExecutor(() => connect(), (client) => client.end()).",
    );
  }
  const site = `perExecutor at ${callerLocation()}`;
  const definition = { id: `${process.pid}.${definitions++}`, site, create, close };
  return newGetter(definition as PerExecutorDefinition) as PerExecutor<T>;
}

function newGetter(definition: PerExecutorDefinition): () => unknown {
  const instance = (): Instance => {
    if (definition.close) closableUses++;
    return instances.get(definition.id) ?? make(definition);
  };
  const get = (): unknown => {
    const { value } = instance();
    if (value instanceof Promise) promisedSite = definition.site;
    return value;
  };
  const awaited = (): unknown => {
    const { settled } = instance();
    if (settled) return settled.value;
    throw new SparkException(
      `The value of ${definition.site} is not ready. vonk waits for it only where a task's function ` +
        "reads it by the getter's name, as in model.value. Elsewhere, write await model() first.",
    );
  };
  const travel = (): Travel => ({ reference: "perExecutor", payload: definition });
  return Object.defineProperties(get, { [TRAVEL]: { value: travel }, value: { get: awaited } });
}

/** In an executor: the getter for a definition that has come with a function. */
export function getterFor(definition: PerExecutorDefinition): () => unknown {
  revived.set(definition.id, definition);
  return newGetter(definition);
}

/** Makes the value of a revived definition, unless it exists. */
export async function awaitValue(id: string): Promise<void> {
  const instance = instances.get(id) ?? make(revived.get(id)!);
  instance.settled = { value: await instance.value };
}

export function forgetTask(): void {
  revived.clear();
  promisedSite = undefined;
}

/** For a task that failed as if it had taken a getter's promise for the value. */
export function adviceOnPromise(error: unknown): string | undefined {
  const isMisuse = error instanceof TypeError && /not a function|not iterable/.test(error.message);
  return isMisuse && promisedSite ? givesPromise(promisedSite) : undefined;
}

function givesPromise(site: string): string {
  return (
    `The getter of ${site} gives a promise. In place of model(), write model.value, or ` +
    "await model() in mapAsync."
  );
}

/** Otherwise `model().threshold` would be undefined. Packages may still probe the promise. */
function refuseMembers(promise: Promise<unknown>, site: string): void {
  if (Object.getPrototypeOf(promise) !== Promise.prototype) return;
  const get = (target: object, key: string | symbol, receiver: object): unknown => {
    if (typeof key === "symbol" || key in target) return Reflect.get(target, key, receiver);
    const reader = { stack: "" };
    Error.captureStackTrace(reader, get);
    if (userFrames(reader.stack.split("\n", 2).join("\n")).length === 0) return undefined;
    throw new SparkException(`A promise has no ${key}. ${givesPromise(site)}`);
  };
  Reflect.setPrototypeOf(promise, new Proxy(Object.create(Promise.prototype) as object, { get }));
}

function make(definition: PerExecutorDefinition): Instance {
  const [earlierHandles, earlierTimers] = [new Set(activeHandles()), activeTimerCount()];
  const recordOpenHandles = (): void => {
    for (const handle of activeHandles()) if (!earlierHandles.has(handle)) heldHandles.add(handle);
    hasBackgroundTimers ||= activeTimerCount() > earlierTimers;
    // Before Node 24, an enabled AsyncLocalStorage slows down every promise.
    if (!hasBackgroundTimers) creation.disable();
  };
  const value = outsideScope(() => creation.run(true, definition.create));
  const entry: Instance = { value, definition };
  const settle = (result: unknown): void => {
    entry.settled = { value: result };
    recordOpenHandles();
  };
  instances.set(definition.id, entry);
  if (value instanceof Promise) {
    // A connection that failed is tried again by the next caller.
    value.then(settle, () => instances.delete(definition.id));
    refuseMembers(value, definition.site);
  } else settle(value);
  return entry;
}

/** Whether a `create` function started the running code, such as a loop that refreshes a token. */
export function isBackgroundOfValue(): boolean {
  return creation.getStore() === true;
}

/** Grows whenever a value that has a `close` is used. */
export function countClosableUses(): number {
  return closableUses;
}

/** Whether the handle was opened while a value was being made. */
export function isHeldByValue(handle: Handle): boolean {
  return heldHandles.has(handle);
}

export function owesClose(): boolean {
  return [...instances.values()].some(({ definition }) => definition.close !== undefined);
}

/** Yields the pending `close` calls and drops the values, newest first: it may use older ones. */
export function* takeOwedCloses(): Generator<{ readonly site: string; run(): Promise<unknown> }> {
  // Values are dropped one by one, so that a `close` that uses another value does not recreate it.
  for (const [id, { value, definition }] of [...instances].reverse()) {
    const { close, site } = definition;
    if (close) yield { site, run: async () => close(await value) };
    instances.delete(id);
  }
}
