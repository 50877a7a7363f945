import { ControlPlane } from "../../control-plane";
import { mapBounded } from "../../io/waiting";
import { withLocation } from "../../model/text-files";
import { SECTIONS } from "../../yaml/format";
import type { CommonFlags } from "../flags";
import { note, printJson } from "../output";

function inWords(declares: Record<string, string[]>): string {
  const kinds: Record<string, string> = { cluster: "cluster", ...SECTIONS };
  const counts = Object.entries(declares).flatMap(([section, { length }]) =>
    length > 0 ? [`${length} ${length === 1 ? kinds[section] : section}`] : [],
  );
  return counts.join(", ") || "nothing";
}

export async function validate(files: string[], { json }: CommonFlags): Promise<void> {
  const plane = new ControlPlane();
  const reports = await mapBounded(files, 1, (file) => plane.validateYaml(file));
  const count = reports.reduce((sum, { problems }) => sum + problems.length, 0);
  if (count > 0) process.exitCode = 1;
  if (json) return printJson({ ok: count === 0, files: reports });
  for (const { file, declares, problems } of reports) {
    if (declares) console.log(`${file} is valid, and declares ${inWords(declares)}.`);
    for (const { field, problem, fix } of problems.map(withLocation)) console.log(`${field}: ${problem} ${fix}`);
  }
  if (count > 0) note(`${count} ${count === 1 ? "problem" : "problems"} found. [catalogue.invalid]`);
}
