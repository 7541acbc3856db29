import type { RecordClasses } from "../../records/classes.ts";
import { constructorOf } from "../analysis/built-ins.ts";
import { largeVariable } from "../lint/advice.ts";
import { assemble } from "./assemble.ts";
import { Refusal } from "./refusal.ts";
import { findRecipe } from "./source-recipes.ts";
import { describeBroadcastValue, describeValue, newWalk } from "./values.ts";
import type { CaptureState, Describe, Walk } from "./walk.ts";
import type { Code } from "../format/code.ts";
import { codecsOfImportedClasses } from "../values/codecs.ts";
import { currentFolder, environmentChanges } from "../process/environment.ts";
import { checkFieldsAreAll, RecordClassTable } from "../values/record-classes.ts";
import { SetUpPacker } from "../set-up/packer.ts";
import { installedRecorder } from "../set-up/recorder.ts";
import { isFetchStubbed } from "../set-up/stubbed-fetch.ts";
import type { ScriptIndex } from "../analysis/script-index.ts";
import { processHooks } from "../process/hooks.ts";
import { createCodeIndex } from "../values/code-index.ts";
import { LastingIds } from "./lasting-ids.ts";

export interface Root {
  readonly value: unknown;
  /** Such as `map at job.ts:3`. */
  readonly callSite: string;
}

export interface CapturerOptions {
  /** Values that are sent by name, because every executor has them. */
  readonly provided: Readonly<Record<string, unknown>>;
  warn(message: string): void;
  /** Whether tasks run in the driver's own process. Default: no. */
  isInProcess?(): boolean;
}

/** Serialises values in the driver, with the functions that they hold and all that those capture. */
export class Capturer {
  readonly classes: RecordClasses;
  readonly scripts: ScriptIndex;
  private readonly state: CaptureState;
  /** Every class of the job that has been sent, by its id. */
  private readonly jobClasses = new Map<string, NewableFunction>();
  private readonly warnings = new Set<string>();
  private readonly changedVariables = new Set<string>();
  private readonly setUp: SetUpPacker;

  constructor(private readonly options: CapturerOptions) {
    const hooks = processHooks();
    hooks.isDriver = true;
    // Executors start with the environment as it is now, which the job may yet restore.
    environmentChanges(this.changedVariables);
    this.state = {
      ...createCodeIndex(hooks),
      provided: new Map(Object.entries(options.provided).map(([name, value]) => [value, name])),
      ids: new LastingIds(hooks),
      isInProcess: () => options.isInProcess?.() ?? false,
      definitions: new Map(),
      canBeCopied: new WeakMap(),
      searchedForRecipe: new WeakSet(),
    };
    this.scripts = this.state.scripts;
    this.setUp = new SetUpPacker((value, callSite) => this.pack([{ value, callSite }]), this.state);
    this.classes = new RecordClassTable(this.state, options.provided, {
      idOf: (prototype) => this.register(prototype),
      prototypeOf: (id) => {
        const { prototype } = this.jobClasses.get(id)!;
        checkFieldsAreAll(this.state, prototype);
        return prototype;
      },
    });
  }

  /** Reads every value before it returns. Rejects with a `SparkException` if one cannot be sent. */
  async capture(roots: readonly Root[], { broadcast = false } = {}): Promise<Code> {
    try {
      const describe = broadcast && roots.length === 1 ? describeBroadcastValue : describeValue;
      const { code, walk } = this.pack(roots, describe);
      this.warnOnce(this.setUp.inspect(walk));
      if (!broadcast) this.warnOnce(largeVariable(walk, code.bytes.length));
      return code;
    } catch (error) {
      throw error instanceof Refusal ? error.toException() : error;
    }
  }

  /** For the driver's own look at values. Undefined if they cannot be sent, which `capture` reports. */
  snapshot(roots: readonly Root[]): Code | undefined {
    try {
      return this.pack(roots).code;
    } catch {
      return undefined;
    }
  }

  /**
   * What every stage needs: the driver's environment variables and folder, the set-up of packages,
   * and all of the job's classes, since a stage may receive instances of one that it never names.
   */
  async captureClasses(): Promise<Code> {
    const { setUp, modules } = this.setUp.pack();
    const stubsFetch = !this.state.isInProcess() && isFetchStubbed(this.scripts);
    const roots = [...this.jobClasses].map(([id, value]) => ({
      value,
      id,
      callSite: `the class of a record, ${value.name}`,
    }));
    const table = (refusals: ReadonlyMap<string, string>): Code => {
      const classes = roots.filter(({ id }) => !refusals.has(id));
      const environment = environmentChanges(this.changedVariables);
      const codecs = codecsOfImportedClasses(this.state);
      const head = [refusals, environment, currentFolder(), setUp, codecs];
      const { code } = this.pack([...head.map((value) => ({ value, callSite: "" })), ...classes]);
      return { ...code, modules: [...new Set([...code.modules, ...modules])], stubsFetch };
    };
    try {
      return table(new Map());
    } catch {
      // A class that can no longer be serialised fails only the tasks that read an instance of it.
      return table(new Map(roots.flatMap((root) => this.refusalOf(root))));
    }
  }

  private refusalOf(root: Root & { id: string }): [id: string, message: string][] {
    try {
      this.pack([root]);
      return [];
    } catch (error) {
      if (error instanceof Refusal) return [[root.id, error.toException().message]];
      throw error;
    }
  }

  private pack(roots: readonly Root[], describe = describeValue): { code: Code; walk: Walk } {
    // Trying a recipe runs the job's code, which must not be recorded as set-up.
    const packAll = (): { code: Code; walk: Walk } => this.packAll(roots, describe);
    return installedRecorder()?.paused(packAll) ?? packAll();
  }

  private packAll(roots: readonly Root[], describe: Describe): { code: Code; walk: Walk } {
    const walk = newWalk(this.state, describe);
    const slots = roots.map(({ value, callSite }) =>
      walk.slot(value, { from: undefined, callSite }),
    );
    try {
      walk.finish();
    } catch (error) {
      const isHidden = error instanceof Refusal && error.isHiddenState;
      if (isHidden && findRecipe([error.trail], walk)) return this.pack(roots, describe);
      throw error;
    }
    // Making a package's closures again is safer than copying them.
    const copied = walk.functions.filter(({ definition }) => definition.script.owner === "package");
    const trails = copied.map(({ entry }) => entry.trail);
    if (findRecipe(trails, walk)) return this.pack(roots, describe);
    const code = assemble(walk, slots);
    for (const { fn, node } of walk.functions) {
      if (node.isClass) this.jobClasses.set(this.state.ids.of(fn), fn as NewableFunction);
    }
    return { code, walk };
  }

  private register(prototype: object): string | undefined {
    const owner =
      constructorOf(prototype) ??
      [...this.jobClasses.values()].find((known) => known.prototype === prototype);
    const { script } = this.scripts.heritageOf(prototype);
    if (script) this.setUp.noteUseOf(script.url);
    if (owner === undefined || script?.owner === "package") return undefined;
    checkFieldsAreAll(this.state, prototype);
    this.jobClasses.set(this.state.ids.of(owner), owner);
    return this.state.ids.of(owner);
  }

  private warnOnce(messages: readonly string[]): void {
    for (const message of messages) {
      if (!this.warnings.has(message)) this.options.warn(message);
      this.warnings.add(message);
    }
  }
}
