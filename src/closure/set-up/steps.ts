/**
 * Set-up is what a program does to a package as a whole: it imports a locale, assigns a setting or
 * calls `extend`. The driver keeps a list of these steps, and an executor takes the same steps.
 */
import type { Code } from "../format/code.ts";

/** One import of a package by one of the user's files. */
export interface PackageImport {
  readonly specifier: string;
  /** The URL of the file. */
  readonly importer: string;
  /** A package may have one copy for `import` and another for `require`. */
  readonly by: "import" | "require";
  readonly name: string;
  /** Whether the file takes nothing from it. */
  readonly isBare: boolean;
}

/** The way to a value from the exports of a package or, without `from`, from the global object. */
export interface Location {
  readonly from: PackageImport | undefined;
  readonly path: readonly PropertyKey[];
}

export type Operand =
  /** `keys` are those that a function had before the call. dayjs marks a plug-in that it has run. */
  | { readonly value: unknown; readonly keys?: readonly PropertyKey[] }
  | { readonly location: Location };

export type Operation =
  | { readonly kind: "import" | "delete" }
  | { readonly kind: "assign"; readonly operand: Operand }
  | { readonly kind: "define"; readonly descriptor: PropertyDescriptor }
  | { readonly kind: "call"; readonly isMethod: boolean; readonly args: readonly Operand[] }
  | { readonly kind: "calls"; readonly calls: readonly PlainCall[] };

/** One of many calls with plain arguments, which travel together because a step is costly. */
export type PlainCall = [path: Location["path"], isMethod: boolean, args: unknown[]];

export interface Step {
  /** A sequence number. A step that copies the present state has no order, and a name instead. */
  readonly id: number | string;
  /** Such as `job.ts:3`. */
  readonly place: string;
  /** As the user wrote it, such as `dayjs.extend`. */
  readonly text: string;
  /** The module that is imported, the property that is written, or the function that is called. */
  readonly target: Location;
  readonly operation: Operation;
  /** A call that may be no set-up at all. An executor gives it up if it throws or starts I/O. */
  readonly isDoubtful?: boolean;
  /** A call whose result the job does not use. */
  readonly isForEffect?: boolean;
  /** A doubtful call with plain arguments, from a line that has made many. */
  readonly isBulk?: boolean;
  /** The property cannot be made to throw in an executor, so the driver refuses a bad value. */
  readonly mustStayReadable?: boolean;
}

export type StepHead = Pick<Step, "place" | "text" | "target">;

/** A generator of random numbers that the driver has seeded. */
export interface Seed extends Pick<Step, "place" | "text"> {
  readonly generator: Location;
}

/** All the set-up that the driver has done, in order. */
export interface SetUp {
  readonly steps: readonly Step[];
  readonly nextId: number;
  readonly seeds: readonly Seed[];
  /** Set-up that no executor can repeat. */
  readonly lost: readonly (StepHead & { readonly reason: string })[];
  /** Calls that may be set-up, and are not repeated. */
  readonly unsure: readonly (StepHead & { readonly reason: string })[];
  locationOf(value: unknown): Location | undefined;
}

export interface PackedStep extends Pick<
  Step,
  "id" | "place" | "text" | "target" | "isDoubtful" | "isForEffect"
> {
  readonly kind: Operation["kind"];
  /** The packed operation or, if its value cannot travel, the error message. */
  readonly operation: Code | string | undefined;
}

/** The set-up of one action. */
export interface PackedSetUp {
  readonly steps: readonly PackedStep[];
  /** Steps with this id or a higher one came after the action was called. */
  readonly nextId: number;
}

export function memberOf({ from, path }: Location, key: PropertyKey): Location {
  return { from, path: [...path, key] };
}

export function holderOf({ from, path }: Location): Location {
  return { from, path: path.slice(0, -1) };
}

/** The same for two steps that write the same property or call the same function. */
export function targetKey({ from, path }: Location): string {
  return [from?.by, from?.specifier, ...path.map(String)].join(" ");
}

/** The packages that a step can change: its own, and those whose exports it passes on. */
export function packagesOf({ target, operation }: Step): string[] {
  const args = operation.kind === "call" ? operation.args : [];
  const locations = [target, ...args.flatMap((it) => ("location" in it ? it.location : []))];
  return locations.flatMap(({ from }) => from?.name ?? []);
}
