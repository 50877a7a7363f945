import { type AssumeRole, type Settings, settingsFrom } from "../backends/settings";
import { SailError } from "../model/errors";
import { isObject, member } from "../model/json";

/** Reads one key of a stack's configuration, such as `aws:region`. Structured values are JSON text. */
export type StackConfig = (key: string) => string | undefined;

function structured(config: StackConfig, key: string, example: string, fits: (value: unknown) => boolean): unknown {
  const text = config(key);
  if (!text) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    if (fits(value)) return value;
  } catch {
    // Text that is not JSON gets the same advice as JSON of the wrong shape.
  }
  throw new SailError("settings.invalid", {
    field: key,
    problem: "This stack setting has the wrong shape.",
    fix: `Set it like: pulumi config set --path ${example}`,
  });
}

function isRole(value: unknown): boolean {
  return typeof member(value, "roleArn") === "string";
}

/** The settings that a stack gives, under the keys that Pulumi's AWS provider reads. */
export function stackSettings(config: StackConfig, onProgress?: Settings["progress"]): Settings {
  const role = structured(config, "aws:assumeRole", "aws:assumeRole.roleArn ARN", isRole) as AssumeRole | undefined;
  const roles = structured(
    config,
    "aws:assumeRoles",
    "'aws:assumeRoles[0].roleArn' ARN",
    (value) => Array.isArray(value) && value.every(isRole),
  ) as AssumeRole[] | undefined;
  const defaults = structured(
    config,
    "aws:defaultTags",
    "aws:defaultTags.tags.team data",
    (value) => isObject(value) && Object.entries(value).every(([key, tags]) => key === "tags" && isObject(tags)),
  );
  // `pulumi config set --path` stores 42 and true without quotes, but a tag is always text.
  const tags = Object.entries(member(defaults, "tags") ?? {}).map(([key, value]) => [key, String(value)] as const);
  const aws = {
    region: config("aws:region"),
    profile: config("aws:profile"),
    accessKey: config("aws:accessKey"),
    secretKey: config("aws:secretKey"),
    token: config("aws:token"),
    assumeRoles: roles ?? (role && [role]),
    defaultTags: Object.fromEntries(tags),
  };
  return settingsFrom({ aws, waitTimeout: config("sail:waitTimeout"), onProgress }, "sail:waitTimeout");
}
