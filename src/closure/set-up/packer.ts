import { Refusal } from "../capture/refusal.ts";
import type { CaptureState, Walk } from "../capture/walk.ts";
import type { Code } from "../format/code.ts";
import { packageOf } from "../analysis/owners.ts";
import { BuiltInPatches } from "./built-ins.ts";
import { installedRecorder } from "./recorder.ts";
import { lostSetUp, mentions, refuseSeed, refuseStubs, repeats } from "./refusals.ts";
import { SourceReader } from "./source-reader.ts";
import {
  type Operation,
  type PackedSetUp,
  type PackedStep,
  type PlainCall,
  type SetUp,
  type Step,
  type StepHead,
  targetKey,
} from "./steps.ts";
import { UsedPackages } from "./used-packages.ts";
import { cached } from "../analysis/values.ts";

/** Throws a `Refusal` if the value cannot travel. */
type Pack = (value: unknown, callSite: string) => { code: Code; walk: Walk };

const NO_SET_UP: SetUp = {
  steps: [],
  nextId: 0,
  seeds: [],
  lost: [],
  unsure: [],
  locationOf: () => undefined,
};
/** A doubtful call with larger arguments is taken for work on data, and is not repeated. */
const MAX_DOUBTFUL_BYTES = 4 * 1024 * 1024;

/** Packs, for executors, the set-up that a context's tasks depend on. */
export class SetUpPacker {
  private readonly used: UsedPackages;
  private readonly patches: BuiltInPatches;
  private readonly sources: SourceReader;
  /** The calls that cannot change, with undefined for those that are left out. */
  private readonly packedCalls = new WeakMap<Step, PackedStep | undefined>();

  constructor(
    private readonly packValue: Pack,
    private readonly index: CaptureState,
  ) {
    this.used = new UsedPackages(index.scripts);
    this.patches = new BuiltInPatches(index);
    this.sources = new SourceReader(index);
  }

  /** Notes that tasks get records whose class is defined in this script. */
  noteUseOf(url: string): void {
    const name = packageOf(url);
    if (name !== undefined) this.used.names.add(name);
  }

  /** Notes what the functions of a task use. Throws if they need set-up that is lost, and gives warnings. */
  inspect(walk: Walk): string[] {
    if (!this.index.isInProcess()) refuseStubs(walk);
    const packages = this.used.addAllOf(walk);
    const { ofJob, ofPackages } = this.patches.list();
    for (const { name, path } of ofPackages) if (mentions(walk, path)) this.used.names.add(name);
    for (const step of ofJob) {
      if (step.mustStayReadable && mentions(walk, step.target.path)) this.checkTravels(step);
    }
    if (packages.size === 0) return [];

    const setUp = this.setUp(ofPackages.map(({ name }) => name));
    const isNeeded = ({ target, text }: StepHead, byAssigning = false): boolean =>
      packages.has(target.from!.name) && !repeats(walk, text, { byAssigning });
    for (const seed of setUp.seeds) {
      if (packages.has(seed.generator.from!.name)) refuseSeed(seed, walk, setUp);
    }
    for (const step of setUp.lost) if (isNeeded(step)) throw lostSetUp(step, step.reason);
    const throughSetters = setUp.steps.filter(({ mustStayReadable }) => mustStayReadable);
    for (const step of new Map(throughSetters.map((it) => [targetKey(it.target), it])).values()) {
      if (isNeeded(step, true)) this.checkTravels(step);
    }
    return setUp.unsure
      .filter((call) => isNeeded(call))
      .map(
        ({ place, text, reason }) =>
          `Tasks do not get the set-up of ${text} in ${place}, since ${reason} in perExecutor(() => …).`,
      );
  }

