/** The RDDs that have no parent. */
import { checkReadOptions, formatOf, type InputFormat } from "../../io/formats/table.ts";
import { withoutSecrets } from "../../io/fs/paths.ts";
import type { TextReadOptions } from "../../io/formats/text/options.ts";
import { Input } from "../../io/input.ts";
import type { InputPath } from "../../io/options.ts";
import { hasFields } from "../../io/row-objects.ts";
import type { Lineage } from "../../plan/lineage.ts";
import { sliceBounds } from "../../plan/plan.ts";
import { encodeRecords } from "../../records/codec/blocks.ts";
import type { Call } from "../engine/call.ts";

export function parallelize(call: Call, data: Iterable<unknown>, numSlices?: number): Lineage {
  const { engine } = call;
  const isIterable = typeof data?.[Symbol.iterator] === "function";
  call.require(isIterable, "Expected an array or another iterable", data);
  const count = call.partitions(numSlices ?? engine.backend.defaultParallelism);
  const records = Array.isArray(data) ? (data as unknown[]) : [...data];
  const slices = Array.from({ length: count }, (_, slice) => {
    const bounds = sliceBounds(records.length, count, slice);
    try {
      return encodeRecords(records.slice(...bounds), engine.functions.classes);
    } catch (error) {
      return call.fail((error as Error).message);
    }
  });
  const published = { id: engine.newId("published") };
  engine.backend.publish({ kind: "published", ...published }, slices);
  engine.materializations.releaseWith(published, { kind: "published", ...published });
  const columns = hasFields(records[0]) ? Object.keys(records[0]) : undefined;
  const options = { published, columns, countPartitions: () => count };
  return call.head("ParallelCollectionRDD", { kind: "concat" }, [], options);
}

export function range(
  call: Call,
  start: number,
  end: number,
  step: number,
  numSlices?: number,
): Lineage {
  for (const [what, value] of Object.entries({ start, end, step })) {
    call.require(Number.isSafeInteger(value), `The ${what} must be a whole number`, value);
  }
  if (step === 0) call.fail("The step cannot be 0.");
  const slices = call.partitions(numSlices ?? call.engine.backend.defaultParallelism);
  const count = Math.max(0, Math.ceil((end - start) / step));
  const head = { kind: "range", start, step, count } as const;
  const numbers = call.head("ParallelCollectionRDD", head, [], { countPartitions: () => slices });
  return call.narrow(numbers, []);
}

export function empty(call: Call): Lineage {
  return call.head("EmptyRDD", { kind: "concat" }, [], { countPartitions: () => 0 });
}

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

/** Files are listed when the partitions are first counted, as in Spark. */
export function files(
  call: Call,
  format: InputFormat,
  path: InputPath,
  given: number | object = {},
): Lineage {
  const { backend, settings, log, columnOrders } = call.engine;
  for (const item of [path].flat() as unknown[]) {
    // Its text may be signed, so the message leaves it out.
    if (item instanceof URL)
      call.fail("The path must be a string, not a URL object. Pass its href.");
    call.require(
      typeof item === "string",
      "The path must be a string or an array of strings",
      item,
    );
  }
  const all = typeof given === "number" ? { minPartitions: call.partitions(given) } : given;
  checkReadOptions(call.site, format, all);
  const { parse, partitionFilter, minPartitions, ...options } = all as Mutable<TextReadOptions>;
  if (partitionFilter) call.fn(partitionFilter);
  if (parse) call.fn(parse);
  const { readRules, sparkRdd } = formatOf(format);
  if ("invalidBytes" in readRules) options.invalidBytes ??= settings.invalidBytes;
  if ("lineSep" in readRules && settings.lineSep) options.lineSep ??= settings.lineSep;
  const spec = { format, options: structuredClone(options) };
  const paths = typeof path === "string" ? path : [...path];
  const input = new Input(backend.fileSystems, {
    path: paths,
    spec,
    minPartitions: minPartitions ?? Math.min(backend.defaultParallelism, 2),
    partitionFilter,
    callSite: call.site,
    warn: log.warn,
    onColumnOrders: (orders) => columnOrders.push(...orders),
  });
  const source = call.head(sparkRdd?.className ?? "HadoopRDD", { kind: "files", spec }, [], {
    args: parse ? [parse] : [],
    input,
    countPartitions: () => input.numPartitions,
  });
  const records = sparkRdd?.isUnmapped ? source : call.narrow(source, []);
  call.engine.materializations.names.set(records, withoutSecrets(String(paths)));
  if (!sparkRdd?.isUnnamed)
    call.engine.materializations.names.set(source, withoutSecrets(String(paths)));
  return records;
}
