import { createRequire } from "node:module";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { type HasPrivateFields, PRIVATE_FIELDS } from "../../records/classes.ts";
import { packageCodec, registeredCodec } from "../../records/value-types/lookup.ts";
import { blankMaker } from "../values/blank.ts";
import { builtInNamed } from "../analysis/built-ins.ts";
import { Flag, isRef, nodeOf, refsOf } from "../format/graph.ts";
import type {
  FunctionNode,
  Graph,
  Node,
  NodeId,
  ObjectNode,
  Properties,
  Slot,
  Source,
} from "../format/graph.ts";
import { importFrom } from "../../common/import-module.ts";
import { type Locate, type Modules, setUpInDriverOnly } from "../values/modules.ts";
import { toPath } from "../analysis/owners.ts";
import type { ReusedClass } from "./classes.ts";
import { Cell, type Closure, type Factory } from "./compile.ts";
import type { CodeIndex } from "../values/code-index.ts";

/** What a revival needs from the executor. */
export interface RevivalHost {
  readonly provided: Readonly<Record<string, unknown>>;
  readonly index: CodeIndex;
  resolve(reference: string, payload: unknown): unknown;
  sourceOf(id: number): Source;
  factoryFor(source: number, home: object | undefined): Factory;
  symbolFor(serial: string, description: string | undefined): symbol;
  /** The class with this id, which `define` makes if there is none from this source yet. */
  classFor(id: string, source: number, define: () => Closure): ReusedClass;
  reusedClassOf(fn: unknown): ReusedClass | undefined;
  /** The values with lasting ids that the task already has. New ones are added. */
  readonly lasting: Map<string, unknown>;
  readonly functions: WeakMap<object, RevivedFunction>;
}

/** What a function was made from. */
export interface RevivedFunction {
  readonly source: Source;
  /** One for each of the source's names, as it was revived. */
  readonly variables: readonly unknown[];
  /**
   * The objects that hold an object, and the functions that have it as a variable, once for each
   * reference. Undefined if there may be others.
   */
  holdersOf(value: object): unknown[] | undefined;
}

type LateNode = Node & { kind: "reference" | "remade" | "decoded" };

/**
 * Makes the values of a graph. Each is first made empty and filled later, which handles cycles.
 * Only a late node, which calls code to make its value, needs all that it refers to filled first.
 */
export class Revival {
  private readonly values: unknown[];
  private readonly fills: (() => void)[] = [];
  /** What to do once each late node that has been met has its value. */
  private readonly waiting = new Map<NodeId, (() => void)[]>();
  private readonly started = new Set<NodeId>();
  /** The nodes whose reachable late nodes have all been started. */
  private readonly searched = new Set<NodeId>();
  private readonly closings: (() => void)[] = [];
  private readonly blankMakers = new Map<unknown, (base?: object) => object>();

  constructor(
    private readonly graph: Graph,
    private readonly host: RevivalHost,
  ) {
    this.values = new Array(graph.nodes.length);
  }

  revive(slots: readonly Slot[]): unknown[] {
    const values = slots.map((slot) => this.get(slot));
    this.fillAll();
    for (const id of this.waiting.keys()) this.get({ id });
    this.fillAll();
    for (const close of this.closings.splice(0)) close();
    return values;
  }

  private get(slot: Slot): unknown {
    if (!isRef(slot)) return slot;
    const { id } = slot;
    if (this.has(id)) return typeof id === "number" ? this.values[id] : this.host.lasting.get(id);
    const value = this.create(nodeOf(this.graph, id), id);
    if (typeof id === "number") this.values[id] = value;
    else this.host.lasting.set(id, value);
    const waiters = this.waiting.get(id);
    if (waiters) {
      this.fills.push(...waiters.splice(0));
      this.fillAll();
    }
    return value;
  }

  private has(id: NodeId): boolean {
    return typeof id === "number" ? id in this.values : this.host.lasting.has(id);
  }

  private fillAll(): void {
    for (let fill; (fill = this.fills.pop());) fill();
  }

  /** The id of a late node that has no value yet. */
  private awaited(slot: Slot): NodeId | undefined {
    if (!isRef(slot) || this.has(slot.id)) return undefined;
    const { kind } = nodeOf(this.graph, slot.id);
    return kind === "reference" || kind === "remade" || kind === "decoded" ? slot.id : undefined;
  }

