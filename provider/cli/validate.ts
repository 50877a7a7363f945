import { loadYamlFile } from "../io/yaml-file";
import { sections, SECTIONS } from "../yaml/format";
import { SailError } from "../model/errors";
import { type FileProblem, placed } from "../model/text-files";
import { note, printJson } from "./output";
import type { CommonFlags } from "./place";

interface CheckResult {
  readonly file: string;
  /** The keys in each section. */
  readonly declares?: Record<string, string[]>;
  readonly problems: readonly FileProblem[];
}

function verdictOn(file: string): CheckResult {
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

function inWords(declares: Record<string, string[]>): string {
  const kinds: Record<string, string> = { cluster: "cluster", ...SECTIONS };
  const counts = Object.entries(declares).flatMap(([section, { length }]) =>
    length > 0 ? [`${length} ${length === 1 ? kinds[section] : section}`] : [],
  );
  return counts.join(", ") || "nothing";
}

export function validate(files: string[], { json }: CommonFlags): void {
  const verdicts = files.map(verdictOn);
  const count = verdicts.reduce((sum, { problems }) => sum + problems.length, 0);
  if (count > 0) process.exitCode = 1;
  if (json) return printJson({ ok: count === 0, files: verdicts });
  for (const { file, declares, problems } of verdicts) {
    if (declares) console.log(`${file} is valid, and declares ${inWords(declares)}.`);
    for (const { field, problem, fix } of problems.map(placed)) console.log(`${field}: ${problem} ${fix}`);
  }
  if (count > 0) note(`${count} ${count === 1 ? "problem" : "problems"} found. [catalogue.invalid]`);
}
