import { expect } from "expect";
import { configure, reset } from "./control";
import { kubectl } from "./support/kubectl";
import { eventWith, isReady, useNamespace } from "./support/namespace";
import { waitFor } from "./support/wait";

const NAME = "rig-karpenter";
const ZONE = "topology.kubernetes.io/zone";

describe("the rig's Karpenter", () => {
  const space = useNamespace(NAME);
  const nodes = () => JSON.parse(kubectl(`get nodes --selector=karpenter.sh/nodepool=${NAME} --output=json`)).items;

  function start(name: string, requests: Record<string, string>) {
    const preference = { matchExpressions: [{ key: ZONE, operator: "In", values: ["us-east-1b"] }] };
    space.start(
      name,
      { command: ["sleep", "600"], resources: { requests } },
      {
        nodeSelector: { pool: NAME },
        tolerations: [{ key: NAME, operator: "Exists" }],
        affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }] } },
        terminationGracePeriodSeconds: 1,
      },
    );
  }

  beforeEach(() => {
    const { apiVersion, kind, spec } = JSON.parse(kubectl("get ec2nodeclass default --output=json"));
    space.create({ apiVersion, kind, metadata: { name: NAME }, spec });
    const template = {
      metadata: { labels: { pool: NAME } },
      spec: {
        nodeClassRef: { group: "karpenter.k8s.aws", kind, name: NAME },
        requirements: [{ key: "node.kubernetes.io/instance-type", operator: "In", values: ["c8g.large"] }],
        taints: [{ key: NAME, effect: "NoSchedule" }],
      },
    };
    const disruption = { consolidateAfter: "1s" };
    space.create({
      apiVersion: "karpenter.sh/v1",
      kind: "NodePool",
      metadata: { name: NAME },
      spec: { template, disruption },
    });
  });

  afterEach(async () => {
    await reset();
    kubectl(`delete nodepool/${NAME} ec2nodeclass/${NAME} --ignore-not-found`);
  });

  it("adds a node in the preferred zone for each pod that needs one, and removes it when empty", async () => {
    for (const name of ["one", "two"]) start(name, { cpu: "1780m" });
    for (const name of ["one", "two"]) await space.until(name, isReady);
    const expected = {
      metadata: { labels: { [ZONE]: "us-east-1b", "kubernetes.io/arch": "arm64" } },
      status: { allocatable: { cpu: "1780m", memory: "3055Mi" } },
    };
    expect(nodes()).toMatchObject([expected, expected]);

    space.run("delete pod one");
    await waitFor("the empty node to go", () => nodes().length === 1);
  });

  it("holds a node class until the nodes of its deleted pool are gone", async () => {
    start("busy", { cpu: "1" });
    await space.until("busy", isReady);
    kubectl(`delete ec2nodeclass ${NAME} --wait=false`);
    await eventWith(`Waiting on NodeClaim termination for ${NAME}`);

    kubectl(`delete nodepool ${NAME}`);
    await waitFor("the class to go", () => !kubectl(`get ec2nodeclass ${NAME} --ignore-not-found`));
    expect(nodes()).toEqual([]);
  });

  it("says why a pod fits no pool", async () => {
    start("large", { cpu: "2" });
    expect(await eventWith("no instance type has enough resources")).toMatchObject({
      reason: "FailedScheduling",
      source: { component: "karpenter" },
    });
  });

  it("reports a lack of capacity, and moves on to another zone", async () => {
    await configure({ outOfCapacity: [{ zone: "us-east-1b" }] });
    start("moved", { cpu: "1" });
    await space.until("moved", isReady);
    expect(await eventWith("sufficient c8g.large capacity")).toMatchObject({ reason: "InsufficientCapacityError" });
    expect(nodes()[0].metadata.labels[ZONE]).toBe("us-east-1a");
  });
});
