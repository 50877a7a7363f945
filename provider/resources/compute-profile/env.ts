import { badValue, type Problem, quote } from "../../model/errors";
import { field } from "../../schema/fields";

/** The variables that the gateway sets, with the input that decides each. */
const MANAGED: readonly (readonly [RegExp, string])[] = [
  [/^SAIL_MODE$/, "Set executionMode instead."],
  [/^SAIL_CLUSTER__WORKER_(INITIAL|MAX)_COUNT$/, "Set worker.maxNodes instead."],
  [/^SAIL_CATALOG__(LIST|DEFAULT_CATALOG)$/, "Set catalogs and defaultCatalog instead."],
  [/^SAIL_SPARK__SESSION_TIMEOUT_SECS$/, "Set idleTimeout instead."],
  [/^(SAIL_KUBERNETES__.*|SAIL_CLUSTER__\w+_(HOST|PORT)|SPARK_REMOTE)$/, "Remove it."],
];

function checkVariableName(name: string): void {
  if (!/^[A-Za-z_]\w{0,254}$/.test(name)) {
    throw badValue(
      `${quote(name.split("=")[0])} is not the name of an environment variable.`,
      "Use letters, digits and underscores, and start with a letter or an underscore.",
    );
  }
  const managed = MANAGED.find(([pattern]) => pattern.test(name));
  if (managed) throw badValue(`pulumi-sail sets ${name} itself.`, managed[1]);
}

/** Linux allows 128 KiB for one variable, name included. */
const MAX_VALUE_BYTES = 120 * 1024;

export function parseVariableValue(text: string): string {
  if (text.includes("\0"))
    throw badValue("No process can be given a NUL character.", "Encode the value, as base64 say.");
  if (Buffer.byteLength(text) > MAX_VALUE_BYTES)
    throw badValue("The value is over 120 KiB.", "Put it in a file in S3.");
  return text;
}

function* oneSource(source: object): Iterable<Problem> {
  if ("secret" in source === "json" in source) {
    yield { problem: "A value comes from one place.", fix: "Give a string, { secret: id } or { json: template }." };
  }
}

export const env = field.map({
  doc: "The engine's environment variables. They are stored with the tokens, apart from the profile's record.",
  default: {},
  onChange: "locked",
  sensitive: true,
  max: 200,
  checkKey: checkVariableName,
  values: field.either({
    doc: "A literal, or where the value comes from.",
    text: field.string({ doc: "The value, exactly as written.", parse: parseVariableValue }),
    object: field.object({
      name: "EnvSource",
      doc: "A value that is worked out when a runtime starts. Give one of the two.",
      rules: [oneSource],
      fields: {
        secret: field.ref("secret", { doc: "The id of a secret." }),
        json: field.template({
          doc: "An object or list to pass as JSON. Each `{ secret: id }` in it becomes a string.",
        }),
      },
    }),
  }),
});
