import type { Secrets } from "../events/redaction.ts";
import { CodeFingerprints, type FingerprintOptions } from "./code-fingerprints.ts";
import { isSecretVariable, withoutSecrets } from "./secrets.ts";

/** Fingerprints that outlast a rotated secret and a new version of Node, for journals and appends. */
export class LastingCode {
  readonly prints: CodeFingerprints;
  private variables: Readonly<Record<string, string | undefined>> = {};
  private hide: FingerprintOptions["spell"] = (text) => text;

  constructor(
    options: FingerprintOptions,
    private readonly secrets: Secrets,
    readonly executorEnv: Readonly<Record<string, string>>,
  ) {
    this.prints = new CodeFingerprints({
      ...options,
      spell: (text, name) => this.hide(options.spell(text, name), name),
      isLasting: true,
    });
  }

  /** Call it before each use, since a job may set variables at any time. */
  readVariables(): void {
    this.variables = { ...process.env, ...this.executorEnv };
    this.hide = withoutSecrets(this.secrets, this.variables);
  }

  /** What stands for the value of an environment variable. */
  variable(name: string, value = this.variables[name]): string | true | undefined {
    if (isSecretVariable(this.secrets, name, value)) return true;
    return value && this.prints.options.spell(value, name);
  }
}
