/** Which values a journal's name leaves out, so that a rotated key loses no results. */
import { REDACTED, type Secrets } from "../events/redaction.ts";

/** Narrower than the test for what is shown: here a wrong guess would keep a stale result. */
const SECRET_NAME = /secret|passw(or)?d|credential|(api|access|auth|bearer)[_-]?(key|token)$/i;
/** The keys of records, and the tokens of a language model. */
const NO_SECRET =
  /(sort|group|partition|primary|foreign|cache|join|lookup|record|object|id|by)_?keys?$|tokens$/i;
const SHORTEST_SECRET = 8;

function namesSecret(name: unknown, value: string): boolean {
  return typeof name === "string" && value.length >= SHORTEST_SECRET && SECRET_NAME.test(name);
}

export function isSecretVariable(secrets: Secrets, name: string, value = ""): boolean {
  return (
    value.length >= SHORTEST_SECRET && secrets.holdsSecret(name, value) && !NO_SECRET.test(name)
  );
}

export function isSecretFile(name: string): boolean {
  return /secret|credential|(^|[_.-])(token|api[_-]?key)(\.txt)?$|\.(pem|key)$/i.test(name);
}

/** Replaces secrets in a string that code holds, under the variable or property `name`. */
export function withoutSecrets(
  secrets: Secrets,
  variables: Readonly<Record<string, string | undefined>>,
): (text: string, name: unknown) => string {
  const redact = secrets.redactor();
  const isHidden = ([, value = ""]: [string, string?]): boolean => redact(value) !== value;
  const all = Object.entries(variables);
  const real = new Set(
    all.flatMap(([name, it]) => (isSecretVariable(secrets, name, it) ? it! : [])),
  );
  // These are hidden from view only to be safe, as every `spark.executorEnv` value is.
  const harmless = all
    .filter((it) => isHidden(it) && !real.has(it[1]!) && !/[@= ]/.test(it[1]!))
    .map(([, value]) => value!);
  return (text, name) => {
    if (text.length < SHORTEST_SECRET) return text;
    if (namesSecret(name, text)) return REDACTED;
    const redacted = redact(text);
    return redacted === text
      ? text
      : [redacted, ...harmless.filter((it) => text.includes(it))].join();
  };
}
