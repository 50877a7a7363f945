import { loadYamlFile } from "../../io/yaml-file";
import { SailError } from "../../model/errors";
import type { FileProblem } from "../../model/text-files";
import { sections } from "../../yaml/format";

/** What is wrong with a YAML file of resources, or else what it declares. */
export interface YamlReport {
  readonly file: string;
  /** The keys in each section. It is there only if the file is valid. */
  readonly declares?: Record<string, string[]>;
  /** In the order of the file. */
  readonly problems: readonly FileProblem[];
}

export function validateYaml(file: string): YamlReport {
  try {
    const { cluster, entries, problems } = loadYamlFile(file);
    if (problems.length > 0) return { file, problems };
    const keys = sections.map((section) => [section, entries[section].map(({ key }) => key)] as const);
    return { file, declares: { cluster: cluster ? [cluster.key] : [], ...Object.fromEntries(keys) }, problems };
  } catch (error) {
    if (!(error instanceof SailError)) throw error;
    const [, line, column] = /:(\d+):(\d+)$/.exec(error.field ?? "") ?? [];
    const at = line === undefined ? {} : { line: Number(line), column: Number(column) };
    return { file, problems: [{ file, ...at, problem: error.problem, fix: error.fix }] };
  }
}
