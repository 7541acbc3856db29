/** The mocks of test frameworks. A task in the driver's own process calls the very same one. */
import { types } from "node:util";
import { internalSlots } from "../../common/inspector.ts";
import { cached, functionText } from "../analysis/values.ts";

const ids = new Map<unknown, string>();
const doubles = new Map<string, unknown>();

/** A mock of Vitest, Jest or node:test, which no other process can have. */
export function isMock(value: unknown): boolean {
  if (typeof value !== "function") return false;
  if (!types.isProxy(value)) return Object.hasOwn(value, "_isMockFunction");
  // node:test's is a Proxy. Its trap is read and not run, since any other Proxy's may have effects.
  const { get } = Object(internalSlots(value, ["[[Handler]]"])[0]) as ProxyHandler<object>;
  return typeof get === "function" && /=== 'mock'[^]*ReflectGet/.test(functionText(get));
}

export function isTestDouble(value: unknown): boolean {
  if (typeof value !== "function") return false;
  return isMock(value) || (!types.isProxy(value) && "isSinonProxy" in value);
}

/** It is random, so that no other run takes its own double for this one. */
export function idOfDouble(double: unknown): string {
  const id = cached(ids, double, () => process.getBuiltinModule("node:crypto").randomUUID());
  doubles.set(id, double);
  return id;
}

export function doubleWithId(id: string): unknown {
  return doubles.get(id);
}