  /** Calls `take` with the values of the slots, as soon as they all have one. */
  private when(slots: readonly Slot[], take: (values: unknown[]) => void, from = 0): void {
    while (from < slots.length && this.awaited(slots[from]) === undefined) from++;
    const id = this.awaited(slots[from]);
    if (id === undefined) return take(slots.map((slot) => this.get(slot)));
    if (!this.waiting.has(id)) this.waiting.set(id, []);
    this.waiting.get(id)!.push(() => this.when(slots, take, from));
  }

  protected create(node: Node, id: NodeId): unknown {
    const { host } = this;
    switch (node.kind) {
      case "object":
        return this.createObject(node);
      case "function":
        return this.createFunction(node, id);
      case "prototype": {
        const owner = this.get(node.of) as NewableFunction;
        const reused = host.reusedClassOf(owner);
        // Set now, because creating an instance reads its built-in type from the prototype chain.
        if (node.prototype !== undefined) this.inherit(owner.prototype, node.prototype);
        return this.fillLater(owner.prototype, node, reused);
      }
      case "method":
        return host
          .reusedClassOf(this.get(node.of))!
          .method(node.isStatic, this.get(node.key) as PropertyKey, node.part);
      case "bound": {
        const target = this.get(node.target) as () => unknown;
        const [self, ...args] = [node.self, ...node.args].map((it) => this.get(it));
        return this.fillLater(Function.prototype.bind.call(target, self, ...args), node);
      }
      case "promisified":
        return promisify(this.get(node.original) as () => void);
      case "data":
        return process.getBuiltinModule("node:v8").deserialize(node.bytes);
      case "proxy":
        return new Proxy(this.get(node.target) as object, this.get(node.handler) as object);
      case "cell": {
        const cell = new Cell();
        this.fills.push(() => this.when([node.value], ([value]) => (cell.value = value)));
        return cell;
      }
      case "symbol":
        if (node.serial === undefined) return Symbol.for(node.description!);
        return host.symbolFor(node.serial, node.description);
      case "import":
        return imported(node, host.index.modules);
      case "provided":
        return host.provided[node.name];
      case "file":
        return filePart(node, host.index.modules.locate);
      case "reference":
      case "remade":
      case "decoded":
        return this.createLate(node, id);
    }
  }

  private createObject(node: ObjectNode): object {
    const builtIn = builtInNamed(node.type);
    const parts = (node.parts ?? []).map((part) => this.get(part));
    if (parts.some((part) => typeof part === "object")) this.fillAll();
    let value = builtIn.create(parts as never[], node.bytes);
    if (node.prototype !== undefined) {
      const prototype = this.get(node.prototype) as object | null;
      if (!this.blankMakers.has(prototype))
        this.blankMakers.set(prototype, blankMaker(this.host.index.hooks, prototype));
      value = this.blankMakers.get(prototype)!(value);
    }
    const { contents } = node;
    if (contents)
      this.fills.push(() => this.when(contents, (items) => builtIn.fill!(value, items)));
    return this.fillLater(value, node);
  }

  private createFunction(node: FunctionNode, id: NodeId): object {
    const define = (): Closure =>
      this.host.factoryFor(node.source, this.get(node.home) as object | undefined).call(
        this.get(node.self),
        this.get(node.parent),
        node.computedKeys?.map((key) => this.get(key)),
      );
    const reused = node.isClass ? this.host.classFor(id as string, node.source, define) : undefined;
    const { fn, assign } = reused?.closure ?? define();
    const variables: unknown[] = [];
    const source = this.host.sourceOf(node.source);
    this.host.functions.set(fn, { source, variables, holdersOf: this.holdersOf });
    this.fills.push(() => {
      // A reused class may extend one that has been defined again.
      const parent = node.parent ?? node.prototype;
      if (parent !== undefined) this.inherit(fn, parent);
      const prototype = this.get(node.ownPrototype);
      if (prototype !== undefined && prototype !== fn.prototype)
        Reflect.set(fn, "prototype", prototype);
      this.when(node.globals ?? [], (it) => {
        for (let i = 0; i < it.length; i += 2) Reflect.set(globalThis, it[i] as string, it[i + 1]);
      });
      for (const [index, slot] of node.variables.entries()) {
        this.when([slot], ([value]) => assign(index, (variables[index] = value)));
      }
    });
    return this.fillLater(fn, node, reused);
  }

