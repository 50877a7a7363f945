import { expect } from "expect";
import { parse } from "yaml";
import { ControlPlane } from "../../../sdk/nodejs";
import { codeBlock } from "../../support/docs";
import { PluginProject } from "./project";

const TYPESCRIPT = `
import * as pulumi from "@pulumi/pulumi";
import * as sail from "pulumi-sail";

const main = new sail.Cluster("main", { local: {} });
const lake = new sail.DataTarget("lake", { clusterId: main.id, uri: "s3://acme-lake/events" });
const key = new sail.Secret("key", { clusterId: main.id, value: "hunter2" });
const etl = new sail.ComputeProfile("etl", {
  clusterId: main.id,
  env: { KEY: { secret: key.id }, OTHER: pulumi.secret("hunter3") },
  dataTargets: [lake.id],
});
new sail.Job("daily", { clusterId: main.id, profileId: etl.id, script: "./daily.py" });
new sail.Notebook("scratch", { clusterId: main.id, profile: { maxRuntimes: 2 } });
export const sparkRemote = etl.sparkRemote;
`;

const YAML = `
resources:
  main: { type: sail:Cluster, properties: { local: {} } }
  lake: { type: sail:DataTarget, properties: { clusterId: "\${main.id}", uri: "s3://acme-lake/events" } }
  key: { type: sail:Secret, properties: { clusterId: "\${main.id}", value: hunter2 } }
  etl:
    type: sail:ComputeProfile
    properties:
      clusterId: \${main.id}
      env: { KEY: { secret: "\${key.id}" }, OTHER: { "fn::secret": hunter3 } }
      dataTargets: ["\${lake.id}"]
  daily: { type: sail:Job, properties: { clusterId: "\${main.id}", profileId: "\${etl.id}", script: ./daily.py } }
  scratch: { type: sail:Notebook, properties: { clusterId: "\${main.id}", profile: { maxRuntimes: 2 } } }
outputs:
  sparkRemote: \${etl.sparkRemote}
`;

describe("a stack that moves from the dynamic resources to the plugin's", function () {
  this.timeout(600_000);
  let project;

  before(async function () {
    this.timeout(1_800_000);
    project = await PluginProject.create();
  });
  after(() => project.destroy());

  it("recreates nothing, and keeps sparkRemote", async () => {
    project.write("daily.py", "print(1)");
    project.write("index.ts", TYPESCRIPT);
    await project.up();
    const [outputs, dynamic] = await Promise.all([project.outputs(), project.resources()]);
    const inline = () => new ControlPlane().describeWorkloadConfig(dynamic["scratch-profile"].id);
    const { sparkRemote } = await inline();

    const { options } = parse(codeBlock("docs/guides/use-python-or-yaml.md", "yaml", "aliases:")).etl;
    project.declare(parse(YAML), (resources) => {
      for (const resource of Object.values(resources)) {
        resource.options = JSON.parse(JSON.stringify(options).replace("sail:ComputeProfile", resource.type));
      }
    });
    const steps = Object.entries(await project.steps()).map(([name, { op }]) => [name, op]);
    expect(Object.fromEntries(steps)).toEqual({
      ...Object.fromEntries(["main", "lake", "key", "etl", "daily"].map((name) => [name, "same"])),
      scratch: "update",
      "scratch-profile": "delete",
    });
    await project.up();

    const moved = await project.resources();
    expect(await project.outputs()).toEqual(outputs);
    expect(Object.keys(moved)).toHaveLength(6);
    for (const [name, { id, type }] of Object.entries(moved)) {
      expect([id, type]).toEqual([dynamic[name].id, dynamic[name].type.replace(/.*:/, "sail:index:")]);
    }
    expect(JSON.stringify(moved)).not.toContain("hunter");
    expect(await inline()).toMatchObject({ sparkRemote: expect.stringContaining(sparkRemote), maxRuntimes: 2 });
    await project.expectEmptyPlan();
  });
});
