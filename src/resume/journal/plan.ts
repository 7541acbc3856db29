/**
 * Names, in the driver, a journal and what its entries refer to, so that another run finds the same.
 * A name leaves out vonk's version and the values of secrets. Users have paid for the results under
 * these names, so no release may change them: see test/released.
 */
import { join } from "node:path";
import type { Code } from "../../closure/format/code.ts";
import { decodeGraph, type Graph, isRef, nodeOf, type Slot } from "../../closure/format/graph.ts";
import type { RecordClasses } from "../../records/classes.ts";
import { ClassTable } from "../class-table.ts";
import type { Uses } from "../code-fingerprints.ts";
import { digestOf } from "../digest.ts";
import type { LastingCode } from "../lasting-code.ts";
import type { Packages } from "../packages.ts";

/** What the tasks of one `mapAsync` step need to know of its journal. */
export interface JournalPlan {
  readonly folder: string;
  readonly salt: string;
  /** Within one action, a result goes to one record. */
  readonly action: string;
  /** The id of the step's RDD. */
  readonly step: number;
  /** The ids of the accumulators that the function reaches. An entry has a place in this list. */
  readonly accumulators: readonly number[];
  /** The ids of the broadcasts that hold some of them. */
  readonly broadcasts: readonly number[];
  /** The environment variables that the journal's name covers. */
  readonly variables: readonly string[];
  /** The folders of the packages that the function uses, and its strings that may name files. */
  readonly packages: readonly string[];
  readonly paths: readonly string[];
  readonly classes: readonly (readonly [id: string, name: string])[];
}

/** Any other package is taken not to depend on the time zone, so that travel costs no calls. */
const DATE_PACKAGE =
  /^(dayjs|date-fns|moment|luxon|chrono-node|@js-temporal\/polyfill|@js-joda\/core)@/;

export class JournalNames {
  /** `folder` holds all journals. */
  constructor(
    private readonly folder: string,
    private readonly code: LastingCode,
    private readonly packages: Packages,
  ) {}

  /** `f` has the function alone, and `jobClasses` all classes and the set-up of packages. */
  of(f: Code, jobClasses: Code, table: RecordClasses): Omit<JournalPlan, "action" | "step"> {
    const { folder, packages, code } = this;
    const { prints } = code;
    code.readVariables();
    const setUp = new ClassTable(jobClasses, prints, packages);
    const graph = decodeGraph(f.bytes);
    const { name, uses } = this.nameOf(graph, graph.roots[0], setUp);
    return {
      folder: join(folder, name),
      salt: prints.options.salt,
      accumulators: [...new Set(uses.accumulators)],
      broadcasts: [...uses.accumulatorBroadcasts],
      variables: [...uses.variables],
      packages: [...uses.packages],
      paths: [...uses.paths],
      classes: this.classNames(decodeGraph(jobClasses.bytes), table, setUp),
    };
  }

  private nameOf(graph: Graph, root: Slot, table: ClassTable): { name: string; uses: Uses } {
    const { packages, code } = this;
    const { salt } = code.prints.options;
    const { roots, uses } = code.prints.of(graph, [root]);
    const setUp = table.deliberateSetUpFor(uses);
    const named = [...uses.variables].sort().map((name) => [name, code.variable(name)]);
    const [{ functions, values }] = roots;
    const releases = packages.releasesOf(uses.packages);
    const isLocal = uses.isLocal || releases.some((it) => DATE_PACKAGE.test(it));
    const zone = isLocal ? this.zoneAndLocale() : [];
    return { name: digestOf(salt, functions, values, named, releases, ...setUp, ...zone), uses };
  }

  /** Nothing for UTC and American English, which a machine has if nothing is set. */
  private zoneAndLocale(): string[] {
    const { timeZone, locale } = Intl.DateTimeFormat().resolvedOptions();
    const { TZ = timeZone, LC_ALL, LANG } = this.code.executorEnv;
    return [TZ, LC_ALL ?? LANG ?? locale].filter((it) => it !== "UTC" && it !== "en-US");
  }

  /** A name has the class's fingerprint, since the function may call the methods of its record. */
  private classNames(graph: Graph, table: RecordClasses, setUp: ClassTable): [string, string][] {
    const counts = new Map<string, number>();
    return graph.roots.flatMap((root): [string, string][] => {
      if (!isRef(root) || typeof root.id !== "string") return [];
      const node = nodeOf(graph, root.id);
      const className =
        node.kind === "function" && node.isClass ? classNameOf(root.id, table) : undefined;
      if (className === undefined) return [];
      const name = `class ${className} ${this.nameOf(graph, root, setUp).name}`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      return [[root.id, `${name} ${counts.get(name)}`]];
    });
  }
}

/** Undefined for a class whose instances cannot be records. */
function classNameOf(id: string, table: RecordClasses): string | undefined {
  try {
    return table.classWithId(id).prototype.constructor.name;
  } catch {
    return undefined;
  }
}
