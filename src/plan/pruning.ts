/** Carries a job's filters back to its inputs, so that partition folders which they reject are skipped. */
import type { Root } from "../closure/capture/capturer.ts";
import type { Input, Selection } from "../io/input.ts";
import type { InputFile } from "../io/partitions/fields.ts";
import type { Conjuncts, Predicate } from "../io/pushdown.ts";
import { argumentsOf, type Segment } from "./fusion.ts";
import type { Lineage } from "./lineage.ts";

/** Given the arguments of a pipeline's head and steps, reads the filter whose root is at an index. */
export type FilterAnalysis = (roots: readonly Root[]) => (index: number) => Conjuncts;

/**
 * What each segment that reads files needs of them. `segments` has parents first. All records of a
 * stored RDD are needed, since a later job may use it without the filter.
 */
export function selectFiles(
  segments: ReadonlyMap<Lineage, Segment>,
  isStored: (lineage: Lineage) => boolean,
  analyse: FilterAnalysis | undefined,
): Map<Lineage, Selection> {
  const predicates = analyse && predicatesOf(segments, isStored, analyse);
  const selections = new Map<Lineage, Selection>();
  const used = new Map<Input, (readonly InputFile[])[]>();
  for (const [lineage, { head }] of segments) {
    if (head.input === undefined) continue;
    const selection = head.input.select(predicates?.get(lineage));
    selections.set(lineage, selection);
    if (head.input.hasFields)
      used.set(head.input, [...(used.get(head.input) ?? []), selection.files]);
  }
  for (const [input, files] of used) input.filesInUse = [...new Set(files.flat())];
  return selections;
}

/** For a segment, a test that its head's records must pass to have any effect on the job. */
function predicatesOf(
  segments: ReadonlyMap<Lineage, Segment>,
  isStored: (lineage: Lineage) => boolean,
  analyse: FilterAnalysis,
): Map<Lineage, Predicate> {
  // The segments whose head gives records with folders' fields, as the reader has made them.
  const prunable = new Set<Lineage>();
  for (const [lineage, segment] of segments) {
    const { input, args = [] } = segment.head;
    const isPlain = input?.hasFields && args.length === 0 && !input.spec.options.withPath;
    const isPassedOn = passedOn(segment).some((it) => prunable.has(it) && !isStored(it));
    if (isPlain || isPassedOn) prunable.add(lineage);
  }
  const predicates = new Map<Lineage, Predicate>();
  if (prunable.size === 0) return predicates;

  const ofReaders = new Map<Lineage, Set<readonly Predicate[]>>();
  for (const [lineage, segment] of [...segments].reverse()) {
    const after = isStored(lineage) ? [] : eitherOf([...(ofReaders.get(lineage) ?? [])]);
    const tests = prunable.has(lineage) ? leadingTests(segment, after, analyse) : [];
    if (tests.length > 0) predicates.set(lineage, { kind: "and", operands: tests });
    const passed = new Set(passedOn(segment));
    for (const { parent } of segment.dependencies) {
      const readers = ofReaders.get(parent) ?? new Set();
      ofReaders.set(parent, readers.add(passed.has(parent) ? tests : []));
    }
  }
  return predicates;
}

/** The parents whose records are those of the segment's head, as in a union or a coalesce. */
function passedOn({ head, dependencies }: Segment): Lineage[] {
  if (head.head.kind !== "concat") return [];
  return dependencies.flatMap(({ kind, parent }) => (kind === "narrow" ? parent : []));
}

function eitherOf(readers: readonly (readonly Predicate[])[]): readonly Predicate[] {
  if (readers.length < 2) return readers[0] ?? [];
  if (readers.some((tests) => tests.length === 0)) return [];
  return [{ kind: "or", operands: readers.map((operands) => ({ kind: "and", operands })) }];
}

/** The tests that run before any other code, followed by `after` if the segment has no other. */
function leadingTests(
  segment: Segment,
  after: readonly Predicate[],
  analyse: FilterAnalysis,
): Predicate[] {
  const tests: Predicate[] = [];
  let filterAt: ReturnType<FilterAnalysis> | undefined;
  for (const [index, { step }] of segment.steps.entries()) {
    if (step.kind !== "filter" || step.name) return tests;
    const { predicates, isComplete } = (filterAt ??= analyse(argumentsOf(segment)))(index + 1);
    tests.push(...predicates);
    if (!isComplete) return tests;
  }
  return [...tests, ...after];
}
