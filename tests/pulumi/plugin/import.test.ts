import path from "node:path";
import { expect } from "expect";
import { parse } from "yaml";
import { ControlPlane } from "../../../sdk/nodejs";
import { deleteAll, failureOf, localCluster } from "../../support/clusters";
import { PluginProject } from "./project";

describe("pulumi import", function () {
  this.timeout(600_000);
  const plane = new ControlPlane();
  let project, cluster, made, original;

  before(async function () {
    this.timeout(1_800_000);
    project = await PluginProject.create();
    project.declare({ resources: {} });
    cluster = await plane.createCluster(localCluster({ workspaceBucket: "acme-work" }));
    const clusterId = cluster.id;
    const lake = await plane.createDataTarget({ clusterId, name: "lake", uri: "s3://acme-lake/events" });
    const key = await plane.createSecret({ clusterId, name: "key", value: "hunter2" });
    const etl = await plane.createWorkloadConfig({
      clusterId,
      name: "etl",
      executionMode: "cluster",
      worker: { maxNodes: 3, volume: { deleteOnTermination: false } },
      env: { TZ: "UTC", KEY: { secret: key.id } },
      dataTargets: [lake.id],
    });
    const profileId = etl.id;
    const daily = await plane.createJob({ clusterId, name: "daily", profileId, sql: "select 1", automaticRestarts: 0 });
    const scratch = await plane.createNotebook({ clusterId, name: "scratch", profileId });
    made = { Cluster: cluster, DataTarget: lake, Secret: key, ComputeProfile: etl, Job: daily, Notebook: scratch };
    original = await plane.describeWorkloadConfig(etl.id);
  });
  after(() => deleteAll(plane, cluster.id).catch((error) => expect(error.code).toBe("cluster.not_found")));

  it("says that an id does not exist, and changes nothing", async () => {
    const id = `${cluster.id}/profile/gone`;
    const { code, output } = await project.attempt("import", "sail:index:ComputeProfile", "gone", id);
    expect(code).not.toBe(0);
    expect(output).toContain(`There is no ComputeProfile with the id "${id}"`);
    expect(await project.resources()).toEqual({});
  });

  it("takes in what the library made, and the code that it prints plans nothing", async () => {
    const resources = Object.entries(made).map(([type, { id }]) => ({ type: `sail:index:${type}`, name: type, id }));
    project.write("import.json", JSON.stringify({ resources }));
    const out = path.join(project.dir, "imported.yaml");
    const { output } = await project.pulumi("import", "--file", "import.json", "--protect=false", "--out", out);
    expect(output + project.read("imported.yaml")).not.toMatch(/hunter2|failed to validate/);

    project.declare(parse(project.read("imported.yaml")), ({ Secret }) => (Secret.properties.value = "hunter2"));
    await project.expectEmptyPlan();
    expect(await plane.describeWorkloadConfig(original.id)).toEqual(original);
  });

  it("also works as a resource option, and then the stack can delete it all", async () => {
    const { id } = await plane.createWorkloadConfig({ clusterId: cluster.id, name: "later", env: { TZ: "UTC" } });
    const properties = { clusterId: "${Cluster.id}", env: { TZ: "UTC" } };
    project.change(
      (resources) => (resources.later = { type: "sail:ComputeProfile", properties, options: { import: id } }),
    );
    const { output } = await project.up();
    expect(output).toContain("1 imported");
    expect(output).not.toMatch(/\d+ (created|updated|replaced)/);
    await project.destroy();
    expect((await failureOf(plane.describeCluster(cluster.id))).code).toBe("cluster.not_found");
  });
});
