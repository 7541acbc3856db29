/** The general form of an object: its kind, its class, what that kind holds, and its fields. */
import { types } from "node:util";
import { errorQuoting } from "../../events/quoting.ts";
import { type HasPrivateFields, PRIVATE_FIELDS, type RecordClasses } from "../classes.ts";
import { describe } from "../../common/describe.ts";
import { SparkException } from "../../common/errors.ts";
import { hiddenFieldsOf, hiddenStateOf, isBuiltInLeaf } from "../hidden-state.ts";
import { classNameOf, registeredCodec, valueTypeOf } from "../value-types/lookup.ts";
import { Tag } from "./format.ts";
import { defineField } from "./shapes.ts";

/** What this file needs of an `Encoder`. */
interface ValueEncoder {
  readonly classes: RecordClasses;
  write(value: unknown, depth: number): void;
  writeTag(tag: Tag): void;
  writeBytes(bytes: Uint8Array): void;
  noteClass(id: string): string;
}

/** What this file needs of a `Decoder`. */
interface ValueDecoder {
  readonly classes: RecordClasses;
  readonly numbered: object[] | undefined;
  read(): unknown;
  readBytes(): ArrayBuffer;
  repeat(readOne: () => unknown): void;
}

type Constructor = { readonly prototype: object; readonly name: string };
type Write = (value: unknown) => void;

/** A kind whose contents may refer back to it, so it is created empty and then filled. */
interface Container<T> {
  readonly type: Constructor;
  create(): T;
  write(value: T, write: Write): void;
  fill(value: T, decoder: ValueDecoder): void;
}

/** Kinds that are made from a string or from bytes. */
interface Leaf<T> {
  readonly type: Constructor;
  save(value: T, encoder: ValueEncoder): void;
  restore(decoder: ValueDecoder): T;
}

type Kind = Container<object> | Leaf<object>;

const container = <T extends object>(kind: Container<T>): Kind => kind;

function textKind<T extends object>(type: Constructor, parse: (text: string) => T): Kind {
  return {
    type,
    save: (value, encoder) => encoder.write(String(value), 0),
    restore: (decoder) => parse(decoder.read() as string),
  };
}

function bytesKind(type: Constructor, wrap: (buffer: ArrayBuffer) => object): Kind {
  return {
    type,
    save(value, encoder) {
      encoder.writeBytes(
        ArrayBuffer.isView(value)
          ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
          : new Uint8Array(value as ArrayBuffer),
      );
    },
    restore: (decoder) => wrap(decoder.readBytes()),
  };
}

function errorKind(type: Constructor, create: () => Error): Kind {
  const hiddenFields = ["message", "stack", "cause", "errors"];
  return container({
    type,
    create,
    write(error, write) {
      const names = hiddenFields.filter((name) => Object.hasOwn(error, name));
      write(names.length);
      for (const name of names) [name, Reflect.get(error, name)].forEach(write);
    },
    fill(error, decoder) {
      decoder.repeat(() => defineField(error, decoder.read() as string, decoder.read(), false));
    },
  });
}

const views = [
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array, DataView],
] as (Constructor & (new (buffer: ArrayBuffer) => object))[];
const errors = [TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError, Error];

/**
 * An object is of the first kind that it is an instance of; of `Object` if it is of none. The journals
 * of `mapAsync` store these places and the parts of `writeObject`, and must stay readable.
 */
const kinds: readonly Kind[] = [
  container<unknown[]>({
    type: Array,
    create: () => [],
    write: (items, write) => write(items.length),
    fill: (items, decoder) => void (items.length = decoder.read() as number),
  }),
  container({
    type: Map,
    create: () => new Map<unknown, unknown>(),
    write(map, write) {
      write(map.size);
      for (const entry of Map.prototype.entries.call(map)) entry.forEach(write);
    },
    fill: (map, decoder) =>
      decoder.repeat(() => Map.prototype.set.call(map, decoder.read(), decoder.read())),
  }),
  container({
    type: Set,
    create: () => new Set<unknown>(),
    write(set, write) {
      write(set.size);
      for (const member of Set.prototype.values.call(set)) write(member);
    },
    fill: (set, decoder) => decoder.repeat(() => Set.prototype.add.call(set, decoder.read())),
  }),
  container({
    type: Date,
    create: () => new Date(0),
    write: (date, write) => write(date.getTime()),
    fill: (date, decoder) => void Date.prototype.setTime.call(date, decoder.read() as number),
  }),
  bytesKind(Buffer, (buffer) => Buffer.from(buffer)),
  ...views.map((type) => bytesKind(type, (buffer) => new type(buffer))),
  bytesKind(ArrayBuffer, (buffer) => buffer),
  textKind(RegExp, (text) => {
    const end = text.lastIndexOf("/");
    return new RegExp(text.slice(1, end), text.slice(end + 1));
  }),
  textKind(URL, (text) => new URL(text)),
  textKind(URLSearchParams, (text) => new URLSearchParams(text)),
  errorKind(AggregateError, () => new AggregateError([])),
  ...errors.map((type) => errorKind(type, () => new type())),
  container<object>({ type: Object, create: () => ({}), write() {}, fill() {} }),
];
const PLAIN = kinds.length - 1;
const builtInPrototypes = new Set<unknown>(kinds.map(({ type }) => type.prototype));

