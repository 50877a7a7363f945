import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { transformSync } from "esbuild";
import { expect } from "expect";
import { scratchFolder } from "./setup";

export const CHECKOUT = path.join(__dirname, "..", "..");

/** Runs a command to its end, and gives its exit code with all that it printed. */
export function run(command: string, args: string[], options = {}) {
  return new Promise((resolve) => {
    execFile(command, args, { maxBuffer: 64 * 1024 * 1024, timeout: 600_000, ...options }, (error, stdout, stderr) => {
      resolve({ code: error ? (error.code ?? 1) : 0, stdout, output: `${stdout}${stderr}${error?.signal ?? ""}` });
    }).stdin.end();
  });
}

export async function succeed(command: string, args: string[], options = {}) {
  const result = await run(command, args, options);
  if (result.code !== 0) throw new Error(`${command} ${args.join(" ")} exited with ${result.code}:\n${result.output}`);
  return result;
}

/** A Pulumi project in a folder of its own, with one stack, run by the real CLI. */
export class Project {
  dir = scratchFolder("project");
  env = {
    ...process.env,
    PULUMI_BACKEND_URL: `file://${scratchFolder("backend")}`,
    PULUMI_CONFIG_PASSPHRASE: "passphrase",
    PULUMI_SKIP_CONFIRMATIONS: "true",
    // Pulumi remembers the selected stack by the project's path, which one test changes.
    PULUMI_STACK: "dev",
  };

  compiled = false;

  /**
   * With `linked`, the project uses this checkout. Otherwise the test installs the package.
   * With `compiled`, index.ts is compiled when it is written, which spares each run the start of ts-node.
   */
  static async create({ linked = true, compiled = false } = {}) {
    const project = Object.assign(new Project(), { compiled });
    const runtime = compiled ? "{ name: nodejs, options: { typescript: false } }" : "nodejs";
    project.write("Pulumi.yaml", `name: journey\nruntime: ${runtime}\n`);
    if (compiled) project.startQuickly();
    project.write("package.json", '{ "name": "journey", "private": true }');
    if (linked) {
      fs.mkdirSync(path.join(project.dir, "node_modules"));
      fs.symlinkSync(CHECKOUT, path.join(project.dir, "node_modules", "pulumi-sail"));
      fs.symlinkSync(path.join(CHECKOUT, "node_modules", "@pulumi"), path.join(project.dir, "node_modules", "@pulumi"));
      // The installed package is what gets its types checked.
      project.env.PULUMI_NODEJS_TRANSPILE_ONLY = "true";
    }
    await project.pulumi("stack", "init", "dev");
    return project;
  }

  /** Takes waste out of the start of the program and its provider. */
  startQuickly() {
    const preload = `--require ${JSON.stringify(path.join(__dirname, "quick-start.cjs"))}`;
    this.env.NODE_OPTIONS = `${this.env.NODE_OPTIONS ?? ""} ${preload}`.trim();
  }

  write(name: string, text: string) {
    fs.writeFileSync(path.join(this.dir, name), text);
    if (this.compiled && name === "index.ts") {
      this.write("index.js", transformSync(text, { loader: "ts", format: "cjs" }).code);
    }
  }

  read(name: string) {
    return fs.readFileSync(path.join(this.dir, name), "utf8");
  }

  /** Replaces text in the program, which must hold it. */
  edit(from: string | RegExp, to: string) {
    const text = this.read("index.ts");
    expect(text).toMatch(from);
    this.write("index.ts", text.replace(from, to));
  }

  attempt(...args: string[]) {
    return run("pulumi", [...args, "--non-interactive"], { cwd: this.dir, env: this.env });
  }

  pulumi(...args: string[]) {
    return succeed("pulumi", [...args, "--non-interactive"], { cwd: this.dir, env: this.env });
  }

  up(...flags: string[]) {
    return this.pulumi("up", "--skip-preview", ...flags);
  }

  destroy() {
    return this.pulumi("destroy", "--skip-preview");
  }

  expectEmptyPlan() {
    return this.pulumi("preview", "--refresh", "--expect-no-changes", "--diff");
  }

  async outputs() {
    return JSON.parse((await this.pulumi("stack", "output", "--json", "--show-secrets")).stdout);
  }

  /** The state as stored, with secrets encrypted. */
  async stateText() {
    return (await this.pulumi("stack", "export")).stdout;
  }

  /** Our resources in the state, by Pulumi name. */
  async resources() {
    const { resources = [] } = JSON.parse(await this.stateText()).deployment;
    const ours = resources.filter(({ type }) => /^(pulumi-nodejs:dynamic\/)?sail:/.test(type));
    return Object.fromEntries(ours.map((resource) => [resource.urn.split("::").at(-1), resource]));
  }
}
