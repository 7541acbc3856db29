/**
 * Writes the source of fused loops that call each function as written. With the steps of a chain
 * side by side, V8 inlines the functions and never allocates the pairs between them.
 */
import type { FusedKind } from "../../plan/steps.ts";
import { BATCH } from "../../shuffle/key-table.ts";
import { MERGE } from "./compile.ts";

/** How a loop ends: in a sink's `add` or `addPair`, in a combiner, or in a running value. */
export type SinkKind = "add" | "addPair" | "combine" | "fold";

const CHECK_PAIR = "if (!Array.isArray(record) || record.length !== 2) notPair(record);";

/** Runs the step's function on `argument`, leaving `result`. */
const call = (step: number, argument: string): string =>
  `result = f${step}(${argument}); if (result instanceof Promise) notPromise(result);`;

/** Each leaves its output in `record`. A flatMap leaves an iterable of them in `result`. */
const statements: Record<FusedKind, (step: number) => string> = {
  map: (step) => `${call(step, "record")} record = result;`,
  filter: (step) => `${call(step, "record")} if (!result) continue;`,
  keyBy: (step) => `${call(step, "record")} record = [result, record];`,
  mapValues: (step) => `${CHECK_PAIR} ${call(step, "record[1]")} record = [record[0], result];`,
  keys: () => `${CHECK_PAIR} record = record[0];`,
  values: () => `${CHECK_PAIR} record = record[1];`,
  withNull: () => "record = [record, null];",
  checkPair: () => CHECK_PAIR,
  flatMap: (step) => `${call(step, "record")} if (!Array.isArray(result)) checkIterable(result);`,
  flatMapValues: (step) =>
    `${CHECK_PAIR} key${step} = record[0]; ${call(step, "record[1]")} if (!Array.isArray(result)) checkIterable(result);`,
};

export const expands = (kind: FusedKind): boolean => kind === "flatMap" || kind === "flatMapValues";

const itemToRecord = (kind: FusedKind, step: number): string =>
  kind === "flatMap" ? "record = item;" : `record = [key${step}, item];`;

/**
 * Queues a value, and its key by the expression `enqueue`. With `create`, the user may reuse a value
 * object. Without it, values are kept, as in Spark.
 */
export function combineSource(value: string, enqueue: string): string {
  return `const table = combiner.table;
      const value = waiting[table.queued] = ${value};
      const canWait = (${enqueue}) &&
        (typeof value !== "object" || value === null || (create === undefined && combiner.isScattered));
      if (--combiner.recordsUntilCheck === 0 || !canWait || table.queued === ${BATCH}) settle();`;
}

const sinks: Record<SinkKind, { before?: string; each: string; after?: string }> = {
  add: { each: "sink.add(record);" },
  addPair: { each: `${CHECK_PAIR} sink.addPair(record[0], record[1]);` },
  // Keys are queued for a batched lookup, unless the user's next call could change the pair.
  combine: {
    before: `const { combiner, create, merge } = sink;
      const { values, waiting } = combiner;
      function settle() {
        const count = combiner.table.queued;
        const entries = combiner.table.resolve(true);
        if (combiner.isScattered) combiner.prefetch(entries, count);
        for (let i = 0; i < count; i++) {
          const entry = entries[i];
          let combined;
          try {
            combined = entry < values.length ? merge(values[entry], waiting[i])
              : create === undefined ? waiting[i] : create(waiting[i]);
          } catch (error) { throw blame(error, ${MERGE}, waiting[i]); }
          if (combined instanceof Promise) notPromise(combined);
          values[entry] = combined;
        }
        if (combiner.recordsUntilCheck === 0) combiner.checkMemory();
      }`,
    each: `${CHECK_PAIR}
      const key = record[0];
      ${combineSource("record[1]", 'typeof key === "object" ? table.enqueueObject(key) : table.enqueue(key)')}`,
    after: "settle();",
  },
  fold: {
    before: "const { f } = sink;",
    each: `if (sink.isEmpty) { sink.value = record; sink.isEmpty = false; continue; }
      const value = f(sink.value, record);
      if (value instanceof Promise) notPromise(value);
      sink.value = value;`,
  },
};

