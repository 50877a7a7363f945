import fs from "node:fs";
import path from "node:path";
import { readUserFile } from "../../../io/user-files";
import { checkJobs } from "../../../bolt/job-checks";
import { checkProfile } from "../../../bolt/profile-checks";
import { type EtlConfig, type Finding, readEtlConfig } from "../../../bolt/project";
import { type Choice, choose, sparkFolder, type SparkProfile, sparkProfileOf } from "../../../bolt/resolve";
import { TomlFile } from "../../../bolt/toml-file";
import { tomlNameOf } from "../../../bolt/write";
import { messageOf, quote, SailError } from "../../../model/errors";
import type { JobProfileSummary } from "../../../model/job-outputs/format";
import { type DecodedFile, decodeFile } from "../../../model/text-files";
import { MAX_YAML_MIB } from "../../../yaml/tree";

export interface Review extends Choice, SparkProfile {
  readonly findings: Finding[];
}

const read = (file: string): DecodedFile =>
  decodeFile(readUserFile(file, MAX_YAML_MIB, "bolt.invalid"), file, "bolt.invalid");

function attempt<T>(work: () => T, otherwise: T): T {
  try {
    return work();
  } catch {
    // Python's is_file and glob take any failure for absence.
    return otherwise;
  }
}

const isFile = (file: string): boolean => attempt(() => fs.statSync(file).isFile(), false);

function unreadable(file: string, what: string): Finding {
  const fix = "Save it as UTF-8 without a byte order mark. For a profile's own file, `sailctl bolt PROFILE` does that.";
  return {
    level: "error",
    code: "bolt.encoding",
    file,
    line: 1,
    problem: `bolt cannot read this file, which ${what}.`,
    fix,
  };
}

/** A bolt-pipeliner project on this machine. */
export class BoltProject {
  readonly config: EtlConfig;
  private readonly isUtf8: boolean;

  constructor(configFile: string) {
    if (!fs.existsSync(configFile)) {
      throw new SailError("bolt.no_project", {
        problem: `There is no bolt project here: ${quote(configFile)} does not exist.`,
        fix: "Name the project's folder with --dir, or its ETL config with --config.",
      });
    }
    const { text, encoding } = read(configFile);
    this.config = readEtlConfig(text, configFile);
    this.isUtf8 = encoding === "utf-8";
  }

  /** The file that bolt picks, given the value of `BOLT_SPARK_PROFILE`. */
  choose(variable: string | undefined): Choice {
    return choose(this.config, {
      variable,
      isFile,
      names: attempt(() => fs.readdirSync(sparkFolder(this.config)), []),
    });
  }

  review(variable: string | undefined, sail?: JobProfileSummary): Review {
    const { config } = this;
    const choice = this.choose(variable);
    const findings = this.isUtf8 ? [] : [unreadable(config.file, "is UTF-16")];
    let toml: TomlFile | undefined;
    if (choice.file !== undefined) {
      const { text, hasMark } = read(choice.file);
      toml = new TomlFile(text, choice.file);
      if (hasMark) findings.push(unreadable(choice.file, "starts with a byte order mark (BOM)"));
    }
    const profile = sparkProfileOf(choice, toml);
    findings.push(
      ...checkProfile(config, choice, toml, profile),
      ...checkJobs({ config, spark: profile.sparkConfig, sail, exists: fs.existsSync }),
    );
    const own = sail && path.join(sparkFolder(config), `${tomlNameOf(sail.name)}.toml`);
    if (own && choice.file !== undefined && choice.unused.includes(own)) {
      findings.push({
        level: "warning",
        code: "bolt.other_file",
        file: config.file,
        problem: `bolt does not use the profile's file, ${own}, so its settings have no effect.`,
        fix: `Set configs.spark_profile or BOLT_SPARK_PROFILE to ${quote(tomlNameOf(sail.name))}.`,
      });
    }
    return { ...choice, ...profile, findings };
  }

  /** The file of this name, which is empty if there is none yet. */
  open(name: string): TomlFile {
    const file = path.join(sparkFolder(this.config), `${name}.toml`);
    return new TomlFile(fs.existsSync(file) ? read(file).text : "", file);
  }

  /** Replaces the file in one step, through any link to it. Says whether it differed. */
  save({ file, text }: TomlFile): boolean {
    const exists = fs.existsSync(file);
    if (exists && fs.readFileSync(file).equals(Buffer.from(text))) return false;
    const real = exists ? fs.realpathSync(file) : file;
    const draft = `${real}.${process.pid}.tmp`;
    try {
      fs.mkdirSync(path.dirname(real), { recursive: true });
      fs.writeFileSync(draft, text, { mode: exists ? fs.statSync(real).mode : undefined });
      fs.renameSync(draft, real);
      return true;
    } catch (error) {
      attempt(() => fs.rmSync(draft), undefined);
      const problem = `${quote(file)} cannot be written: ${messageOf(error)}.`;
      throw new SailError("bolt.write_failed", { problem, fix: "Check the folder and its permissions." });
    }
  }
}
