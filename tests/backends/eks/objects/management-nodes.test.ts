import { expect } from "expect";
import { awsCalls, configure, reset, resetLogs } from "../../../rig/control";
import { CLUSTER, NODE_GROUP } from "../../../rig/names";
import { waitFor } from "../../../rig/support/wait";
import { eks } from "../../../support/cloud";
import { expectSettled, HookStack } from "../../../support/hooks";
import { eksCluster, failureOf } from "../../../support/clusters";

const group = { clusterName: CLUSTER, nodegroupName: NODE_GROUP };
const describeGroup = async () => (await eks.describeNodegroup(group)).nodegroup;

async function counts() {
  const { minSize, desiredSize, maxSize } = (await describeGroup()).scalingConfig;
  return [minSize, desiredSize, maxSize];
}

async function scaleByHand(minSize, desiredSize, maxSize, { wait = true } = {}) {
  await eks.updateNodegroupConfig({ ...group, scalingConfig: { minSize, desiredSize, maxSize } });
  if (wait) await waitFor("the node group", async () => (await describeGroup()).status === "ACTIVE");
}

describe("management nodes", () => {
  const stack = new HookStack();
  let cluster;
  const declare = (min, desired, max) =>
    cluster.edit({ managementNodes: { nodeGroup: NODE_GROUP, min, desired, max } });

  before(async () => {
    cluster = await stack.cluster(
      eksCluster({ managementNodes: { nodeGroup: NODE_GROUP, min: 1, desired: 2, max: 2 } }),
    );
  });
  afterEach(() => reset());
  after(async () => {
    await stack.destroy();
    await scaleByHand(1, 1, 2);
  });

  it("apply a change of desired alone", async () => {
    expect(await counts()).toEqual([1, 2, 2]);
    await declare(1, 1, 2);
    expect(await counts()).toEqual([1, 1, 2]);
    await expectSettled(cluster);
  });

  it("send all three counts in one request", async () => {
    await resetLogs();
    await declare(3, 3, 4);
    const updates = (await awsCalls()).filter(({ action }) => action === "UpdateNodegroupConfig");
    expect(updates.map(({ body }) => JSON.parse(body).scalingConfig)).toEqual([
      { minSize: 3, desiredSize: 3, maxSize: 4 },
    ]);
  });

  it("keep a count that something else set, and move it only to fit new bounds", async () => {
    await declare(1, 1, 6);
    await scaleByHand(1, 5, 6);
    await expectSettled(cluster);
    await declare(1, 1, 8);
    expect(await counts()).toEqual([1, 5, 8]);
    await declare(1, 1, 3);
    expect(await counts()).toEqual([1, 3, 3]);
    await expectSettled(cluster);
  });

  it("report changed bounds as drift, and repair them once another update has ended", async () => {
    await configure({ nodegroupUpdateMs: 1500 });
    await scaleByHand(2, 2, 9);
    expect(await cluster.refresh()).toEqual(["EKS node group management: min is 2, not 1; max is 9, not 3"]);
    await scaleByHand(2, 3, 9, { wait: false });
    await cluster.up();
    expect(await counts()).toEqual([1, 3, 3]);
  });

  it("report an update that EKS fails, and still apply desired the next time", async () => {
    await configure({ nodegroupUpdateFails: true });
    expect((await failureOf(declare(1, 2, 3))).message).toMatch(
      /^managementNodes: .*ended as Failed.*cluster\.scaling_failed/,
    );
    await reset();
    await cluster.up();
    expect(await counts()).toEqual([1, 2, 3]);
    await expectSettled(cluster);
  });

  it("are left as they are by destroy", async () => {
    await stack.destroy();
    expect(await counts()).toEqual([1, 2, 3]);
  });
});
