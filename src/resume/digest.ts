import { createHash, type Hash } from "node:crypto";
import { types } from "node:util";

/** 128 bits, in a spelling that is safe in a file name on any disk. */
const DIGITS = 32;
const FLUSH_LENGTH = 16 * 1024;
const NO_FIELDS: ReadonlySet<string> = new Set();

/** Hashes plain data. Each folder has its own salt, since the data may hold secrets. */
export class Digest {
  private readonly hash: Hash;
  private text = "";

  /** Fields with the `omitted` names are left out, at any depth. */
  constructor(
    salt: string,
    private readonly omitted = NO_FIELDS,
  ) {
    this.hash = createHash("sha256").update(salt);
  }

  add(value: unknown): this {
    if (typeof value === "string") this.write(JSON.stringify(value));
    else if (typeof value === "bigint") this.write(`${value}n`);
    else if (typeof value !== "object" || value === null)
      this.write(Object.is(value, -0) ? "-0" : String(value));
    else if (ArrayBuffer.isView(value)) this.addBytes(value);
    else if (types.isDate(value)) this.write(`date ${value.getTime()}`);
    else if (types.isRegExp(value)) this.write(String(value));
    else if (Symbol.iterator in value) this.addItems("[", value as Iterable<unknown>);
    else this.addItems("{", Object.entries(value).filter(this.isIncluded).flat());
    return this;
  }

  finish(): string {
    return this.hash.update(this.text).digest("hex").slice(0, DIGITS);
  }

  private readonly isIncluded = ([name, value]: [string, unknown]): boolean =>
    value !== undefined && !this.omitted.has(name);

  private addItems(opening: string, items: Iterable<unknown>): void {
    this.write(opening);
    for (const item of items) this.add(item);
    this.write("]");
  }

  private addBytes(bytes: ArrayBufferView): void {
    this.hash.update(`${this.text}bytes ${bytes.byteLength},`).update(bytes as Uint8Array);
    this.text = "";
  }

  private write(text: string): void {
    this.text += `${text},`;
    if (this.text.length < FLUSH_LENGTH) return;
    this.hash.update(this.text);
    this.text = "";
  }
}

export function digestOf(salt: string, ...values: unknown[]): string {
  return new Digest(salt).add(values).finish();
}
