import type { Hooks } from "../process/hooks.ts";

/** Gives a value the same id in every capture of a context. */
export class LastingIds {
  private readonly objects = new WeakMap<object, string>();
  private readonly symbols = new Map<symbol, string>();
  /** How many functions of each name have an id. */
  private readonly namesakes = new Map<string, number>();

  constructor(private readonly hooks: Hooks) {}

  of(value: object | symbol, role?: string): string {
    const table = (typeof value === "symbol" ? this.symbols : this.objects) as Map<unknown, string>;
    if (!table.has(value)) table.set(value, this.newId(value));
    return `${table.get(value)}${role === undefined ? "" : ` ${role}`}`;
  }

  /** Stored records name their class by its id, which must be the same in the job's next run. */
  private newId(value: object | symbol): string {
    if (typeof value !== "function") return String(this.hooks.idCount++);
    const own: unknown = Object.getOwnPropertyDescriptor(value, "name")?.value;
    const name = typeof own === "string" ? own : "";
    const count = this.namesakes.get(name) ?? 0;
    this.namesakes.set(name, count + 1);
    return `${count}:${name}`;
  }
}
