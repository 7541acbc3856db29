import type { FunctionNode, Node, Ref, Slot } from "../format/graph.ts";
import { isObject } from "../analysis/values.ts";
import type { Address } from "../values/modules.ts";
import { packageOf } from "../analysis/owners.ts";
import { PackageState } from "./package-state.ts";
import { hiddenState, type Trail, type VariableTrail } from "./refusal.ts";
import type { Scope } from "../../common/inspector.ts";
import type { FreeVariable } from "../analysis/function-syntax.ts";
import type { ScriptIndex } from "../analysis/script-index.ts";
import type { AddressIndex } from "../values/addresses.ts";
import type { CodeIndex } from "../values/code-index.ts";
import type { LastingIds } from "./lasting-ids.ts";
import type { Definition } from "./sources.ts";

/** A value that the walk has reached. Its node is filled in when the walk visits it. */
export interface Entry {
  readonly ref: Ref;
  /** With `role`, what identifies it from one capture to the next. */
  readonly value: object | symbol;
  readonly role: string | undefined;
  readonly trail: Trail;
  node: Node | undefined;
}

export interface CapturedFunction {
  readonly fn: object;
  readonly entry: Entry;
  readonly node: FunctionNode;
  readonly definition: Definition;
  readonly scopes: readonly Scope[];
  /** One for each of the node's variables. */
  readonly names: string[];
}

/** One function's use of one outer variable. */
export interface Binding {
  readonly user: CapturedFunction;
  readonly variable: FreeVariable;
  readonly value: unknown;
  /** Undefined for a global. */
  readonly scope: Scope | undefined;
  /** The object with which the loader identifies this instance of the variable. */
  readonly mark: object | undefined;
  readonly trail: VariableTrail;
  /** The function gets a stand-in of its own, such as the members that it uses of a module. */
  readonly isOwnCopy: boolean;
}

/** What the captures of one context share. */
export interface CaptureState extends CodeIndex {
  /** The names of the values that every executor has. */
  readonly provided: ReadonlyMap<unknown, string>;
  readonly ids: LastingIds;
  /** Whether tasks run in the driver's own process. */
  isInProcess(): boolean;
  /** By script and position. */
  readonly definitions: Map<string, Definition>;
  /** For a value that has hidden state or a package's closures: whether it can be copied at all. */
  readonly canBeCopied: WeakMap<object, boolean>;
  /** The values whose recipe has been looked for in the text of the scripts. */
  readonly searchedForRecipe: WeakSet<object>;
}

export type Describe = (walk: Walk, entry: Entry) => Node;

/** Visits all that some values refer to, breadth first, so that depth costs no stack. */
export class Walk {
  readonly entries: Entry[] = [];
  functions: CapturedFunction[] = [];
  bindings: Binding[] = [];
  readonly scripts: ScriptIndex;
  readonly addresses: AddressIndex;
  readonly packageState: PackageState;
  /** WeakMaps and WeakSets that are sent without their entries. */
  readonly emptiedTables: WeakSet<object>[] = [];
  readonly modules = new Set<string>();
  readonly packages = new Set<string>();
  private readonly known = new Map<unknown, Entry>();
  private readonly describers = new Map<Entry, Describe>();

  constructor(
    readonly state: CaptureState,
    private readonly describe: Describe,
    /** A new walk that finds out whether a value can be copied. */
    readonly trial: () => Walk,
  ) {
    this.scripts = state.scripts;
    this.addresses = state.addresses;
    this.packageState = new PackageState(state.addresses);
  }

  slot(value: unknown, trail: Trail): Slot {
    if (!isObject(value) && typeof value !== "symbol") return value as Slot;
    return (this.known.get(value) ?? this.meet(value, trail)).ref;
  }

  /** Like `slot`, but allocates no trail for a primitive. */
  member(value: unknown, from: Trail, key: PropertyKey): Slot {
    const isPrimitive = !isObject(value) && typeof value !== "symbol";
    return isPrimitive ? (value as Slot) : this.slot(value, { from, key });
  }

  /** For a method or prototype. `describe` replaces its node if it was visited before its class. */
  slotAs(value: object, trail: Trail, describe: Describe): Ref {
    const entry = this.known.get(value) ?? this.meet(value, trail);
    if (this.describers.has(entry)) return entry.ref;
    this.describers.set(entry, describe);
    if (entry.node !== undefined) entry.node = describe(this, entry);
    return entry.ref;
  }

  /** Adds a node that stands for no value of its own. */
  add(value: object, role: string, trail: Trail, node: Node): Ref {
    const entry = { ref: { id: this.entries.length }, value, role, trail, node };
    this.entries.push(entry);
    return entry.ref;
  }

  finish(): void {
    for (const entry of this.entries) {
      entry.node ??= (this.describers.get(entry) ?? this.describe)(this, entry);
    }
    this.functions = this.functions.filter(({ entry, node }) => entry.node === node);
    this.bindings = this.bindings.filter(({ user }) => user.entry.node === user.node);
    for (const { value, role, node, trail } of this.entries) {
      const isCopy = node!.kind === "object" && role === undefined;
      if (isCopy && this.packageState.knowsAbout(value as object)) {
        throw hiddenState(trail, "an object whose state a package keeps");
      }
      if (isCopy && this.emptiedTables.some((table) => table.has(value as object))) {
        throw hiddenState(trail, "an object whose state a WeakMap keeps");
      }
    }
  }

  addressOf(value: unknown, { mayBeNodes = true } = {}): Address | undefined {
    if (mayBeNodes) this.addresses.indexNode();
    this.addresses.indexImports();
    return this.addresses.get(value);
  }

  importNode(address: Address): Node & { kind: "import" } {
    const name = packageOf(address.url);
    if (name !== undefined) this.packages.add(name);
    for (const file of [address.entry, address]) {
      if (file?.format === "module") this.modules.add(file.url);
    }
    return { kind: "import", address: JSON.stringify(address) };
  }

  private meet(value: object | symbol, trail: Trail): Entry {
    const ref = { id: this.entries.length };
    const entry = { ref, value, role: undefined, trail, node: undefined };
    this.known.set(value, entry);
    this.entries.push(entry);
    return entry;
  }
}
