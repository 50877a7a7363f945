import { refuse, SailError } from "../model/errors";
import type { FileProblem } from "../model/text-files";
import { withLocation } from "../model/text-files";
import { child, isEmpty, readYaml, type YamlNode } from "../yaml/tree";
import { isTruthy, pythonValue, str } from "./python";

/** An error makes bolt fail or lose data. A warning may, or could not be checked. */
export interface Finding extends FileProblem {
  readonly level: "error" | "warning";
  readonly code: string;
}

/** A value of the ETL config, or bolt's default, which has no line. */
export interface Setting {
  readonly text: string;
  readonly line?: number;
}

export interface BoltJob {
  readonly layer: string;
  /** The table that it writes, as later jobs name it. */
  readonly table: string;
  readonly className: Setting;
  readonly inputs: readonly Setting[];
  readonly writes: boolean;
  /** Set if it merges new rows with those that it wrote before. */
  readonly incremental?: Setting;
}

/** What bolt takes from `etl_config.yaml`. */
export interface EtlConfig {
  readonly file: string;
  readonly sparkProfile?: Setting;
  readonly catalog: Setting;
  readonly flatfileLocation: Setting;
  readonly outputLocation: Setting;
  readonly jobs: readonly BoltJob[];
}

/** The first of the values that Python counts as true. */
function setting(...nodes: (YamlNode | undefined)[]): Setting | undefined {
  const node = nodes.find((each) => isTruthy(pythonValue(each)));
  return node && { text: str(pythonValue(node)), line: node.at.line };
}

function jobOf(layer: string, job: YamlNode, configs: YamlNode | undefined): BoltJob {
  const inputs = child(job, "input_tables") ?? child(job, "_input_tables");
  const unit = setting(child(job, "incremental_unit") ?? child(configs, "incremental_unit"));
  const unload = child(job, "unload");
  const writes = !unload || setting(unload) !== undefined;
  const overwrites = /^(overwrite|-1)$/i.test(unit?.text.trim() ?? "");
  return {
    layer,
    table: `${layer}_${setting(child(job, "output_table_name"))?.text ?? ""}`,
    className: setting(child(job, "class_name")) ?? { text: "ETLBase", line: job.at.line },
    inputs: inputs?.type === "map" ? [...inputs.entries.values()].flatMap(({ value }) => setting(value) ?? []) : [],
    writes,
    incremental: writes && !overwrites ? setting(child(job, "incremental")) : undefined,
  };
}

export function readEtlConfig(text: string, file: string): EtlConfig {
  const { root, problems } = readYaml(text, file, "last wins");
  refuse("bolt.invalid", problems.map(withLocation));
  const [configs, layers] = [child(root, "configs"), child(root, "layers")];
  const misshapen = [setting(root) && root, configs, setting(layers) && layers].find(
    (node) => node && node.type !== "map",
  );
  if (misshapen) {
    const problem = `bolt needs a map here, and this is ${isEmpty(misshapen) ? "empty" : "not one"}.`;
    throw new SailError(
      "bolt.invalid",
      withLocation({ file, ...misshapen.at, problem, fix: "Give keys with values, or {}." }),
    );
  }
  const location = (kind: string): Setting =>
    setting(child(configs, `${kind}_location`), child(configs, `${kind}_bucket`)) ?? { text: "" };
  const jobs = [...(layers?.type === "map" ? layers.entries.keys() : [])].flatMap((layer) => {
    const list = child(root, layer);
    return list?.type === "list"
      ? list.items.filter(({ type }) => type === "map").map((job) => jobOf(layer, job, configs))
      : [];
  });
  return {
    file,
    sparkProfile: setting(child(configs, "spark_profile")),
    catalog: setting(child(configs, "catalog")) ?? { text: "dev_catalog" },
    flatfileLocation: location("flatfile"),
    outputLocation: location("output"),
    jobs,
  };
}

/** Whether a path means the same in any folder. */
export function isAbsolute(path: string): boolean {
  return /^(\/|[a-z][a-z\d+.-]+:)/i.test(path);
}
