import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect } from "expect";
import { parse } from "yaml";
import { ControlPlane } from "../../../sdk/nodejs";
import { waitFor } from "../../rig/support/wait";
import { codeBlock, readProjectFile } from "../../support/docs";
import { CHECKOUT, succeed } from "../../support/pulumi";
import { killSparkClients, SparkClient } from "../../support/spark";
import { PluginProject } from "./project";

const EXAMPLE = readProjectFile("examples/yaml/Pulumi.yaml");

describe("a Pulumi YAML program", function () {
  this.timeout(600_000);
  let project, client, remote;

  before(async function () {
    // The first run on a machine builds the language host.
    this.timeout(1_800_000);
    project = await PluginProject.create();
  });
  after(async () => {
    await client?.run("spark.stop()").finally(killSparkClients);
    await project.destroy();
  });

  it("gets the errors that TypeScript gets, at the first preview", async () => {
    project.declare(parse(EXAMPLE), ({ etl }) => {
      etl.properties.worker = { maxNodes: 2 };
      etl.properties.driver = { volume: { iops: 200 } };
      etl.properties.idleTimeout = { "fn::secret": "hunter2" };
    });
    const { code, output } = await project.attempt("preview");
    expect(code).not.toBe(0);
    expect(output).toContain('worker: With executionMode "standalone" there are no workers.');
    expect(output).toContain("driver.volume.iops: ");
    expect(output).toContain("idleTimeout: [secret] is not a duration.");
    expect(output).not.toMatch(/hunter2|\n\s+at /);
  });

  it("is stopped by the policy pack", async () => {
    project.declare(parse(EXAMPLE), ({ etl }) => (etl.properties.env.DB_PASSWORD = "hunter2"));
    const { code, output } = await project.attempt("preview", "--policy-pack", `${CHECKOUT}/examples/policy`);
    expect(code).not.toBe(0);
    expect(output).toMatch(/\[mandatory\].*sail-no-credentials.*sail:index:ComputeProfile: etl/);
  });

  it("brings up the example, whose profile runs a real query", async () => {
    expect(codeBlock("docs/guides/use-python-or-yaml.md", "yaml", "sail-yaml")).toBe(EXAMPLE);
    project.declare(parse(EXAMPLE), ({ etl }) => {
      etl.properties.env.KEY = { "fn::secret": "hunter2" };
      etl.properties.whenActive = "drain";
    });
    const { output } = await project.up("--diff");
    remote = (await project.outputs()).sparkRemote;
    client = new SparkClient(remote);
    expect(await client.run("spark.sql('SELECT sum(id) FROM range(101)').first()[0]")).toBe(5050);

    const { etl } = await project.resources();
    expect(etl.outputs.env).toEqual({ TZ: "UTC", KEY: expect.objectContaining({ ciphertext: expect.any(String) }) });
    expect(output + JSON.stringify(etl)).not.toMatch(new RegExp(`hunter2|${remote.split("=")[1]}`));
    expect(output).not.toContain("using pulumi-resource-sail from $PATH");
    await project.expectEmptyPlan();
  });

  it("changes nothing for a move to an explicit provider", async () => {
    const program = structuredClone(project.program);
    project.declare(structuredClone(program), (resources) => {
      const properties = { waitTimeout: "1m", awsDefaultTags: { tags: { team: "data" } } };
      resources.own = { type: "pulumi:providers:sail", properties };
      resources.etl.options = { provider: "${own}" };
    });
    const { etl } = await project.steps();
    project.declare(program);
    expect(etl).toMatchObject({ op: "same", newState: { provider: expect.stringContaining("::own::") } });
  });

  it("previews an edit field by field, and knows the address beforehand", async () => {
    project.change(({ etl }) => Object.assign(etl.properties.env, { TZ: "CET", KEY: { "fn::secret": "hunter3" } }));
    const { output } = await project.pulumi("preview", "--diff");
    expect(output).toMatch(/~ TZ *: "UTC" => "CET"/);
    expect(output).toMatch(/~ KEY *: \[secret\] => \[secret\]/);
    expect(output).not.toMatch(/hunter|sparkRemote/);
  });

  it("says what it waits for, and stops at a custom timeout", async () => {
    // The timeout also counts the steps before the wait, which is first reported after 3 seconds.
    project.change(({ etl }) => (etl.options = { customTimeouts: { update: "12s" } }));
    const { code, output } = await project.attempt("up", "--skip-preview");
    expect(code).not.toBe(0);
    expect(output).toMatch(/Waiting for the runtimes of ComputeProfile "etl" to end/);
    expect(output).toMatch(/Waited (\d|1[0-2])s for the runtimes .*wait\.timeout/);
  });

  it("ends a wait at Ctrl-C, and leaves the profile and its session as they were", async () => {
    project.change(({ etl }) => delete etl.options);
    const cli = spawn("pulumi", ["up", "--skip-preview", "--non-interactive"], { cwd: project.dir, env: project.env });
    const closed = once(cli, "close");
    let output = "";
    for (const stream of [cli.stdout, cli.stderr]) stream.on("data", (text) => (output += text));
    await waitFor("the wait to begin", () => output.includes("Waiting for"), 300_000).finally(() => cli.kill("SIGINT"));
    await closed;

    expect(output).toMatch(/Cancelled while waiting for the runtimes .*wait\.cancelled/);
    const { deployment } = JSON.parse(await project.stateText());
    expect(deployment.pending_operations ?? []).toEqual([]);
    const { id } = deployment.resources.find(({ type }) => type === "sail:index:ComputeProfile");
    expect((await new ControlPlane().describeWorkloadConfig(id)).env.TZ).toBe("UTC");
    expect(await client.run("spark.range(3).count()")).toBe(3);
  });

  it("keeps in the state the half of an update that was made, however large", async () => {
    const env = Object.fromEntries(["A", "B", "C"].map((name) => [name, name.repeat(60_000)]));
    const properties = { clusterId: "${main.id}", sql: "select 1", profile: { env } };
    project.change((resources) => {
      resources.etl.properties.env = { TZ: "UTC", KEY: { "fn::secret": "hunter2" } };
      resources.daily = { type: "sail:Job", properties };
    });
    await project.up();
    project.change(() => {
      properties.profile.env.KEY = { "fn::secret": "hunter4" };
      properties.env = { KEY: { secret: "${main.id}/secret/gone" } };
    });
    expect((await project.attempt("up", "--skip-preview")).output).toContain("There is no Secret");
    const { daily } = await project.resources();
    expect(daily.initErrors).toEqual([expect.stringContaining("secret.not_found")]);
    expect(daily.outputs.profile.env.KEY).toHaveProperty("ciphertext");
  });

  it("lets sailctl find the stack's cluster", async () => {
    const { stdout } = await succeed("sailctl", ["profiles", "--json"], { cwd: project.dir, env: project.env });
    expect(JSON.parse(stdout)).toContainEqual(expect.objectContaining({ name: "etl" }));
  });
});
