/**
 * Reduces captured code to what decides its results. Nodes are numbered in the order in which they
 * are reached, so ids, positions and whatever else differs between two runs of one job stay out.
 */
import { existsSync } from "node:fs";
import { cached } from "../closure/analysis/values.ts";
import type { ScriptIndex } from "../closure/analysis/script-index.ts";
import type { Code } from "../closure/format/code.ts";
import { decodeGraph, isRef, nodeOf } from "../closure/format/graph.ts";
import type { Graph, Node, ObjectNode, Ref, Slot, Source } from "../closure/format/graph.ts";
import type { Address, ModuleId } from "../closure/values/modules.ts";
import { Digest, digestOf } from "./digest.ts";
import { type FunctionText, readFunctionText } from "./function-text.ts";
import { importedFolder, placeInPackage } from "./packages.ts";
import { digestOfPlainData } from "./plain-data-digest.ts";

/** The holder of what modules keep in their own variables. */
export const MODULES = "modules";

const LOOKS_LIKE_FILE = /^[^\n\0]{1,1024}\.[a-z]\w{0,11}$/i;
const MOST_PATHS = 200;

/** What some code reaches, besides its own text and values. */
export class Uses {
  /** The ids of accumulators, in the order in which they were reached. */
  readonly accumulators: number[] = [];
  /** The ids of the broadcasts that hold accumulators. */
  readonly accumulatorBroadcasts = new Set<number>();
  /** What outlasts a task in an executor, and so may hold something that an earlier task read. */
  readonly holders = new Set<string>();
  /** The folders of packages. */
  readonly packages = new Set<string>();
  readonly variables = new Set<string>();
  /** Strings that may be the paths of files. */
  readonly paths = new Set<string>();
  /** vonk's own values, such as `TaskContext`. */
  readonly provided = new Set<string>();
  /** Whether its text uses local time or the locale. */
  isLocal = false;

  addAll(other: Uses): this {
    this.isLocal ||= other.isLocal;
    for (const id of other.accumulators) this.accumulators.push(id);
    for (const id of other.accumulatorBroadcasts) this.accumulatorBroadcasts.add(id);
    for (const part of ["holders", "packages", "variables", "paths", "provided"] as const)
      for (const item of other[part]) this[part].add(item);
    return this;
  }
}

/** The digests of all that one root was the first to reach. */
export interface RootPrint {
  readonly functions: string;
  /** Every value, and how values and functions refer to each other. */
  readonly values: string;
  /** Only the strings, numbers and bytes, which an edit of a function leaves alone. Empty if none. */
  readonly data: string;
}

export interface CodePrint {
  readonly roots: readonly RootPrint[];
  readonly uses: Uses;
}

export interface FingerprintOptions {
  readonly salt: string;
  readonly scripts: ScriptIndex;
  /** Undefined if it has been destroyed. */
  broadcast(id: number): Pick<Code, "bytes"> | undefined;
  /** What stands for a string. `name` is that of the variable or property that holds it. */
  spell(text: string, name: unknown): string;
  /** Whether the fingerprints must stay the same with another version of Node. It takes longer. */
  readonly isLasting?: boolean;
}

export class CodeFingerprints {
  private readonly texts = new Map<number, FunctionText & { digest: string }>();
  private readonly broadcasts = new Map<number, CodePrint | undefined>();

  constructor(readonly options: FingerprintOptions) {}

  /** Strings among `callSites` are left out. */
  of(graph: Graph, roots: readonly Slot[], callSites: readonly string[] = []): CodePrint {
    const walk = new Walk(this, graph, new Set(callSites));
    return { roots: roots.map((root) => walk.from(root)), uses: walk.uses };
  }

  textOf(source: Source): FunctionText & { digest: string } {
    const { salt, scripts, spell } = this.options;
    return cached(this.texts, source.id, () => {
      const text = readFunctionText(source, scripts);
      const tokens = text.tokens.map((it) => (typeof it === "string" ? spell(it, undefined) : it));
      return { ...text, digest: digestOf(salt, tokens, source.isStrict) };
    });
  }

  ofBroadcast(id: number): CodePrint | undefined {
    return cached(this.broadcasts, id, () => {
      const code = this.options.broadcast(id);
      const graph = code && decodeGraph(code.bytes);
      return graph && this.of(graph, graph.roots);
    });
  }
}

/** The items of an array, or the field of an object, that a slot refers to. */
export function itemsOf(graph: Graph, slot: Slot): Slot[] {
  return (isRef(slot) && (nodeOf(graph, slot.id) as ObjectNode).contents) || [];
}

export function fieldOf(graph: Graph, slot: Slot, name: string): Slot {
  const { keys, values } = (isRef(slot) ? nodeOf(graph, slot.id) : {}) as Partial<ObjectNode>;
  return values?.[keys!.indexOf(name)];
}

/** An import that fails loads no file that could be traced, and the function may catch the error. */
function isMissing(specifier: string, importer: string): boolean {
  const isOfFile = /^\.\.?\/.*\.\w+$/.test(specifier) && importer.startsWith("file:");
  return isOfFile && !existsSync(new URL(specifier, importer));
}

class Walk {
  readonly uses = new Uses();
  private readonly numbers = new Map<Node, number>();
  private readonly sources: ReadonlyMap<number, Source>;
  private queue: Ref[] = [];
  private functions!: Digest;
  private values!: Digest;
  private data: Digest | undefined;

  constructor(
    private readonly prints: CodeFingerprints,
    private readonly graph: Graph,
    private readonly callSites: ReadonlySet<string>,
  ) {
    this.sources = new Map(graph.sources.map((source) => [source.id, source]));
  }

