/**
 * The text of records and results in a journal, version 1. Equal values give equal text in any run,
 * which a block does not: its bytes depend on the records before it.
 *
 * Plain data is JSON. Any other value is `{ "$": [tag, ...parts] }`, with the tags of `revive`.
 */
import { hasOnlyItems } from "../../records/bare-arrays.ts";
import type { RecordClasses } from "../../records/classes.ts";
import { mayBeSpecial, readObject, refuse, writeObject } from "../../records/codec/objects.ts";
import { defineField } from "../../records/codec/shapes.ts";
import { dateOf, PreciseDate } from "../../records/precise-date.ts";
import { WideDecimal } from "../../records/wide-decimal.ts";
import { SparkException } from "../../common/errors.ts";

const TAGGED = "$";
/** A value this deep may be cyclic, so it is written again with its objects numbered. */
const TREE_DEPTH = 64;
const TOO_DEEP = Symbol("too deep");

/** The ids of vonk's and of packages' classes, which are the same in every run. */
const LASTING_ID = /^(vonk |\{)/;

export class JournalValues {
  private readonly nameById: ReadonlyMap<string, string>;
  /** As `classes`, but it takes the names that the journal stores. */
  private readonly namedClasses: RecordClasses;
  private written: Map<object, number> | undefined;
  private read: object[] | undefined;

  /** `names` gives each of the job's classes a name that does not depend on the rest of the job. */
  constructor(
    private readonly classes: RecordClasses,
    names: readonly (readonly [id: string, name: string])[],
  ) {
    this.nameById = new Map(names);
    const idByName = new Map(names.map(([id, name]) => [name, id]));
    const idOf = (name: string): string =>
      idByName.get(name) ?? (LASTING_ID.test(name) ? name : unnamed(name));
    this.namedClasses = {
      classOf: (prototype) => classes.classOf(prototype),
      classWithId: (name) => classes.classWithId(idOf(name)),
      referenceTo: (value) => classes.referenceTo(value),
      referenced: (id) => classes.referenced(id),
    };
  }

  /** Throws for a value that could not be sent to another process. */
  encode(value: unknown): string {
    try {
      return this.text(value, 0);
    } catch (error) {
      if (error !== TOO_DEEP) throw error;
      this.written = new Map();
      return tagged("graph", this.text(value, 0));
    } finally {
      this.written = undefined;
    }
  }

  /** Throws if a class of the value is gone or has changed. */
  decode(text: string): unknown {
    const json: unknown = JSON.parse(text);
    this.read = undefined;
    return text.includes(`{"${TAGGED}":`) ? this.revive(json) : json;
  }

  private text(value: unknown, depth: number): string {
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "number") {
      if (Object.is(value, -0)) return "-0";
      return Number.isFinite(value) ? String(value) : tagged("number", `"${value}"`);
    }
    if (value === null || typeof value === "boolean") return String(value);
    if (value === undefined) return tagged("undefined");
    if (typeof value === "bigint") return tagged("bigint", `"${value}"`);
    if (typeof value === "object") return this.objectText(value, depth + 1);
    const key = typeof value === "symbol" ? Symbol.keyFor(value) : undefined;
    if (key !== undefined) return tagged("symbol", JSON.stringify(key));
    const reference = this.classes.referenceTo(value as symbol) ?? refuse(value);
    return tagged("reference", JSON.stringify(reference));
  }

  private objectText(value: object, depth: number): string {
    const { written } = this;
    if (written === undefined && depth > TREE_DEPTH) throw TOO_DEEP;
    const known = (written ? undefined : this.plainText(value, depth)) ?? this.leaf(value, depth);
    if (known !== undefined) return known;
    if (written?.has(value)) return tagged("repeat", String(written.get(value)));
    written?.set(value, written.size);
    const parts: string[] = [];
    const encoder = {
      classes: this.classes,
      write: (part: unknown) => void parts.push(this.text(part, depth)),
      writeTag() {},
      writeBytes: (bytes: Uint8Array) => parts.push(`"${Buffer.from(bytes).toString("base64")}"`),
      noteClass: (id: string) => this.nameOf(id),
    };
    writeObject(encoder, value, depth);
    return tagged("object", parts.join());
  }

  /** Undefined unless it is an array or an object that JSON can hold whole. */
  private plainText(value: object, depth: number): string | undefined {
    const prototype: unknown = Object.getPrototypeOf(value);
    if (prototype === Array.prototype) {
      const items = value as unknown[];
      const hasHoles = items.includes(undefined) && Object.keys(items).length !== items.length;
      if (hasHoles || !hasOnlyItems(items)) return undefined;
      return `[${items.map((item) => this.text(item, depth)).join()}]`;
    }
    if (prototype !== Object.prototype || TAGGED in value) return undefined;
    const names = Object.keys(value);
    if (names.length !== Object.getOwnPropertyNames(value).length) return undefined;
    if (names.length === 0 && Object.getOwnPropertySymbols(value).length > 0) return undefined;
    let fields = "";
    for (const name of names) {
      const field = this.text((value as Record<string, unknown>)[name], depth);
      fields += `${fields && ","}${JSON.stringify(name)}:${field}`;
    }
    return `{${fields}}`;
  }

  /** The text of an instance that has a tag or a codec, or is a package's constant. */
  private leaf(value: object, depth: number): string | undefined {
    const prototype = Object.getPrototypeOf(value) as object;
    const texts = (...parts: unknown[]): string => parts.map((it) => this.text(it, depth)).join();
    if (prototype === Date.prototype) return tagged("date", texts((value as Date).getTime()));
    if (value instanceof PreciseDate && prototype === PreciseDate.prototype)
      return tagged("preciseDate", texts(value.getTime(), value.nanoseconds));
    if (value instanceof WideDecimal && prototype === WideDecimal.prototype)
      return tagged("decimal", texts(value.unscaled, value.scale));
    if (!mayBeSpecial(value)) return undefined;
    const recordClass = this.classes.classOf(prototype);
    const constant = recordClass.constants?.get(value);
    if (constant !== undefined) return tagged("reference", texts(constant));
    const codec = recordClass.codec();
    return codec && tagged("codec", texts(this.nameOf(recordClass.id), codec.encode(value)));
  }

  private nameOf(id: string): string {
    if (LASTING_ID.test(id)) return id;
    const name = this.nameById.get(id);
    return name ?? unnamed(this.classes.classWithId(id).prototype.constructor.name);
  }

  private revive(json: unknown): unknown {
    if (typeof json !== "object" || json === null) return json;
    if (Array.isArray(json)) return json.map((item) => this.revive(item));
    if (!Object.hasOwn(json, TAGGED)) {
      for (const [name, field] of Object.entries(json)) {
        if (typeof field === "object") defineField(json, name, this.revive(field));
      }
      return json;
    }
    const parts = (json as { [TAGGED]: unknown[] })[TAGGED].values();
    const next = <T>(): T => this.revive(parts.next().value) as T;
    const tag = next<string>();
    switch (tag) {
      case "undefined":
        return undefined;
      case "number":
        return Number(next());
      case "bigint":
        return BigInt(next<string>());
      case "symbol":
        return Symbol.for(next());
      case "date":
        return new Date(next<number>());
      case "preciseDate":
        return dateOf(next(), next());
      case "decimal":
        return new WideDecimal(next(), next());
      case "reference":
        return this.classes.referenced(next());
      case "codec":
        return this.namedClasses.classWithId(next()).codec()!.decode(next());
      case "graph":
        this.read = [];
        return next();
      case "repeat":
        return this.read![next<number>()];
      case "object":
        return readObject({
          classes: this.namedClasses,
          numbered: this.read,
          read: next,
          readBytes: () => new Uint8Array(Buffer.from(next<string>(), "base64")).buffer,
          repeat(readOne) {
            for (let left = next<number>(); left > 0; left--) readOne();
          },
        });
      default:
        throw new SparkException(`A journalled value has the unknown tag ${tag}.`);
    }
  }
}

function tagged(tag: string, parts?: string): string {
  return `{"${TAGGED}":["${tag}"${parts === undefined ? "" : `,${parts}`}]}`;
}

function unnamed(className: string): never {
  throw new SparkException(`The class ${className} cannot be recognised in another run.`);
}
