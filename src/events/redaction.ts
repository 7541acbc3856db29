// Which settings and variables hold secrets, and how those are kept out of what vonk shows.

/** Spark's placeholder. */
export const REDACTED = "*********(redacted)";

export const REDACTION_REGEX = "spark.redaction.regex";

const EXECUTOR_ENV = "spark.executorEnv.";

/** Spark's default `spark.redaction.regex`, which it tries on both the name and the value. */
const SPARK_PATTERN = /secret|password|token|access[.]?key/i;

/** Matched against a name that `words` has split. */
const SECRET_NAME =
  /secret|passw(or)?d|passphrase|credential|(api|access|private|account|licen[cs]e)key|connection ?string|tokens?\b|\b(keys?|pass|auth|authorization|bearer|jwt|pat|sas|dsn|cookie|salt|signature|webhook)\b|. pwd\b/;

/** As in `AWS_WEB_IDENTITY_TOKEN_FILE`, which only says where a secret is. */
const NAMES_A_PLACE = / (file|path|dir|sock|provider|type|class|enabled)$/;

/** Secrets that are recognised by their context. The first group is the secret. */
const SECRETS_IN_TEXT = [
  // As in postgres://me:hunter2@db, but not in http://db:80/a@b.
  /:\/\/[^/\s:@]{0,256}:(?!\d*\/)([^\s"'<>]{1,256})@/dg,
  /https?:\/\/([\w-]{20,256})@/dg,
  /(?:passw(?:or)?d|;pwd|secret|token|signature|(?:api|access|account|secret)[_.-]?key|[?&](?:key|sig))=([^\s&;"'<>]+)/dgi,
  // The whole query of a signed URL, which also names the access key.
  /https?:\/\/[^\s?"'<>]{1,2048}\?((?=[^\s"'<>]{0,8192}?\b(?:signature|sig)=)[^\s"'<>]+)/dgi,
  /\b(?:Bearer |Authorization["']?: ["']?Basic )([\w.~+/=-]{16,})/dg,
];

/** A shorter value, such as `1` or `debug`, would be cut out of text where it means something else. */
const SHORTEST_SECRET = 8;

/** How Node and vonk end a string that they have shortened. */
const ELLIPSIS = /["'`]?(\.\.\.|…)/y;

type Values = Readonly<Record<string, string | undefined>>;
type Span = [start: number, end: number];

export type Redact = (text: string) => string;

/** An error's message that quotes a record, and what reports and event logs say in its place. */
export interface Quotation {
  readonly message: string;
  readonly stored: string;
}

/** Reads a pattern as people write it for Spark, where a leading `(?i)` ignores case. */
export function redactionPattern(text: string): RegExp {
  return text.startsWith("(?i)") ? new RegExp(text.slice("(?i)".length), "i") : new RegExp(text);
}

/** The settings with their secrets hidden. */
export function redactAll(
  settings: Readonly<Record<string, string>>,
  secrets = new Secrets(),
): Record<string, string> {
  secrets.add(settings);
  const redact = secrets.redactor();
  const isHidden = (name: string, value: string): boolean =>
    secrets.holdsSecret(name, value) ||
    SPARK_PATTERN.test(`${name} ${value}`) ||
    redact(value) !== value;
  return Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [
      name,
      isHidden(name, value) ? REDACTED : value,
    ]),
  );
}

/** The secret values among some settings and this process's environment variables. */
export class Secrets {
  private readonly spellings = new Set<string>();
  private readonly quotations = new Map<string, string>();
  /** The last value of each name, so that unchanged variables are not scanned again. */
  private readonly seen = new Map<string, string>();
  private ownPattern: RegExp | undefined;

  constructor(settings: Values = {}) {
    this.add(settings);
  }

  /** Takes the secrets among settings, a job's properties or environment variables. */
  add(values: Values): void {
    try {
      const own = values[REDACTION_REGEX];
      if (own) {
        this.ownPattern = redactionPattern(own);
        this.seen.clear();
      }
    } catch {
      // An invalid pattern is reported when the settings are checked.
    }
    for (const [name, value = ""] of Object.entries(values)) {
      if (value.length < SHORTEST_SECRET || value === REDACTED) continue;
      if (this.seen.get(name) === value) continue;
      this.seen.set(name, value);
      const inner = spansByPattern(value).map((span) => value.slice(...span));
      for (const secret of this.holdsSecret(name, value) ? [value, ...inner] : inner) {
        for (const spelling of spellingsOf(secret)) this.spellings.add(spelling);
      }
    }
  }

  holdsSecret(name: string, value: string): boolean {
    if (name.startsWith(EXECUTOR_ENV)) return true;
    if (name !== REDACTION_REGEX && [name, value].some((text) => this.ownPattern?.test(text))) {
      return true;
    }
    const spelt = words(name);
    return SECRET_NAME.test(spelt) && !NAMES_A_PLACE.test(spelt);
  }

  /** Every encoding of every secret. A job may have set variables since the last call. */
  get all(): string[] {
    this.add(process.env);
    return [...this.spellings];
  }

  /** A function that cuts out the secrets that are known now. */
  redactor(): Redact {
    const { all } = this;
    return (text) =>
      cut(text, [...spansByPattern(text), ...all.flatMap((secret) => spansOf(secret, text))]);
  }

  /** The first one stays: a copy of an error no longer knows all that its message quotes. */
  withhold({ message, stored }: Quotation): void {
    if (!this.quotations.has(message)) this.quotations.set(message, stored);
  }

  /** For files that outlast the run. It also takes out the text of bad records. */
  redactorForFiles(): Redact {
    const redact = this.redactor();
    return (text) => {
      for (const [message, stored] of this.quotations) text = text.split(message).join(stored);
      return redact(text);
    };
  }
}

/** `spark.app.apiKey` gives `spark app api key`. */
function words(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-zA-Z]+/g, " ")
    .trim()
    .toLowerCase();
}

/** The secret as plain text, JSON, URL encoding and Base64, and each of its lines. */
function spellingsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  if (bytes.length < SHORTEST_SECRET) return [];
  return [
    secret,
    ...secret.split("\n").map((line) => line.trim()),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    new URLSearchParams({ "": secret }).toString().slice(1),
    bytes.toString("base64"),
  ].filter((spelling) => spelling.length >= SHORTEST_SECRET);
}

function spansByPattern(text: string): Span[] {
  // A quick check, since every run scans all environment variables.
  if (!/[@= ]/.test(text)) return [];
  return SECRETS_IN_TEXT.flatMap((pattern) =>
    [...text.matchAll(pattern)]
      .filter((match) => !match[1].startsWith(REDACTED))
      .map((match) => match.indices![1] as Span),
  );
}

/** Where the secret occurs: whole, or its beginning in a string that was shortened. */
function spansOf(secret: string, text: string): Span[] {
  const spans: Span[] = [];
  const beginning = secret.slice(0, SHORTEST_SECRET);
  for (let start = -1; (start = text.indexOf(beginning, start + 1)) >= 0;) {
    let length = beginning.length;
    while (length < secret.length && text[start + length] === secret[length]) length++;
    const ellipsis = new RegExp(ELLIPSIS);
    ellipsis.lastIndex = start + length;
    if (length === secret.length || ellipsis.test(text)) spans.push([start, start + length]);
  }
  return spans;
}

function cut(text: string, spans: Span[]): string {
  let result = "";
  let done = 0;
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= done) result += text.slice(done, start) + REDACTED;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
