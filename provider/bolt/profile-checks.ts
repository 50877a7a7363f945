import { quote } from "../model/errors";
import { isObject, member } from "../model/json";
import type { EtlConfig, Finding } from "./project";
import { isTruthy } from "./python";
import type { Choice, SparkProfile } from "./resolve";
import type { TomlFile } from "./toml-file";

const PLACEHOLDERS = ["databricks", "emr", "glue", "gcp", "azure", "k8s"];
const USE_LOCAL =
  'Set target = "local" under [runtime]: that session connects to SPARK_REMOTE. `sailctl bolt PROFILE` writes such a file.';

function* checkTarget(
  config: EtlConfig,
  choice: Choice,
  toml: TomlFile | undefined,
  target: string,
): Iterable<Finding> {
  if (!toml) {
    const at = { file: config.file, line: choice.rule === "config" ? config.sparkProfile?.line : undefined };
    if (choice.sought !== undefined) {
      const outcome = target === "local" ? "runs with no Spark settings" : "ends in ModuleNotFoundError";
      const placeholder = PLACEHOLDERS.includes(target)
        ? ` ${quote(target)} is only a placeholder target in bolt 0.2.6.`
        : "";
      const problem = `There is no file ${choice.sought}, so bolt ${outcome}.${placeholder}`;
      const fix = "Correct the profile's name, or write the file with `sailctl bolt PROFILE`.";
      yield { level: target === "local" ? "warning" : "error", code: "bolt.missing_file", ...at, problem, fix };
    } else if (choice.unused.length > 0) {
      const problem = "bolt uses none of the TOML files, and does not say so.";
      const fix = "Name one in configs.spark_profile or BOLT_SPARK_PROFILE.";
      yield { level: "warning", code: "bolt.no_file_chosen", ...at, problem, fix };
    }
    return;
  }
  if (target === "local") return;
  const at = { level: "error", file: toml.file, line: toml.lineOf("runtime", "target"), fix: USE_LOCAL } as const;
  if (!isTruthy(member(toml.table("runtime"), "target"))) {
    const problem = `The file has no target, so bolt takes its name, ${quote(target)}, for one and ends in ModuleNotFoundError.`;
    yield { ...at, code: "bolt.missing_target", problem };
  } else if (PLACEHOLDERS.includes(target)) {
    const problem = `The target ${quote(target)} is a placeholder in bolt 0.2.6, and ends in ModuleNotFoundError.`;
    yield { ...at, code: "bolt.placeholder_target", problem };
  } else {
    yield {
      ...at,
      code: "bolt.unknown_target",
      problem: `bolt has no target ${quote(target)}, and ends in ModuleNotFoundError.`,
    };
  }
}

function leaves(value: unknown, path: string[]): string[][] {
  if (!isObject(value) || value instanceof Date) return [path];
  return Object.entries(value).flatMap(([key, item]) => leaves(item, [...path, key]));
}

function* checkSettings(toml: TomlFile, { sparkConfig }: SparkProfile): Iterable<Finding> {
  const at = (...path: string[]) => ({ level: "error", file: toml.file, line: toml.lineOf(...path) }) as const;
  for (const path of leaves(toml.table("spark"), []).filter(({ length }) => length > 1)) {
    const key = path.join(".");
    const instead = /^spark\.(master|remote)$/.test(key) ? "Remove it: SPARK_REMOTE gives the address." : undefined;
    yield {
      ...at("spark", ...path),
      code: "bolt.unquoted_key",
      problem: `Without quotes, ${key} is a nested table, and the setting silently never reaches Spark.`,
      fix: instead ?? `Write ${quote(key)} = …, directly under [spark].`,
    };
  }
  for (const table of Object.keys(toml.data).filter((name) => name !== "spark")) {
    for (const path of leaves(toml.data[table], [table]).filter((parts) => parts.at(-1)?.startsWith("spark."))) {
      const problem = `${quote(path.at(-1))} is outside [spark], so bolt ignores it.`;
      yield { ...at(...path), level: "warning", code: "bolt.stray_key", problem, fix: "Move it under [spark]." };
    }
  }
  if ("spark.master" in sparkConfig) {
    const problem = "PySpark refuses spark.master beside a Spark Connect address.";
    yield { ...at("spark", "spark.master"), code: "bolt.spark_master", problem, fix: "Remove it." };
  }
  const remote = sparkConfig["spark.remote"];
  if (remote !== undefined) {
    const hasToken = /token=/i.test(remote);
    yield {
      ...at("spark", "spark.remote"),
      level: hasToken ? "error" : "warning",
      code: "bolt.spark_remote",
      problem: `spark.remote wins over SPARK_REMOTE${hasToken ? ", and holds a token" : ""}.`,
      fix: `Remove it, and run bolt through \`sailctl connect\`.${hasToken ? " If it was committed, raise the profile's tokenVersion." : ""}`,
    };
  }
}

/** What goes wrong before bolt has a session. */
export function* checkProfile(
  config: EtlConfig,
  choice: Choice,
  toml: TomlFile | undefined,
  profile: SparkProfile,
): Iterable<Finding> {
  yield* checkTarget(config, choice, toml, profile.target);
  if (toml) yield* checkSettings(toml, profile);
}
