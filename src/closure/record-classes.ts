import type { RecordClass, RecordClasses } from "../records/classes.ts";
import { SparkException } from "../records/errors.ts";
import { TRAVEL } from "../records/travel.ts";
import { addressOf, addressOfFunction } from "./addresses.ts";
import { blankMaker } from "./blank.ts";
import { constructorOf } from "./built-ins.ts";
import { heritageOf, heritagesOf } from "./instances.ts";
import { type Address, type Locate, valueAt } from "./modules.ts";

/** The job's own classes, as the driver or an executor knows them. */
export interface JobClasses {
  idOf(prototype: object): string | undefined;
  prototypeOf(id: string): object;
}

const PROVIDED = "vonk ";

/** A class's id is its name in vonk, its address in a package, or a number if it is the job's. */
export class RecordClassTable implements RecordClasses {
  private readonly byPrototype = new WeakMap<object, RecordClass>();
  private readonly imported = new Map<string, object>();

  constructor(
    private readonly provided: Readonly<Record<string, unknown>>,
    private readonly jobClasses: JobClasses,
    private readonly locate: Locate = (url) => url,
    /** The reverse of `locate`. */
    private readonly urlInDriver: Locate = (url) => url,
  ) {}

  classOf(prototype: object): RecordClass {
    return this.byPrototype.get(prototype) ?? this.remember(prototype, this.idOf(prototype));
  }

  classWithId(id: string): RecordClass {
    const prototype = this.prototypeOf(id);
    return this.byPrototype.get(prototype) ?? this.remember(prototype, id);
  }

  private remember(prototype: object, id: string): RecordClass {
    const recordClass = { id, create: blankMaker(prototype) };
    this.byPrototype.set(prototype, recordClass);
    return recordClass;
  }

  private prototypeOf(id: string): object {
    if (id.startsWith(PROVIDED)) {
      return (this.provided[id.slice(PROVIDED.length)] as NewableFunction).prototype;
    }
    if (!id.startsWith("{")) return this.jobClasses.prototypeOf(id);
    if (!this.imported.has(id))
      this.imported.set(id, valueAt(JSON.parse(id), this.locate) as object);
    return this.imported.get(id)!;
  }

  private idOf(prototype: object): string {
    const owner = constructorOf(prototype);
    const name = owner && Object.keys(this.provided).find((key) => this.provided[key] === owner);
    if (name !== undefined && !(TRAVEL in prototype)) return PROVIDED + name;
    const id = this.jobClasses.idOf(prototype);
    if (id !== undefined) return id;

    checkFieldsAreAll(prototype);
    const { script } = heritageOf(prototype);
    if (script?.owner !== "package") {
      throw cannotBeRecord(
        prototype,
        owner ? "its class is defined inside a task" : "its prototype belongs to no class",
        "Define a class outside the function, or use a plain object.",
      );
    }
    addressOfFunction(owner ?? prototype, script);
    const address = addressOf(prototype);
    if (address === undefined)
      throw cannotBeRecord(prototype, "its package does not export its class");
    return JSON.stringify(this.inDriver(address));
  }

  private inDriver({ entry, ...address }: Address): Address {
    const url = this.urlInDriver(address.url);
    return { ...address, url, entry: entry && { ...entry, url: this.urlInDriver(entry.url) } };
  }
}

/** Throws unless an instance's fields are all that there is to it. */
export function checkFieldsAreAll(prototype: object): void {
  for (const { isNative, hasClosedPrivates, script } of heritagesOf(prototype)) {
    if (isNative || TRAVEL in prototype) {
      throw cannotBeRecord(prototype, "it exists only in the process that made it");
    }
    if (hasClosedPrivates && script?.owner === "user") {
      throw cannotBeRecord(
        prototype,
        "it has #private members, which vonk can restore only in files that vonk submit or " +
          "vonk shell loads",
        "Use TypeScript's private instead, or a plain object.",
      );
    }
    if (hasClosedPrivates) throw cannotBeRecord(prototype, "it has #private members");
  }
}

function cannotBeRecord(
  prototype: object,
  reason: string,
  fix = "Records hold data: keep only the fields that you need.",
): SparkException {
  return new SparkException(
    `A record holds an instance of ${heritageOf(prototype).name}, which cannot be sent to ` +
      `another process: ${reason}. ${fix}`,
  );
}
