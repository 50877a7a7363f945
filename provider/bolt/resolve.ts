import path from "node:path";
import { quote } from "../model/errors";
import { mapValues, member } from "../model/json";
import type { EtlConfig } from "./project";
import { isTruthy, str } from "./python";
import type { TomlFile } from "./toml-file";

/** What the choice of a file depends on, beside the ETL config. */
export interface Environment {
  /** `BOLT_SPARK_PROFILE` */
  readonly variable?: string;
  /** Everything in the `spark` folder beside the config, folders and hidden files too. */
  readonly names: readonly string[];
  readonly isFile: (file: string) => boolean;
}

export interface Choice {
  readonly rule: "environment" | "config" | "local" | "only" | "default";
  readonly why: string;
  readonly name: string;
  /** The file that bolt looks for. */
  readonly sought?: string;
  /** The same, if it is there. */
  readonly file?: string;
  /** The folder's other TOML files. */
  readonly unused: readonly string[];
}

export function sparkFolder(config: Pick<EtlConfig, "file">): string {
  return path.join(path.dirname(config.file), "spark");
}

/** The file that bolt 0.2.6 picks. */
export function choose(config: EtlConfig, { variable, names, isFile }: Environment): Choice {
  const folder = sparkFolder(config);
  const inFolder = (name: string): string => (path.isAbsolute(name) ? name : path.join(folder, name));
  const candidates = names.filter((name) => name.endsWith(".toml")).sort();
  const choice = (rule: Choice["rule"], name: string, why: string, sought?: string): Choice => {
    const file = sought !== undefined && isFile(sought) ? sought : undefined;
    return { rule, why, name, sought, file, unused: candidates.map(inFolder).filter((other) => other !== file) };
  };
  const named = (rule: Choice["rule"], name: string, why: string): Choice =>
    choice(rule, name, why, inFolder(`${name}.toml`));

  if (variable) return named("environment", variable, `BOLT_SPARK_PROFILE is ${quote(variable)}`);
  if (config.sparkProfile) {
    const { text, line } = config.sparkProfile;
    return named("config", text, `configs.spark_profile is ${quote(text)}, at ${config.file}:${line}`);
  }
  if (isFile(inFolder("local.toml"))) return named("local", "local", "no profile is named, and local.toml comes next");
  const [only, ...others] = candidates;
  if (only !== undefined && others.length === 0) {
    return choice("only", path.parse(only).name, "no profile is named, and it is the only TOML file", inFolder(only));
  }
  const there = only === undefined ? "no TOML file" : `${candidates.length} TOML files, none of them local.toml`;
  return choice("default", "local", `no profile is named, and ${folder} has ${there}`);
}

/** What bolt builds its session from. */
export interface SparkProfile {
  /** The module of `bolt_pipeliner.sessions` that it imports. */
  readonly target: string;
  readonly sparkConfig: Readonly<Record<string, string>>;
}

export function sparkProfileOf({ name }: Choice, toml: TomlFile | undefined): SparkProfile {
  const target = member(toml?.table("runtime"), "target");
  return {
    target: isTruthy(target) ? str(target) : name,
    sparkConfig: mapValues(toml?.table("spark") ?? {}, (value) =>
      typeof value === "boolean" ? String(value) : str(value),
    ),
  };
}
