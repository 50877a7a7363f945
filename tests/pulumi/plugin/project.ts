import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parse, stringify } from "yaml";
import { codeBlock } from "../../support/docs";
import { PLUGIN } from "../../support/plugin";
import { Project } from "../../support/pulumi";

let found;

/** The first call on a machine builds the language host, and shows its progress. */
function pathWithYamlHost() {
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
  return (found ??= execFileSync("with-yaml-host", ["printenv", "PATH"], options).trim());
}

/** A project that has the package installed, and finds the plugin there as the docs say, rather than on PATH. */
export class PluginProject extends Project {
  program;

  static async create() {
    const project = Object.assign(new PluginProject(), await Project.create({ compiled: true }));
    fs.mkdirSync(path.join(project.dir, "node_modules", ".bin"));
    fs.symlinkSync(PLUGIN, path.join(project.dir, "node_modules", ".bin", "pulumi-resource-sail"));
    project.env.PATH = pathWithYamlHost();
    project.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION = "true";
    return project;
  }

  /** Makes this the project's YAML program, after `change` has had it. */
  declare(program, change?) {
    this.program = program;
    change?.(program.resources);
    const { plugins } = parse(codeBlock("docs/guides/use-python-or-yaml.md", "yaml", "plugins:"));
    this.write("Pulumi.yaml", stringify({ ...program, name: "journey", runtime: "yaml", plugins }));
  }

  change(change) {
    this.declare(this.program, change);
  }

  /** The steps of a preview, by the resource's Pulumi name. */
  async steps(...flags: string[]) {
    const { steps } = JSON.parse((await this.pulumi("preview", "--json", "--show-sames", ...flags)).stdout);
    const ours = steps.filter(({ urn }) => /sail:(index:)?[A-Z]\w+::/.test(urn));
    return Object.fromEntries(ours.map((step) => [step.urn.split("::").at(-1), step]));
  }
}