function kindOf(value: object): number {
  const index = kinds.findIndex(({ type }) =>
    Object.prototype.isPrototypeOf.call(type.prototype, value),
  );
  return index < 0 ? PLAIN : index;
}

/** Whether this is an instance of a class, with nothing of a built-in kind inside. */
export function holdsOnlyFields(value: object): boolean {
  checkCanTravel(value);
  return Object.getPrototypeOf(value) !== null && kindOf(value) === PLAIN;
}

/** Whether it is an instance of a class that is not built in, which may have a codec or constants. */
export function mayBeSpecial(value: object): boolean {
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (registeredCodec(prototype) ?? valueTypeOf(prototype)) return true;
  return (
    prototype !== Object.prototype && !builtInPrototypes.has(prototype) && holdsOnlyFields(value)
  );
}

export function checkStateIsVisible(instance: object): void {
  const reason = hiddenStateOf(instance);
  if (reason !== undefined) throw cannotBeRecord(classNameOf(instance), reason, CODEC_FIX);
}

export const CODEC_FIX =
  "Give its class a codec with registerCodec, or keep only the fields that you need.";

export function cannotBeRecord(className: string, reason: string, fix: string): SparkException {
  return new SparkException(
    `A record holds an instance of ${className}, which cannot be sent to another process: ` +
      `${reason}. ${fix}`,
  );
}

function checkCanTravel(value: object): void {
  const isLive = types.isPromise(value) || types.isGeneratorObject(value);
  if (isLive || types.isWeakMap(value) || types.isWeakSet(value)) refuse(value);
}

export function refuse(value: unknown): never {
  let fix = "Records hold data: keep only the fields that you need.";
  if (types.isPromise(value)) {
    value.catch(() => {});
    fix = "Await it in the function given to mapAsync.";
  }
  throw errorQuoting(
    describe(value),
    `A record holds ${describe(value)}, which cannot be sent to another process. ${fix}`,
  );
}

export function writeObject(encoder: ValueEncoder, value: object, depth: number): void {
  checkCanTravel(value);
  const write: Write = (part) => encoder.write(part, depth);
  const index = kindOf(value);
  const kind = kinds[index];
  const prototype = Object.getPrototypeOf(value) as object | null;
  encoder.writeTag(Tag.Object);
  write(index);
  if (prototype === kind.type.prototype) write(undefined);
  else write(prototype && encoder.noteClass(encoder.classes.classOf(prototype).id));
  if (prototype !== null && prototype !== kind.type.prototype) checkStateIsVisible(value);
  if ("save" in kind) kind.save(value, encoder);
  else kind.write(value, write);

  // An array's items are among its fields. The bytes of a view are not fields.
  const isUrl = value instanceof URL || value instanceof URLSearchParams;
  const fields = ArrayBuffer.isView(value) || isUrl ? [] : Object.entries(value);
  write(fields.length);
  for (const field of fields) field.forEach(write);
  writeHiddenFields(encoder, value, write);
  const privateValues = (value as HasPrivateFields)[PRIVATE_FIELDS]?.();
  if (privateValues) write(privateValues);
}

function writeHiddenFields(encoder: ValueEncoder, value: object, write: Write): void {
  const keys = isBuiltInLeaf(value) ? [] : hiddenFieldsOf(value);
  write(keys.length);
  for (const key of keys) {
    const field = Object.getOwnPropertyDescriptor(value, key)!;
    const travels = (part: unknown): boolean =>
      typeof part === "symbol"
        ? (Symbol.keyFor(part) ?? encoder.classes.referenceTo(part)) !== undefined
        : typeof part !== "function" || encoder.classes.referenceTo(part) !== undefined;
    if (!("value" in field && travels(key) && travels(field.value))) {
      const fix = "Make it an ordinary field with data in it, or leave it out.";
      throw cannotBeRecord(classNameOf(value), `its field ${String(key)} is hidden`, fix);
    }
    [key, field.value, field.enumerable].forEach(write);
  }
}

export function readObject(decoder: ValueDecoder): object {
  const kind = kinds[decoder.read() as number];
  const classId = decoder.read() as string | null | undefined;
  const blank = typeof classId === "string" ? decoder.classes.classWithId(classId).create() : null;
  const value: HasPrivateFields = "save" in kind ? kind.restore(decoder) : (blank ?? kind.create());
  if (classId !== undefined && value !== blank) {
    Object.setPrototypeOf(value, blank && (Object.getPrototypeOf(blank) as object));
  }
  decoder.numbered?.push(value);
  if ("fill" in kind) kind.fill(value, decoder);
  decoder.repeat(() => defineField(value, decoder.read() as string, decoder.read()));
  decoder.repeat(() =>
    defineField(value, decoder.read() as symbol, decoder.read(), decoder.read() as boolean),
  );
  value[PRIVATE_FIELDS]?.(decoder.read() as unknown[]);
  return value;
}
