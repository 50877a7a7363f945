import { catalogList, sailString } from "./catalog-settings";
import { fixedSettings, tunableSettings } from "./engine-settings";
import { quote, SailError } from "./errors";
import { isObject } from "./json";
import type { ResourceRecord } from "./records";
import { requirementLines } from "./requirement-lines";
import type { RuntimeRecord } from "./runtimes";
import type { ComputeProfileSpec } from "./types.generated";
import { PYSPARK_CLIENT_VERSION } from "./versions";

/** What to install and how to set Sail up, on any kind of cluster. It holds secrets, and is never stored. */
export interface LaunchPlan {
  readonly sailVersion: string;
  /** What every runtime has: pysail, the PySpark client and boto3. */
  readonly provided: readonly string[];
  /** The profile's libraries, one requirement each, without hashes. Install them together with `provided`. */
  readonly requirements: readonly string[];
  /**
   * Those of `requirements` that came with hashes, as lines that have them. Install these first, with `--no-deps`:
   * once pip sees one hash, it wants one for every package.
   */
  readonly hashed: readonly string[];
  /** May hold credentials. */
  readonly indexUrl?: string;
  /** For the driver and the workers alike. The launcher adds `SAIL_MODE`, addresses and `SAIL_KUBERNETES__*`. */
  readonly env: Readonly<Record<string, string>>;
  /** The texts that no message may show. */
  readonly secrets: readonly string[];
}

export interface LaunchInputs {
  readonly runtime: RuntimeRecord;
  readonly cluster: ResourceRecord<"cluster">;
  readonly profile: ResourceRecord<"profile">;
  readonly env: ComputeProfileSpec["env"];
  readonly indexUrl: string | undefined;
  /** The values of the secrets that the profile refers to, by id. */
  readonly secrets: ReadonlyMap<string, string>;
}

const HASH = /\s--hash[= ]\S+/g;

function libraries({ group, spec }: ResourceRecord<"profile">): Pick<LaunchPlan, "requirements" | "hashed"> {
  const { pypi, requirements = "", files } = spec.libraries;
  if (files.length > 0) {
    throw new SailError("runtime.unsupported", {
      field: "libraries.files",
      problem: `Profile ${quote(group)} lists library files, which this release cannot install.`,
      fix: "List the packages in libraries.pypi or libraries.requirements instead.",
    });
  }
  const lines = requirementLines(requirements).map(({ text }) => text);
  return {
    requirements: [...pypi, ...lines.map((line) => line.replace(HASH, "").trim())],
    hashed: lines.filter((line) => line.match(HASH)),
  };
}

function userEnv(env: LaunchInputs["env"], secretValue: (id: string) => string): Record<string, string> {
  const filled = (_key: string, item: unknown): unknown =>
    isObject(item) && Object.keys(item).length === 1 && typeof item.secret === "string"
      ? secretValue(item.secret)
      : item;
  const entries = Object.entries(env).map(([name, value]): [string, string] => {
    if (typeof value === "string") return [name, value];
    return [name, value.secret === undefined ? JSON.stringify(value.json, filled) : secretValue(value.secret)];
  });
  return Object.fromEntries(entries);
}

function credentialsIn(indexUrl: string | undefined): string[] {
  if (indexUrl === undefined) return [];
  const { username, password } = new URL(indexUrl);
  const decoded = new URLSearchParams(`u=${username}&p=${password}`.replaceAll("+", "%2B"));
  return [indexUrl.replace(/\/+$/, ""), username, password, ...decoded.values()];
}

export function launchPlan({ runtime, cluster, profile, env, indexUrl, secrets }: LaunchInputs): LaunchPlan {
  const secretValue = (id: string): string => {
    const value = secrets.get(id);
    if (value !== undefined) return value;
    throw new SailError("secret.not_found", {
      problem: `Profile ${quote(profile.group)} refers to the secret ${quote(id)}, which does not exist.`,
      fix: "Remove the reference from the profile.",
    });
  };
  const { sailVersion, catalogs, defaultCatalog } = profile.spec;
  const own = userEnv(env, secretValue);
  return {
    sailVersion,
    provided: [`pysail==${sailVersion}`, `pyspark-client==${PYSPARK_CLIENT_VERSION}`, "boto3"],
    ...libraries(profile),
    indexUrl,
    env: {
      ...tunableSettings(runtime, profile),
      ...own,
      ...fixedSettings(runtime),
      ...(catalogs.length > 0 && { SAIL_CATALOG__LIST: catalogList(catalogs, cluster.spec.eks?.region, secretValue) }),
      // Quoted, or a catalog named "true" would be read as a boolean.
      ...(defaultCatalog !== undefined && { SAIL_CATALOG__DEFAULT_CATALOG: sailString(defaultCatalog) }),
    },
    secrets: [...credentialsIn(indexUrl), ...Object.values(own), ...secrets.values()],
  };
}

/** Shorter values, such as `1` or `UTC`, are in every text by chance, and hiding them would garble it. */
const SHORTEST_SECRET = 6;

export function redact(text: string, { secrets }: Pick<LaunchPlan, "secrets">): string {
  return secrets
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((one, other) => other.length - one.length)
    .reduce((rest, secret) => rest.replaceAll(secret, "***"), text)
    .replace(/(:\/\/)[^/\s]*@/g, "$1***@");
}
