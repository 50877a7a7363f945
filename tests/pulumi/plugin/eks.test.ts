import { expect } from "expect";
import { UNKNOWN } from "../../../provider/model/json";
import { secret } from "../../../provider/pulumi/wire";
import { ControlPlane } from "../../../sdk/nodejs";
import { injectFault, reset, resetLogs } from "../../rig/control";
import { REGION } from "../../rig/names";
import { baseNameOf, iam, patch, writesSoFar } from "../../support/cloud";
import { expectSettled, HookStack } from "../../support/hooks";
import { deleteAll, eksCluster, failureOf } from "../../support/clusters";
import { usePlugin } from "../../support/plugin";

describe("the plugin on EKS", () => {
  const defaultTags = { team: "platform" };
  const options = usePlugin({ awsRegion: REGION, awsDefaultTags: JSON.stringify({ tags: defaultTags }) });
  const stack = new HookStack(options);
  const plane = new ControlPlane({ aws: { defaultTags } });
  let cluster, etl;

  before(async () => {
    cluster = await stack.cluster(eksCluster({ eks: { region: undefined } }));
    etl = await stack.profile("etl", { clusterId: cluster.id });
  });
  afterEach(() => reset());
  after(() => deleteAll(plane, cluster.id));

  it("tags what it makes with sail:awsDefaultTags", async () => {
    const { Role } = await iam.getRole({ RoleName: baseNameOf(etl) });
    expect(Role.Tags).toContainEqual({ Key: "team", Value: "platform" });
  });

  it("tells of drift under its resource, and plans its repair as a change of that field", async () => {
    patch(`nodepool ${baseNameOf(etl)}-driver`, { spec: { disruption: { consolidateAfter: "1s" } } });
    expect(await etl.refresh()).toEqual([expect.stringContaining("consolidateAfter")]);
    expect(options.plugin().logs.at(-1)).toMatchObject({
      urn: expect.stringMatching(/::etl$/),
      message: expect.stringMatching(/^Drift in .*consolidateAfter/),
      ephemeral: false,
    });
    expect((await etl.provider.diff(etl.id, etl.state, etl.inputs)).fields).toEqual({ drift: "DELETE" });
    expect((await etl.provider.update(etl.id, etl.state, etl.inputs, true)).outs.roleArn).toBe(etl.state.roleArn);
    await expectSettled(await etl.up());
  });

  it("plans a profile's update together with that of the cluster which gives it its address", async () => {
    await cluster.plan({ ...cluster.args, gateway: { hostname: "sail.example.com", tlsSecretName: "tls" } });
    const { step, inputs } = await etl.plan();
    expect(step).toBe("update");
    expect((await etl.provider.update(etl.id, etl.state, inputs, true)).outs.sparkRemote).toBe(UNKNOWN);
    await expectSettled(cluster, etl);
  });

  it("hands back a half-made profile with its secrets marked", async () => {
    await injectFault({ action: "CreatePodIdentityAssociation", status: 403, code: "AccessDenied" });
    const half = stack.declare("profile", "half");
    const env = { KEY: secret("hunter2"), TZ: "UTC" };
    const { inputs } = await half.check({ clusterId: cluster.id, env });
    const error = await failureOf(half.provider.create(inputs));
    expect(error.message).toContain("aws.denied");
    expect(error.properties.env).toEqual(env);
    expect((await half.provider.update(error.id, error.properties, inputs)).outs).toMatchObject({ env, drift: [] });
  });

  it("imports a profile that the library made with no write, and then plans nothing", async () => {
    const args = { clusterId: cluster.id, name: "by-library", executionMode: "cluster" };
    const { id } = await plane.createWorkloadConfig(args);
    await resetLogs();
    await expectSettled(await stack.declare("profile", "imported").import(id, args));
    expect(await writesSoFar()).toEqual([]);
  });
});
