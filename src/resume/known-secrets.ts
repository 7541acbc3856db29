/** Keeps the keys and tokens of the environment out of the folder, when they end up in a result. */
import { Secrets } from "../events/redaction.ts";
import { isSecretVariable, looksRandom } from "./secrets.ts";

/** Taken before the tracer wraps it. */
const ENVIRONMENT = process.env;
/** JSON has no raw control characters, so no result can hold this. */
const MARK = "\u0001";

export class KnownSecrets {
  private readonly all: { name: string; value: string; bytes: Buffer }[];

  /** A password such as "postgres" is left out, since data may hold that word too. */
  constructor() {
    const secrets = new Secrets();
    this.all = Object.entries(ENVIRONMENT).flatMap(([name, value = ""]) =>
      looksRandom(value) && isSecretVariable(secrets, name, value)
        ? { name, value, bytes: Buffer.from(value) }
        : [],
    );
  }

  /** The name of a variable whose value is among these bytes. */
  foundIn({ buffer, byteOffset, length }: Uint8Array): string | undefined {
    return this.all.find(({ bytes }) => Buffer.from(buffer, byteOffset, length).includes(bytes))
      ?.name;
  }

  /** Puts each secret's name in its place. */
  conceal(json: string): string {
    for (const { name, value } of this.all)
      if (json.includes(value)) json = json.replaceAll(value, () => MARK + name + MARK);
    return json;
  }
}

/** Puts in the values that the variables have now. Undefined if one is no longer set. */
export function reveal(json: string): string | undefined {
  if (!json.includes(MARK)) return json;
  const parts = json.split(MARK).map((part, at) => {
    if (at % 2 === 0) return part;
    return ENVIRONMENT[part] && JSON.stringify(ENVIRONMENT[part]).slice(1, -1);
  });
  return parts.includes(undefined) ? undefined : parts.join("");
}