function declarations(kinds: readonly FusedKind[]): string {
  return kinds
    .map((_, step) => `const f${step} = functions[${step}]; let key${step}, input${step};`)
    .join("\n");
}

/** Takes `record` from the step `first` into the sink. A record that is dropped does `continue`. */
function stepsSource(kinds: readonly FusedKind[], first: number, sink: string): string {
  if (first === kinds.length) return `step = ${first}; ${sink}`;
  const kind = kinds[first];
  const own = `step = ${first}; ${statements[kind](first)}`;
  const rest = stepsSource(kinds, first + 1, sink);
  if (!expands(kind)) return `${own}\n        ${rest}`;
  // A generator may throw between two items, when the step and the record must be its own again.
  return `${own} const input = record;
        for (const item of result) {
          do { ${itemToRecord(kind, first)} { ${rest} } } while (false);
          step = ${first}; record = input;
        }`;
}

/** Declares what `asWrittenFrom` calls, for a loop that has a fast path. */
export function asWrittenSource(kinds: readonly FusedKind[], sinkKind: SinkKind): string {
  const { before = "", each } = sinks[sinkKind];
  const sink = sinkKind === "combine" ? `combiner.box(); ${each}` : each;
  const entries = [...kinds, sinkKind].map(
    (_, first) => `function from${first}(record, unread) {
      let step, result;
      try {
        do { ${stepsSource(kinds, first, sink)} } while (false);
      } catch (error) { throw blame(error, step, record, unread); }
    }`,
  );
  // A loop over a batch has its own `row` and `end`.
  return ["const row = 0, end = 1;", declarations(kinds), before, ...entries].join("\n");
}

/** The statement that takes a record through the functions as written, from this step on. */
export function asWrittenFrom(step: number, record: string): string {
  return `from${step}(${record}, end - row - 1);`;
}

/**
 * The body of `(source, functions, blame, sink) => void`, which pushes every record to the sink.
 * `step` and `record` cost nothing once optimised, and tell `blame` whose function threw, on what.
 */
export function drainSource(kinds: readonly FusedKind[], sinkKind: SinkKind): string {
  const { before = "", each, after = "" } = sinks[sinkKind];
  return `${declarations(kinds)}
    ${before}
    let step = -1, record;
    try {
      for (;;) {
        step = -1;
        let result;
        record = source.next();
        if (record === END) break;
        ${stepsSource(kinds, 0, each)}
      }
      step = ${kinds.length}; ${after}
    } catch (error) { throw blame(error, step, record); }`;
}

/**
 * The body of `(source, functions, blame) => Cursor`, for a reader that pulls. Each flatMap starts
 * a function of its own, so the chain can rest in the middle of one record's output.
 */
export function cursorSource(kinds: readonly FusedKind[]): string {
  const pulls: string[] = [];
  let fetch = "step = -1; record = source.next(); if (record === END) return END;";
  let lines: string[] = [];
  const close = (name: string, returned: string): void => {
    pulls.push(`function ${name}() {
      let step = -1, record;
      try {
        for (;;) {
          let result;
          ${[fetch, ...lines].join("\n          ")}
          return ${returned};
        }
      } catch (error) { throw blame(error, step, record); }
    }`);
    lines = [];
  };
  for (const [step, kind] of kinds.entries()) {
    lines.push(`step = ${step}; ${statements[kind](step)}`);
    if (!expands(kind)) continue;
    close(`expand${step}`, `(input${step} = record, cursorOver(result))`);
    pulls.push(`let items${step} = cursorOver([]);`);
    fetch = `step = ${step}; record = input${step}; const item = items${step}.next();
          if (item === END) {
            const items = expand${step}();
            if (items === END) return END;
            items${step} = items;
            continue;
          }
          ${itemToRecord(kind, step)}`;
  }
  close("next", "record");
  return `${declarations(kinds)}\n${pulls.join("\n")}\nreturn { next };`;
}
