// What a credential looks like. Every repeat has a bound, since a value can take 120 KiB.

const KNOWN_FORMS: readonly (readonly [string, RegExp])[] = [
  ["an AWS access key", /\b(AKIA|ASIA)[A-Z0-9]{16}\b/],
  ["a private key", /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/],
  ["a GitHub token", /\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{22})/],
  ["a GitLab token", /\bglpat-[\w-]{20}/],
  ["a Slack token", /\bxox[abprs]-[\w-]{10}|hooks\.slack\.com\/services\/\w/],
  ["a Google API key", /\bAIza[\w-]{35}/],
  ["a Databricks token", /\bdapi[0-9a-f]{32}/],
  ["a Hugging Face token", /\bhf_[A-Za-z0-9]{34}/],
  ["a PyPI token", /\bpypi-AgE[\w-]{40}/],
  ["an API key", /(?<![\w-])(sk-(?=[\w-]{0,40}[A-Z])[\w-]{32}|[sr]k_live_\w{16})/],
  ["a JSON Web Token", /\beyJ[\w-]{8,1000}\.eyJ[\w-]{8}/],
  ["an Authorization header", /\b(Bearer|Basic) (?=[\w.~+/-]{0,40}(\d|[a-z][A-Z]))[\w.~+/-]{16}/],
  ["a URL with a password", /:\/\/[^\s/:@]{0,256}:(?![${])[^\s/@]{1,1024}@/],
  ["a signed URL", /[?&](sig|X-Amz-Signature)=[\w%]{16}/i],
];

/** Only the end of a name counts: `DB_PASSWORD` holds one, but `PASSWORD_FILE` and `TOKEN_URL` do not. */
const SECRET_NAME =
  /(password|passwd|passphrase|secret|credentials?|_pwd|(api|access|secret|private|account|signing|encryption)_?key)$/;
/** These are also everyday names of columns, so in SQL they need a word before them. */
const AMBIGUOUS_NAME = /(token|(^|_)pass|^pwd)$/;
const COUNTER_OR_CURSOR = /(^|_)(max|min|num|per|page|next|eos|bos|pad|unk)_token$/;

/** A flag, a count, a placeholder, a path, or where a secret is kept. */
const HARMLESS = [
  /^(|true|false|yes|no|on|off|none|null|\d{1,3})$/i,
  /^(\$\{[^}]*\}?|\$\(\w+\)|\$[A-Z_]+|\{\{.*|\{\w*\}|<[\w -]+>|\*+|\?|%s)$/s,
  /^[.~]?(\/[a-z0-9._-]+)+$/,
  /^(arn:aws|s3:\/\/|file:\/\/)/,
];

function holdsCredential(name: string, value: string, ambiguous = AMBIGUOUS_NAME): boolean {
  const words = name
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "_")
    .replace(/^_|_?\d{0,4}$/g, "");
  const isSecretName = SECRET_NAME.test(words) || (ambiguous.test(words) && !COUNTER_OR_CURSOR.test(words));
  return isSecretName && !HARMLESS.some((pattern) => pattern.test(value.trim()));
}

/** `name=value` in a connection string, a query or a flag, and `"name": "value"` in JSON. */
const ASSIGNMENTS = [
  /(?<![\w.-])([\w.-]{1,128}) ?= ?["']?([^\s"'&;,]{1,256})/g,
  /"([\w.-]{1,128})"\s{0,8}:\s{0,8}"([^"]{1,256})/g,
];
/** An option with a quoted value, and a `SET` statement. A comparison of two columns is neither. */
const SQL_ASSIGNMENTS = [
  /(?<![\w.-])([\w.-]{1,128})["'`]?\s{0,8}=?\s{0,8}(?<=[\s=])["']([^"']{1,256})/g,
  /\bSET\s{1,8}(\w{1,64}(?:\.[\w-]{1,64}){2,8})\s{0,8}=\s{0,8}([^\s"';]{1,256})/gi,
  /[?&;]([\w.-]{1,128})=([^\s"'&;]{1,256})/g,
];
const AMBIGUOUS_IN_SQL = /(access|auth|api|bearer|session|sas)_?token$/;

export interface Literal {
  readonly text: string;
  /** The variable, key or flag whose value it is. */
  readonly name?: string;
  readonly isSql?: boolean;
}

/** What the literal seems to be, in words that repeat none of it. `isExempt` clears a name, but never a known form. */
export function credentialIn({ text, name, isSql }: Literal, isExempt: (name: string) => boolean): string | undefined {
  const known = KNOWN_FORMS.find(([, pattern]) => pattern.test(text));
  if (known) return known[0];
  if (name !== undefined && isExempt(name)) return undefined;
  if (name !== undefined && holdsCredential(name, text)) return "a credential, going by its name";
  for (const pattern of isSql ? SQL_ASSIGNMENTS : ASSIGNMENTS) {
    for (const [, key = "", value = ""] of text.matchAll(pattern)) {
      if (holdsCredential(key, value, isSql ? AMBIGUOUS_IN_SQL : AMBIGUOUS_NAME) && !isExempt(key)) {
        return "text that sets a password, key or token";
      }
    }
  }
  return undefined;
}
