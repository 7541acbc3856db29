/** Reads what `captureClasses` sends with every stage: classes, variables and the set-up of packages. */
import { cached } from "../closure/analysis/values.ts";
import type { Code } from "../closure/format/code.ts";
import { decodeGraph, type Graph, isRef, nodeOf } from "../closure/format/graph.ts";
import type { ObjectNode, Slot } from "../closure/format/graph.ts";
import type { Address } from "../closure/values/modules.ts";
import { type CodeFingerprints, type CodePrint, MODULES, Uses } from "./code-fingerprints.ts";
import { fieldOf, itemsOf } from "./code-fingerprints.ts";
import { importedFolder, type Packages, placeInPackage } from "./packages.ts";

/** The places of the table's roots. */
const [ENVIRONMENT, FOLDER, SET_UP, CODECS] = [1, 2, 3, 4];

interface SetUpStep {
  /** The folder of the package that it sets up. Undefined if it may change anything. */
  readonly target: string | undefined;
  readonly print: unknown;
  /** False for a call that the driver may have made only for its result. */
  readonly isDeliberate: boolean;
  /** The package that it imports or changes, if any. */
  readonly folder: string | undefined;
  readonly uses: Uses;
}

export class ClassTable {
  /** The environment variables that the job had changed when the action was called. */
  readonly changedVariables = new Map<string, string | undefined>();
  readonly workingFolder: string;
  private readonly graph: Graph;
  private readonly classes = new Map<string, CodePrint>();
  private readonly steps: readonly SetUpStep[];

  constructor(
    code: Code,
    private readonly prints: CodeFingerprints,
    private readonly packages: Packages,
  ) {
    const graph = (this.graph = decodeGraph(code.bytes));
    const changes = itemsOf(graph, graph.roots[ENVIRONMENT]) as string[];
    for (let at = 0; at < changes.length; at += 2)
      this.changedVariables.set(changes[at], changes[at + 1]);
    this.workingFolder = fieldOf(graph, graph.roots[FOLDER], "path") as string;
    const steps = itemsOf(graph, fieldOf(graph, graph.roots[SET_UP], "steps"));
    const { roots, uses } = prints.of(graph, [graph.roots[CODECS]]);
    this.steps = [
      ...steps.map((it) => this.readStep(it)),
      { target: undefined, folder: undefined, isDeliberate: false, print: roots, uses },
    ];
  }

  /** A task may call the methods of a record's class, though none of its functions names it. */
  classWithId(id: string): CodePrint {
    return cached(this.classes, id, () => {
      if (this.graph.lasting.has(id)) return this.prints.of(this.graph, [{ id }]);
      const uses = new Uses();
      const place = id.startsWith("{") && placeInPackage((JSON.parse(id) as Address).url);
      if (place) uses.packages.add(place.folder);
      if (place) uses.holders.add(MODULES);
      return { roots: [], uses };
    });
  }

  /** The set-up that can reach code with these `uses`, to which it adds its own. */
  setUpFor(uses: Uses): unknown[] {
    return this.choose(this.steps, uses);
  }

  /** For a journal, which must not be lost to a codec, a bare import or a call that serves other code. */
  deliberateSetUpFor(uses: Uses): unknown[] {
    const steps = this.steps.filter((step) => step.isDeliberate);
    return this.choose(
      steps.map((step) => ({ ...step, target: step.folder })),
      uses,
    );
  }

  private choose(steps: readonly SetUpStep[], uses: Uses): unknown[] {
    const reaches = (from: Iterable<string>, to: Iterable<string>): boolean => {
      const wanted = new Set([...to].map((it) => this.packages.closureOf([it])[0].name));
      return this.packages.closureOf(from).some(({ name }) => wanted.has(name));
    };
    const chosen = new Set<SetUpStep>();
    // The functions of a step may use further packages.
    for (let known = -1; known < chosen.size;) {
      known = chosen.size;
      for (const step of steps.filter((it) => !chosen.has(it))) {
        const { target } = step;
        if (target && !reaches(uses.packages, [target]) && !reaches([target], uses.packages))
          continue;
        chosen.add(step);
        uses.addAll(step.uses);
      }
    }
    return steps.filter((step) => chosen.has(step)).map(({ print }) => print);
  }

  private readStep(step: Slot): SetUpStep {
    const { graph, prints } = this;
    const field = (slot: Slot, name: string): Slot => fieldOf(graph, slot, name);
    const location = field(step, "target");
    const [specifier, importer, isBare] = ["specifier", "importer", "isBare"].map((name) =>
      field(field(location, "from"), name),
    );
    const folder = specifier ? importedFolder(specifier as string, importer as string) : undefined;
    const bytes = field(field(step, "operation"), "bytes");
    const inner = isRef(bytes)
      ? decodeGraph((nodeOf(graph, bytes.id) as ObjectNode).bytes!)
      : graph;
    const { roots, uses } = prints.of(inner, inner === graph ? [] : inner.roots.slice(0, 1));
    if (folder !== undefined) uses.packages.add(folder);
    const path = prints.of(graph, [field(location, "path")]).roots;
    // An import that takes nothing from its package may be a polyfill.
    const target = isBare ? undefined : folder;
    // A step with a name for its id copies a package's present setting.
    const isDeliberate =
      !field(step, "isDoubtful") ||
      !!field(step, "isForEffect") ||
      typeof field(step, "id") === "string";
    return {
      target,
      folder,
      isDeliberate,
      print: [field(step, "kind"), specifier, path, roots],
      uses,
    };
  }
}