  /** The set-up, and the ES modules that an executor must import first. */
  pack(): { setUp: PackedSetUp; modules: string[] } {
    const { used } = this;
    const { ofJob, ofPackages } = this.patches.list();
    const polyfills = [...new Set(ofPackages.map(({ name }) => name))];
    const packed = new Map(ofJob.map((step) => [step, this.packStep(step)]));
    let setUp: SetUp;
    let chosen: Step[];
    let known: number;
    // The functions of a step may use further packages.
    do {
      known = used.names.size;
      setUp = known + polyfills.length > 0 ? this.setUp(polyfills) : NO_SET_UP;
      chosen = used.relevantAmong(setUp.steps, polyfills);
      this.packBulkCalls(chosen);
      for (const step of chosen) if (!packed.has(step)) packed.set(step, this.packStep(step));
    } while (used.names.size > known);
    const steps = [...new Set([...ofJob, ...chosen].flatMap((step) => packed.get(step) ?? []))];
    const codes = steps.map(({ operation }) => operation).filter((it) => typeof it === "object");
    const { nextId } = setUp;
    return { setUp: { steps, nextId }, modules: codes.flatMap(({ modules }) => modules) };
  }

  private setUp(polyfills: readonly string[]): SetUp {
    const recorder = installedRecorder();
    if (recorder) return recorder.setUp();
    if (this.index.hooks.files.length > 0) return NO_SET_UP;
    const { used, sources } = this;
    return sources.setUp(used.relevance(polyfills), used.names.size + polyfills.length);
  }

  /** Packs each unbroken run of new bulk calls as one step for each package. */
  private packBulkCalls(steps: readonly Step[]): void {
    const runs = new Map<unknown, Step[]>();
    const endRuns = (): void => {
      for (const run of runs.values()) {
        const calls = run.map(({ target, operation }): PlainCall => {
          const { isMethod, args } = operation as Operation & { kind: "call" };
          return [target.path, isMethod, args.map((it) => "value" in it && it.value)];
        });
        const target = { from: run[0].target.from, path: [] };
        const packed = this.packCall({ ...run[0], target, operation: { kind: "calls", calls } });
        for (const step of run) this.packedCalls.set(step, packed);
      }
      runs.clear();
    };
    for (const step of steps) {
      const { from } = step.target;
      if (!step.isBulk || this.packedCalls.has(step)) endRuns();
      else cached(runs, from, (): Step[] => []).push(step);
    }
    endRuns();
  }

  private checkTravels(step: Step): void {
    try {
      this.packOperation(step);
    } catch (error) {
      throw error instanceof Refusal
        ? lostSetUp(step, `the value is or holds ${error.what}`)
        : error;
    }
  }

  private packStep(step: Step): PackedStep | undefined {
    if (step.operation.kind === "import") return packedAs(step, undefined);
    if (step.operation.kind === "call") return this.packCall(step);
    try {
      const { code, walk } = this.packOperation(step);
      this.used.addAllOf(walk);
      return packedAs(step, code);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (step.isDoubtful || step.mustStayReadable) return undefined;
      return packedAs(step, lostSetUp(step, `the value is or holds ${error.what}`).message);
    }
  }

  private packCall(step: Step): PackedStep | undefined {
    if (this.packedCalls.has(step)) return this.packedCalls.get(step);
    let packed: PackedStep | undefined;
    try {
      const { code, walk } = this.packOperation(step);
      // Repeating a call whose callback adds to an accumulator would count twice.
      const isWork =
        code.bytes.length > MAX_DOUBTFUL_BYTES ||
        walk.entries.some(({ node }) => node!.kind === "reference" && node!.name === "accumulator");
      if (!step.isDoubtful) this.used.addAllOf(walk);
      if (!step.isDoubtful || !isWork) packed = packedAs(step, code);
      // The variables of a function may change before the next action.
      if (walk.functions.length > 0 && !step.isDoubtful) return packed;
    } catch {
      // Arguments that cannot travel belong to the driver, and so does the call.
    }
    this.packedCalls.set(step, packed);
    return packed;
  }

  private packOperation({ operation, target, text, place }: Step): ReturnType<Pack> {
    if (operation.kind === "assign" && "value" in operation.operand)
      this.index.addresses.forgetUnder(operation.operand.value, target.path.at(-1)!);
    return this.packValue(operation, `${text} at ${place}`);
  }
}

function packedAs(step: Step, operation: PackedStep["operation"]): PackedStep {
  const { id, place, text, target, isDoubtful, isForEffect } = step;
  return { id, place, text, target, isDoubtful, isForEffect, kind: step.operation.kind, operation };
}
