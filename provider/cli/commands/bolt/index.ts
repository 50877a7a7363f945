import path from "node:path";
import type { Finding } from "../../../bolt/project";
import { fitToSail, tomlNameOf } from "../../../bolt/write";
import { quote } from "../../../model/errors";
import type { JobProfileSummary } from "../../../model/job-outputs/format";
import { shellWord } from "../../../model/job-outputs/variables";
import { locationOf } from "../../../model/text-files";
import { BoltProject } from "./project";
import { note, printJson } from "../../output";
import { invalidFlags } from "../../flags";
import { savedProfile, type SourceFlags } from "../../saved-outputs";

export interface BoltFlags extends SourceFlags {
  readonly dir: string;
  readonly config: string;
  readonly check?: boolean;
}

function describe(finding: Finding): string {
  return `${finding.level}: ${locationOf(finding)}: ${finding.problem} ${finding.fix} [${finding.code}]`;
}

function check(project: BoltProject, sail: JobProfileSummary | undefined, { json }: BoltFlags): void {
  const { file, rule, why, unused, target, sparkConfig, findings } = project.review(
    process.env.BOLT_SPARK_PROFILE,
    sail,
  );
  const errors = findings.filter(({ level }) => level === "error").length;
  if (errors > 0) process.exitCode = 1;
  // A setting's value may be a credential.
  const settings = Object.keys(sparkConfig);
  if (json) return printJson({ ok: errors === 0, file: file ?? null, rule, why, unused, target, settings, findings });
  console.log(`bolt uses ${file ?? "no file"}, because ${why}.`);
  if (unused.length > 0) console.log(`Not used: ${unused.join(", ")}`);
  console.log(`Target: ${quote(target)}. Spark settings: ${settings.join(", ") || "none"}.`);
  for (const finding of findings) console.log(describe(finding));
  console.log(
    findings.length === 0 ? "No problems found." : `Errors: ${errors}. Warnings: ${findings.length - errors}.`,
  );
}

function write(project: BoltProject, sail: JobProfileSummary, flags: BoltFlags): void {
  const name = tomlNameOf(sail.name);
  const chosenBefore = project.choose(process.env.BOLT_SPARK_PROFILE).file;
  const { toml, changes } = fitToSail(project.open(name), project.config);
  const changed = project.save(toml);
  const chosen = project.choose(process.env.BOLT_SPARK_PROFILE);
  const { findings } = project.review(name, sail);
  const isChosen = chosen.file === toml.file;
  if (findings.some(({ level }) => level === "error")) process.exitCode = 1;
  if (flags.json) return printJson({ file: toml.file, changed, changes, isChosen, findings });

  console.log(changed ? `Wrote ${toml.file}.` : `${toml.file} is up to date.`);
  for (const line of [...changes, ...findings.map(describe)]) note(line);
  if (chosenBefore !== undefined && chosenBefore !== chosen.file)
    note(`warning: bolt no longer picks ${chosenBefore} by itself.`);
  if (!isChosen) {
    note(
      `bolt uses ${chosen.file ?? "no file"}, because ${chosen.why}. To change that for good, set configs.spark_profile to ${quote(name)}.`,
    );
  }
  const source = (["outputs", "export", "cluster", "stack"] as const).flatMap((flag) => {
    const value = flags[flag];
    return value === undefined ? [] : [`--${flag}`, value];
  });
  const config = project.config.file === "configs/etl_config.yaml" ? [] : ["--config", project.config.file];
  const words = ["sailctl", "connect", sail.name, ...source, "--", "bolt", "run", ...config].map(shellWord);
  note(`Run it with: ${isChosen ? "" : `BOLT_SPARK_PROFILE=${shellWord(name)} `}${words.join(" ")}`);
}

export async function bolt(name: string | undefined, flags: BoltFlags): Promise<void> {
  if (name === undefined && !flags.check)
    throw invalidFlags("No profile is named.", "Give the profile whose file to write, or --check.");
  const project = new BoltProject(path.isAbsolute(flags.config) ? flags.config : path.join(flags.dir, flags.config));
  if (name === undefined) return check(project, undefined, flags);
  const sail =
    (await savedProfile(name, flags)) ??
    (await (await import("../../cluster-profile")).clusterProfile(name, flags)).profile;
  (flags.check ? check : write)(project, sail, flags);
}