  private readonly holdersOf = (value: object): unknown[] | undefined => {
    const { nodes, roots } = this.graph;
    const id = this.values.indexOf(value);
    const isIt = (slot: Slot): boolean => isRef(slot) && slot.id === id;
    if (nodes[id]?.kind !== "object" || roots.some(isIt)) return undefined;
    const holders: unknown[] = [];
    for (const [index, node] of nodes.entries()) {
      const count = refsOf(node).filter(isIt).length;
      if (node.kind === "function" && node.variables.filter(isIt).length < count) return undefined;
      for (let left = count; left > 0; left--) holders.push(this.values[index]);
    }
    return holders;
  };

  private createLate(node: LateNode, id: NodeId): unknown {
    this.started.add(id);
    const reached = new Set([id]);
    for (const each of reached) {
      for (const ref of refsOf(nodeOf(this.graph, each))) {
        if (this.searched.has(ref.id)) continue;
        if (this.awaited(ref) === undefined) reached.add(ref.id);
        else if (!this.started.has(ref.id)) this.get(ref);
      }
    }
    for (const each of reached) this.searched.add(each);
    if (node.kind === "decoded") return this.decode(node);
    const input = this.get(node.kind === "remade" ? node.recipe : node.payload);
    this.fillAll();
    return node.kind === "remade"
      ? (input as () => unknown)()
      : this.host.resolve(node.name, input);
  }

  private decode(node: Node & { kind: "decoded" }): object {
    const home = this.get(node.prototype) as object;
    const [type, data] = [this.get(node.type), this.get(node.data)];
    this.fillAll();
    return (type ? packageCodec(home, type) : registeredCodec(home))!.decode(data);
  }

  private inherit(target: object, prototype: Slot): void {
    const parent = this.get(prototype) as object | null;
    if (Object.getPrototypeOf(target) !== parent) Object.setPrototypeOf(target, parent);
  }

  private fillLater<T extends object>(target: T, node: Properties, reused?: ReusedClass): T {
    this.fills.push(() => {
      const keys = node.keys.map((key) => this.get(key) as PropertyKey);
      reused?.removeAllBut(target, keys);
      for (const [index, key] of keys.entries()) this.define(target, key, node, index, !!reused);
      const { privates } = node;
      if (privates) this.when(privates, (it) => (target as HasPrivateFields)[PRIVATE_FIELDS]!(it));
    });
    // A reused class stays open, since the next task fills it again.
    if (node.isClosed && !reused) this.closings.push(() => Object.preventExtensions(target));
    return target;
  }

  private define(
    target: object,
    key: PropertyKey,
    node: Properties,
    index: number,
    isReused: boolean,
  ): void {
    const flags = node.flags?.[index] ?? 0;
    const slot = node.values[index];
    const enumerable = !(flags & Flag.Hidden);
    if (this.awaited(slot) !== undefined) {
      // A placeholder keeps the order of the properties.
      Reflect.defineProperty(target, key, { value: undefined, enumerable, configurable: true });
      return this.when([slot], () => this.define(target, key, node, index, isReused));
    }
    const configurable = isReused || !(flags & Flag.Fixed);
    const value = this.get(slot);
    const descriptor =
      flags & Flag.Accessor
        ? { get: value, set: this.get(node.setters?.[index]), enumerable, configurable }
        : { value, writable: !(flags & Flag.ReadOnly), enumerable, configurable };
    Object.defineProperty(target, key, descriptor as PropertyDescriptor);
  }
}

function imported(node: Node & { kind: "import" }, modules: Modules): unknown {
  const address = JSON.parse(node.address);
  const value = modules.valueAt(address);
  const missing = node.expectedKeys?.find((key) => !(key in (value as object)));
  if (missing !== undefined) throw setUpInDriverOnly(address, [...address.path, missing].join("."));
  return value;
}

function filePart({ part, url }: Node & { kind: "file" }, locate: Locate): unknown {
  const filename = url.startsWith("file:") ? toPath(locate(url)) : `${process.cwd()}/${url}`;
  if (part === "require") return createRequire(filename);
  if (part === "meta") return { url, filename: toPath(url), dirname: dirname(toPath(url)) };
  return importFrom(filename);
}
