import { quote } from "../model/errors";
import { member } from "../model/json";
import { type EtlConfig, isAbsolute } from "./project";
import { str } from "./python";
import type { TomlFile } from "./toml-file";

export const TABLE_FORMAT = "spark.sql.sources.default";
export const WAREHOUSE = "spark.sql.warehouse.dir";

/** A profile's name may hold any character, and this one must be a file in the folder. */
export function tomlNameOf(profileName: string): string {
  return (
    profileName
      .replace(/[^\p{L}\p{N}_.-]+/gu, "-")
      .replace(/^[.-]+/, "")
      .slice(0, 60) || "sail"
  );
}

/** Changes only what would keep the project from running on Sail. What it takes out stays as a comment, less any token. */
export function fitToSail(before: TomlFile, config: EtlConfig): { toml: TomlFile; changes: string[] } {
  let toml = before;
  const changes: string[] = [];
  const set = (table: string, key: string, value: string, note: string): void => {
    toml = toml.set(table, key, value, note);
    changes.push(`Set ${key} to ${quote(value)}.`);
  };
  const spark = (key: string): unknown => member(toml.table("spark"), key);

  const target = member(toml.table("runtime"), "target");
  if (target !== "local") {
    const was = target === undefined ? "" : ` This was ${quote(str(target))}.`;
    set(
      "runtime",
      "target",
      "local",
      `bolt's "local" session connects to SPARK_REMOTE, which \`sailctl connect\` sets.${was}`,
    );
  }
  for (const [key, why] of [
    ["spark.master", "it conflicts with SPARK_REMOTE"],
    ["spark.remote", "the address and its token come from SPARK_REMOTE"],
  ] as const) {
    if (spark(key) === undefined) continue;
    toml = toml.remove("spark", key, `"${key}" = ${quote(str(spark(key)).split(";")[0])} is off: ${why}.`);
    changes.push(`Commented out ${key}: ${why}.`);
  }
  if (config.jobs.some(({ className }) => className.text === "ETLBase")) {
    if (spark(TABLE_FORMAT) === undefined) {
      set(
        "spark",
        TABLE_FORMAT,
        "delta",
        "ETLBase replaces a table while it reads it, which plain Parquet does not survive.",
      );
    }
    if (spark(WAREHOUSE) === undefined && isAbsolute(config.outputLocation.text)) {
      set(
        "spark",
        WAREHOUSE,
        config.outputLocation.text,
        "Where ETLBase's tables go. It takes no notice of output_location.",
      );
    }
  }
  return { toml, changes };
}
