import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { parse, stringify } from "yaml";
import { ControlPlane } from "../../../sdk/nodejs";
import { codeBlock, readProjectFile } from "../../support/docs";
import { CHECKOUT, run, succeed } from "../../support/pulumi";
import { scratchFolder } from "../../support/setup";
import { runSpark } from "../../support/spark";
import { PluginProject } from "./project";

const EXAMPLE = readProjectFile("examples/python/__main__.py");

// Names that Python must not rename or mistake: the keys of maps and templates, and the input called args.
const MORE = `
key = sail.Secret("key", cluster_id=cluster.id, value="hunter2")
sail.Job(
    "odd",
    cluster_id=cluster.id,
    profile={"max_runtimes": 2},
    script="./odd.py",
    args=["--day", "1"],
    automatic_restarts=0,
    env={"idle_timeout": "x", "KEY": {"secret": key.id}, "DOC": sail.EnvSourceArgs(json={"max_nodes": [1, False]})},
)
found = sail.ComputeProfile.get("found", etl.id)
pulumi.export("found", found.connection.use_ssl)
`;

describe("a Python program", function () {
  this.timeout(600_000);
  const venv = path.join(scratchFolder(), "venv");
  const python = path.join(venv, "bin", "python");
  let project;
  const pulumi = (command, how = succeed) =>
    how(python, [path.join(__dirname, "stack.py"), "program.py", command], { cwd: project.dir, env: project.env });

  before(async function () {
    // The first run on a machine builds the generator.
    this.timeout(1_800_000);
    await succeed("uv", ["venv", "--quiet", "--seed", "--no-project", "--python", "python", venv]);
    const install = ["-m", "pip", "install", "--quiet", "--no-compile", path.join(CHECKOUT, "sdk", "python")];
    [project] = await Promise.all([PluginProject.create(), succeed(python, install, { timeout: 0 })]);
  });
  after(() => project.destroy());

  it("is checked against the SDK's types", async () => {
    project.write("good.py", EXAMPLE + MORE);
    project.write("bad.py", EXAMPLE.replace('idle_timeout="10m"', "idle_timeout=10"));
    const mypy = ["--strict", "--python-executable", python, "good.py", "bad.py"];
    const { stdout } = await run("mypy", mypy, { cwd: project.dir });
    expect(stdout.match(/^\S+?(?=:\d+: error)/gm)).toEqual(["bad.py"]);
  });

  it("takes over a stack of dynamic resources with no alias of its own, and runs a real query", async () => {
    expect(codeBlock("docs/guides/use-python-or-yaml.md", "python")).toBe(EXAMPLE);
    project.write("index.ts", readProjectFile("examples/quickstart/index.ts"));
    await project.up();
    const [dynamic, { sparkRemote }] = await Promise.all([project.resources(), project.outputs()]);

    const { plugins } = parse(codeBlock("docs/guides/use-python-or-yaml.md", "yaml", "plugins:"));
    project.write("Pulumi.yaml", stringify({ name: "journey", runtime: "python", plugins }));
    for (const name of ["index.ts", "index.js"]) fs.rmSync(path.join(project.dir, name));
    project.write("odd.py", "print(1)");
    project.write("program.py", EXAMPLE + MORE);
    const { output } = await pulumi("up");

    const [now, outputs] = await Promise.all([project.resources(), project.outputs()]);
    expect(outputs).toEqual({ sparkRemote, found: false });
    expect(now.etl).toMatchObject({ id: dynamic.etl.id, type: "sail:index:ComputeProfile" });
    expect(output + JSON.stringify(now)).not.toMatch(new RegExp(`hunter2|${sparkRemote.split("=")[1]}`));
    expect(await runSpark(sparkRemote, "spark.sql('SELECT sum(id) FROM range(101)').first()[0]")).toBe(5050);
    expect(await new ControlPlane().describeJob(now.odd.id)).toMatchObject({
      args: ["--day", "1"],
      automaticRestarts: 0,
      env: { idle_timeout: "x", KEY: { secret: now.key.id }, DOC: { json: { max_nodes: [1, false] } } },
    });
    await pulumi("preview");
  });

  it("gets the errors that TypeScript gets", async () => {
    project.write("program.py", EXAMPLE.replace('idle_timeout="10m"', 'idle_timeout="soon", worker={"spot": True}'));
    const { code, output } = await pulumi("preview", run);
    expect(code).not.toBe(0);
    expect(output).toContain('idleTimeout: "soon" is not a duration.');
    expect(output).toContain("worker.spot: Spot");
  });
});
