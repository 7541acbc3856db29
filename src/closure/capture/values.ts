/** Decides how each value is sent: by name, by address, as a copy, or as the recipe that made it. */
import { types } from "node:util";
import { TRAVEL, type Travel } from "../../common/travel.ts";
import { isMadeByPackage, mayBeClonedClass } from "../../records/value-types/lookup.ts";
import { builtInWithPrototype, constructorOf } from "../analysis/built-ins.ts";
import type { Node } from "../format/graph.ts";
import { internalSlots } from "../../common/inspector.ts";
import { idOfDouble, isMock, isTestDouble } from "../values/test-doubles.ts";
import { describeEncoded } from "./encoded-values.ts";
import { describeFunction } from "./functions.ts";
import { describeObject, describePrototype, importedPrototype } from "./objects.ts";
import { serialisePlainData } from "./plain-data.ts";
import { hiddenState, Refusal, type Trail } from "./refusal.ts";
import { shouldRemake, tolerating } from "./remaking.ts";
import { type CaptureState, type Describe, type Entry, Walk } from "./walk.ts";

const MOCK_FIX = "Set spark.vonk.inProcess in this test, so that its tasks run where the mock is.";

export function newWalk(state: CaptureState, describe: Describe): Walk {
  return new Walk(state, describe, () => newWalk(state, tolerating(describeAsItIs)));
}

export function describeValue(walk: Walk, entry: Entry): Node {
  const { value, trail } = entry;
  if (walk.state.isInProcess() && isTestDouble(value))
    return { kind: "reference", name: "testDouble", payload: idOfDouble(value) };
  if (isMock(value))
    throw new Refusal(trail, "a mock, which exists only in this process", MOCK_FIX);
  const recipe = typeof value === "symbol" ? undefined : walk.state.hooks.recipes?.get(value);

  if (recipe === undefined || !shouldRemake(value as object, recipe, trail, walk)) {
    return describeAsItIs(walk, entry);
  }
  return { kind: "remade", recipe: walk.member(recipe, trail, "") };
}

export function describeBroadcastValue(walk: Walk, entry: Entry): Node {
  const { value, trail } = entry;
  // Several roots might share parts, but a broadcast has one.
  const isRoot = trail.from === undefined && typeof value === "object" && !walk.addressOf(value);
  const bytes = isRoot ? serialisePlainData(walk.addresses, value) : undefined;
  if (bytes) return { kind: "data", bytes };
  return (isRoot && describeEncoded(walk, entry, true)) || describeValue(walk, entry);
}

function describeAsItIs(walk: Walk, entry: Entry): Node {
  const { value, trail } = entry;
  const name = walk.state.provided.get(value);
  if (name !== undefined) return { kind: "provided", name };
  if (typeof value === "symbol") return describeSymbol(walk, value, trail);
  if (types.isProxy(value)) return describeProxy(walk, value, trail);

  const owner = typeof value === "object" ? constructorOf(value) : undefined;
  const imported = owner && builtInWithPrototype(value) && importedPrototype(walk, value);
  if (owner) return imported || describePrototype(walk, value, owner, trail);
  if (TRAVEL in value) {
    const travel = (value[TRAVEL] as () => Travel).call(value);
    if ("refuse" in travel) throw new Refusal(trail, travel.refuse.what, travel.refuse.fix);
    const payload = walk.member(travel.payload, trail, "");
    return { kind: "reference", name: travel.reference, payload };
  }
  if (typeof value === "function") {
    const isMade = isMadeByPackage(value.prototype) || mayBeClonedClass(value);
    const made = isMade ? describeEncoded(walk, entry) : undefined;
    return made ?? describeFunction(walk, entry);
  }
  // Near the roots are vonk's own lists and options. Most captures meet no other object.
  const isOwnData =
    !("variable" in trail) &&
    trail.from?.from === undefined &&
    builtInWithPrototype(Object.getPrototypeOf(value));
  const address = walk.addressOf(value, { mayBeNodes: !isOwnData });
  if (address) return walk.importNode(address);
  return describeEncoded(walk, entry) ?? describeObject(walk, value, trail);
}

function describeSymbol(walk: Walk, symbol: symbol, trail: Trail): Node {
  const { description } = symbol;
  if (Symbol.keyFor(symbol) !== undefined)
    return { kind: "symbol", description, serial: undefined };
  const address = walk.addressOf(symbol);
  if (address) return walk.importNode(address);
  if (walk.packageState.has(symbol)) throw hiddenState(trail, "keyed by a package's own symbol");
  return { kind: "symbol", description, serial: walk.state.ids.of(symbol) };
}

function describeProxy(walk: Walk, proxy: object, trail: Trail): Node {
  const address = walk.addressOf(proxy);
  if (address) return walk.importNode(address);
  const slots = internalSlots(proxy, ["[[Target]]", "[[Handler]]"]);
  if (slots[0] === null) throw new Refusal(trail, "a revoked Proxy");
  const [target, handler] = slots.map((it) => walk.member(it, trail, ""));
  return { kind: "proxy", target, handler };
}
