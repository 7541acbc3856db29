/**
 * Which values a journal leaves out, so that a rotated key loses no results. The tests are narrower
 * than those for what is shown, since here a wrong guess would keep a stale result.
 */
import { REDACTED, type Secrets } from "../events/redaction.ts";

const CREDENTIAL_NAME =
  /(secret([_-]?key)?|passw(or)?d|credentials?|(api|access|auth|bearer|session|refresh)[_-]?(key|token)([_-]?id)?)$/i;
/** The keys of records, the tokens of pages and models, and secrets from which results are computed. */
const NO_CREDENTIAL =
  /(sort|group|partition|primary|foreign|cache|join|lookup|record|object|model|dataset|run|id|by)_?keys?$|(page|next|continuation)_?token$|tokens$|hash|hmac|salt|pepper|signing|crypt|cipher|seed/i;
/** How well-known services begin their keys. */
const ISSUED_KEY = /^(sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[abp]-|hf_|AIza|A[KS]IA)/;
const SHORTEST_SECRET = 8;

const URL_PASSWORD = /(:\/\/[^/\s:@]{0,256}:)(?!\d*\/)[^\s"'<>]{1,256}@/g;
const AUTHORIZATION = /\b(Bearer|Basic|Token) ([\w.~+/=-]{16,})/g;
const ASSIGNMENT = /(?<![\w.-])([\w.-]+)=["']?([^\s&;"'<>]+)/g;
const IS_SIGNED = /[?&](?:X-(?:Amz|Goog)-)?sig(?:nature)?=/i;
const SIGNING = /([?&](?:X-(?:Amz|Goog)-[\w-]+|Signature|Expires|sig|s[et])=)[^\s&"'<>]+/gi;

/** A long run that mixes letters and digits, which no word, path or URL is. */
export function looksRandom(value: string): boolean {
  if (!/^[\w.~+/=-]{16,}$/.test(value) || /^0x|^\.*\/|\.[a-z]\w{0,6}$/.test(value)) return false;
  const changes = value.match(/[a-z]\d|\d[a-z]/gi) ?? [];
  return changes.length >= 2 || /[a-z][A-Z]{2}.*[a-z][A-Z]/.test(value.slice(0, 256));
}

function isCredential(name: unknown, value: string): boolean {
  if (value.length < SHORTEST_SECRET) return false;
  if (typeof name === "string" && NO_CREDENTIAL.test(name)) return false;
  if (ISSUED_KEY.test(value) && looksRandom(value)) return true;
  return typeof name === "string" && CREDENTIAL_NAME.test(name);
}

export function isSecretVariable(secrets: Secrets, name: string, value = ""): boolean {
  if (isCredential(name, value)) return true;
  return secrets.holdsSecret(name, value) && !NO_CREDENTIAL.test(name) && looksRandom(value);
}

export function isSecretFile(name: string): boolean {
  return /^\.?(client[_-])?(secrets?|credentials?)(\.(json|ya?ml|toml|ini|txt))?$|(^|[_.-])(token|api[_-]?key)(\.txt)?$|\.(pem|key)$/i.test(
    name,
  );
}

/** A file of variables, as `dotenv` and `process.loadEnvFile` read. */
export function isEnvFile(name: string): boolean {
  return /^\.env(\.|$)|\.env$/.test(name);
}

/** Replaces the secrets that the text around them marks: in a URL, a header or `NAME=value`. */
export function withoutMarkedSecrets(secrets: Secrets, text: string): string {
  if (!/[@= ]/.test(text)) return text;
  return (IS_SIGNED.test(text) ? text.replace(SIGNING, "$1") : text)
    .replace(URL_PASSWORD, `$1${REDACTED}@`)
    .replace(AUTHORIZATION, (all, scheme, value) => (looksRandom(value) ? scheme : all))
    .replace(ASSIGNMENT, (all, name, value) =>
      isSecretVariable(secrets, name, value) ? name : all,
    );
}

/** Replaces secrets in a string that code holds, under the variable or property `name`. */
export function withoutSecrets(
  secrets: Secrets,
  variables: Readonly<Record<string, string | undefined>>,
): (text: string, name: unknown) => string {
  const spellings = Object.entries(variables).flatMap(([name, value = ""]) =>
    isSecretVariable(secrets, name, value)
      ? [value, encodeURIComponent(value), Buffer.from(value).toString("base64")]
      : [],
  );
  return (text, name) => {
    if (text.length < SHORTEST_SECRET) return text;
    if (isCredential(name, text)) return REDACTED;
    const rest = withoutMarkedSecrets(secrets, text);
    return spellings.reduce((it, secret) => it.replaceAll(secret, REDACTED), rest);
  };
}
