/**
 * Names, in the driver, a journal and what its entries refer to, so that another run finds the same.
 * A name leaves out vonk's version and the values of secrets. Users have paid for the results under
 * these names, so no release may change them: see test/released.
 */
import { join } from "node:path";
import type { Code } from "../../closure/format/code.ts";
import { decodeGraph, type Graph, isRef, nodeOf, type Slot } from "../../closure/format/graph.ts";
import type { Secrets } from "../../events/redaction.ts";
import type { RecordClasses } from "../../records/classes.ts";
import { ClassTable } from "../class-table.ts";
import { CodeFingerprints, type FingerprintOptions, type Uses } from "../code-fingerprints.ts";
import { digestOf } from "../digest.ts";
import type { Packages } from "../packages.ts";
import { isSecretVariable, withoutSecrets } from "../secrets.ts";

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

export interface JournalSurroundings {
  /** The folder of all journals. */
  readonly folder: string;
  readonly packages: Packages;
  readonly secrets: Secrets;
  readonly executorEnv: Readonly<Record<string, string>>;
}

/** Any other package is taken not to depend on the time zone, so that travel costs no calls. */
const DATE_PACKAGE =
  /^(dayjs|date-fns|moment|luxon|chrono-node|@js-temporal\/polyfill|@js-joda\/core)@/;

export class JournalNames {
  private readonly prints: CodeFingerprints;
  /** Both are taken anew for each journal, since a job may set variables at any time. */
  private variables: Readonly<Record<string, string | undefined>> = {};
  private hide: FingerprintOptions["spell"] = (text) => text;

  constructor(
    options: FingerprintOptions,
    private readonly surroundings: JournalSurroundings,
  ) {
    this.prints = new CodeFingerprints({
      ...options,
      spell: (text, name) => this.hide(options.spell(text, name), name),
      isLasting: true,
    });
  }

  /** `f` has the function alone, and `jobClasses` all classes and the set-up of packages. */
  of(f: Code, jobClasses: Code, table: RecordClasses): Omit<JournalPlan, "action" | "step"> {
    const { prints } = this;
    const { folder, packages, secrets, executorEnv } = this.surroundings;
    this.variables = { ...process.env, ...executorEnv };
    this.hide = withoutSecrets(secrets, this.variables);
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
    const { packages, secrets } = this.surroundings;
    const { salt, spell } = this.prints.options;
    const { roots, uses } = this.prints.of(graph, [root]);
    const setUp = table.deliberateSetUpFor(uses);
    const named = [...uses.variables].sort().map((name) => {
      const value = this.variables[name];
      return [name, isSecretVariable(secrets, name, value) || (value && spell(value, name))];
    });
    const [{ functions, values }] = roots;
    const releases = packages.releasesOf(uses.packages);
    const isLocal = uses.isLocal || releases.some((it) => DATE_PACKAGE.test(it));
    const zone = isLocal ? this.zoneAndLocale() : [];
    return { name: digestOf(salt, functions, values, named, releases, ...setUp, ...zone), uses };
  }

  /** Nothing for UTC and American English, which a machine has if nothing is set. */
  private zoneAndLocale(): string[] {
    const { timeZone, locale } = Intl.DateTimeFormat().resolvedOptions();
    const { TZ = timeZone, LC_ALL, LANG } = this.surroundings.executorEnv;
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