  from(root: Slot): RootPrint {
    const { salt } = this.prints.options;
    [this.functions, this.values, this.data] = [new Digest(salt), new Digest(salt), undefined];
    this.queue = [];
    this.addSlot(root);
    for (const ref of this.queue) this.addNode(ref);
    const data = (this.data as Digest | undefined)?.finish() ?? "";
    return { functions: this.functions.finish(), values: this.values.finish(), data };
  }

  private addNode({ id }: Ref): void {
    const node = nodeOf(this.graph, id);
    this.values.add(node.kind);
    if (node.kind === "reference") return this.addReference(node.name, node.payload);
    if (node.kind === "import") return this.addAddress(JSON.parse(node.address));
    if (node.kind === "symbol") return void this.values.add([node.description, !node.serial]);
    const { salt, spell, isLasting } = this.prints.options;
    if (node.kind === "data" && isLasting) {
      const digest = digestOfPlainData(salt, node.bytes, spell);
      this.values.add(digest);
      return this.addData(digest);
    }
    if (node.kind === "provided") this.uses.provided.add(node.name);
    if (node.kind === "file" && node.part !== "meta") this.uses.holders.add(MODULES);
    let names: readonly string[] = [];
    if (node.kind === "function") {
      const source = this.sources.get(node.source)!;
      this.addSource(source);
      names = source.names;
      // Stored records name their class by this id.
      if (node.isClass) this.values.add(id);
    }
    const holdsData = node.kind === "object" || node.kind === "cell" || node.kind === "data";
    const fields = Object.entries(node).filter(([key, it]) => key !== "source" && it !== undefined);
    for (const [field, value] of fields.sort(([a], [b]) => (a < b ? -1 : 1))) {
      this.values.add(field);
      const isData = field === "variables" || field === "args" || (holdsData && field !== "kind");
      if (!Array.isArray(value)) {
        this.addSlot(value, isData && (field === "value" || field === "bytes"));
        continue;
      }
      const labels =
        field === "variables" ? names : field === "values" && "keys" in node && node.keys;
      this.values.add(value.length);
      for (let at = 0; at < value.length; at++)
        this.addSlot(value[at], isData, labels ? labels[at] : undefined);
    }
  }

  private addSlot(slot: Slot | Uint8Array, isData = false, name?: unknown): void {
    if (isRef(slot)) {
      const node = nodeOf(this.graph, slot.id);
      if (!this.numbers.has(node)) {
        this.numbers.set(node, this.numbers.size);
        this.queue.push(slot);
      }
      return void this.values.add([this.numbers.get(node)]);
    }
    const { salt, spell } = this.prints.options;
    if (typeof slot === "string") {
      if (this.callSites.has(slot)) return void this.values.add("call site");
      this.notePath(slot);
      slot = spell(slot, name);
    }
    // Bytes may be many, and are hashed only once.
    const value = slot instanceof Uint8Array ? { bytes: digestOf(salt, slot) } : slot;
    this.values.add(value);
    if (isData && value !== undefined) this.addData(value);
  }

  private addData(value: unknown): void {
    (this.data ??= new Digest(this.prints.options.salt)).add(value);
  }

  private addSource(source: Source): void {
    const { uses } = this;
    const text = this.prints.textOf(source);
    this.functions.add(text.digest);
    for (const name of text.variables) uses.variables.add(name);
    for (const path of text.strings) this.notePath(path);
    for (const it of text.specifiers) this.usePackage(importedFolder(it, source.url));
    for (const it of text.specifiers.filter((it) => isMissing(it, source.url))) this.values.add(it);
    uses.isLocal ||= text.isLocal;
    if (text.reachesGlobals) uses.holders.add(MODULES);
    this.usePackage(placeInPackage(source.url)?.folder);
  }

  private addAddress(address: Address): void {
    const spelt = (module: ModuleId | undefined): unknown => {
      const place = module && placeInPackage(module.url);
      this.usePackage(place?.folder);
      return [module?.format, place?.path ?? module?.url];
    };
    this.values.add([spelt(address), spelt(address.entry), address.path]);
    const isGlobalObject = address.format === "global" && address.path.length === 0;
    if (isGlobalObject || address.url === "node:module") this.uses.holders.add(MODULES);
  }

  private addReference(name: string, payload: Slot): void {
    const { graph, uses } = this;
    this.values.add(name);
    if (name === "accumulator") {
      const [id, , empty] = itemsOf(graph, payload);
      uses.accumulators.push(id as number);
      this.addSlot(empty);
    } else if (name === "perExecutor") {
      uses.holders.add(`perExecutor ${fieldOf(graph, payload, "id")}`);
      for (const part of ["create", "close"]) this.addSlot(fieldOf(graph, payload, part));
    } else if (name === "broadcast") {
      const print = this.prints.ofBroadcast(payload as number);
      const [root] = print?.roots ?? [];
      this.functions.add(root?.functions);
      // What a destroyed broadcast held is not known, so nothing that used it can match.
      this.values.add(root?.values ?? Math.random());
      if (root?.data) this.addData(root.data);
      if (print?.uses.accumulators.length) uses.accumulatorBroadcasts.add(payload as number);
      uses.addAll(print?.uses ?? new Uses()).holders.add(`broadcast ${payload}`);
    } else if (name !== "WeakMap" && name !== "WeakSet") this.addSlot(payload);
  }

  private usePackage(folder: string | undefined): void {
    if (folder === undefined) return;
    this.uses.packages.add(folder);
    this.uses.holders.add(MODULES);
  }

  private notePath(text: string): void {
    const { paths } = this.uses;
    if (paths.size < MOST_PATHS && LOOKS_LIKE_FILE.test(text)) paths.add(text);
  }
}
