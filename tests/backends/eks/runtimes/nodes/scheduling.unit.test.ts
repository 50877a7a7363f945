import { expect } from "expect";
import { diagnoseScheduling } from "../../../../../provider/backends/eks/runtimes/nodes/scheduling";

const NOW = Date.parse("2030-01-01T12:00:00Z");
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();

const karpenter = (reason, message, age = 1) => ({
  metadata: {},
  source: { component: "karpenter" },
  reason,
  message,
  lastTimestamp: ago(age),
});
const gaveUp = (why) => karpenter("FailedScheduling", `Failed to schedule pod, did not tolerate taint (other); ${why}`);
const nominated = (age) => karpenter("Nominated", "Pod should schedule on: nodeclaim/pool-a", age);
const capacityError = (code, age) =>
  karpenter(
    "InsufficientCapacityError",
    `NodeClaim pool-a event: creating instance, with fleet error(s), ${code}`,
    age,
  );
const claim = (age, conditions = [], zone) => ({
  metadata: { creationTimestamp: ago(age), labels: zone && { "topology.kubernetes.io/zone": zone } },
  status: { conditions },
});
const launchError = (reason, message) => [{ type: "Launched", status: "Unknown", reason, message }];
const pool = (status, message) => ({ metadata: {}, status: { conditions: [{ type: "Ready", status, message }] } });

function diagnose(age, status) {
  const conditions = [{ type: "PodScheduled", status: "False", message: "0/2 nodes are available." }];
  const pod = { metadata: { creationTimestamp: ago(age) }, status: { conditions } };
  const pending = { pod, role: "worker", instanceType: "r8g.4xlarge", poolName: "pool" };
  return diagnoseScheduling(
    pending,
    { pool: pool("True"), claims: [], events: [], capacityErrors: [], poolEvents: [], ...status },
    NOW,
  );
}

describe("a pod with no node waits", () => {
  for (const [when, age, status] of [
    ["while Karpenter has not yet looked at it", 20, {}],
    ["for as long as a node is launching", 600, { claims: [claim(590)], events: [gaveUp("anything")] }],
    [
      "when a node has only just become usable",
      200,
      { claims: [claim(190, [{ type: "Initialized", status: "True", lastTransitionTime: ago(2) }])] },
    ],
    [
      "while its pool is too new to be ready",
      20,
      { pool: pool("False"), events: [gaveUp("incompatible requirements")] },
    ],
    [
      "while Karpenter tries another zone",
      8,
      { events: [nominated(6)], capacityErrors: [capacityError("InsufficientInstanceCapacity", 2)] },
    ],
    [
      "while AWS may not know a new instance profile yet",
      10,
      { claims: [claim(8, launchError("InstanceProfileNameInvalid", "no such"))] },
    ],
  ]) {
    it(when, () => {
      const { failure, detail } = diagnose(age, status);
      expect(failure).toBeUndefined();
      expect(detail).toContain("r8g.4xlarge");
    });
  }

  it("and learns its zone from the launch, unless that may still be refused or there are several", () => {
    const launchedIn = (zone) => claim(4, [{ type: "Launched", status: "True" }], zone);
    expect(diagnose(5, { claims: [launchedIn("us-east-1b")] }).zone).toBe("us-east-1b");
    expect(diagnose(5, { claims: [claim(4, [], "us-east-1b")] }).zone).toBeUndefined();
    expect(diagnose(5, { claims: [launchedIn("us-east-1b"), launchedIn("us-east-1c")] }).zone).toBeUndefined();
  });
});

describe("a pod with no node fails", () => {
  for (const [when, age, status, code, words] of [
    [
      "when AWS has no capacity",
      9,
      { events: [gaveUp("")], capacityErrors: [capacityError("InsufficientInstanceCapacity", 3)] },
      "no_capacity",
      "AWS has no capacity for r8g.4xlarge",
    ],
    [
      "when a quota is reached",
      9,
      { events: [gaveUp("")], capacityErrors: [capacityError("VcpuLimitExceeded", 3)] },
      "quota_exceeded",
      "VcpuLimitExceeded",
    ],
    [
      "when a claim tells of a quota",
      9,
      { claims: [claim(5, launchError("VCPULimitExceeded", "over the quota"))] },
      "quota_exceeded",
      "over the quota",
    ],
    [
      "when the subnets are full",
      9,
      { events: [gaveUp("")], capacityErrors: [capacityError("InsufficientFreeAddressesInSubnet", 3)] },
      "no_capacity",
      "no free addresses",
    ],
    [
      "when Karpenter stops trying without a word",
      50,
      { events: [nominated(48)], capacityErrors: [capacityError("InsufficientInstanceCapacity", 40)] },
      "no_capacity",
      "InsufficientInstanceCapacity",
    ],
    [
      "when no zone offers the type",
      3,
      { events: [gaveUp("no instance type has the required offering, requirements=x")] },
      "no_capacity",
      "required offering",
    ],
    [
      "when Karpenter leaves its pool out, and tells the pod only of the others",
      70,
      {
        events: [gaveUp("")],
        poolEvents: [karpenter("NoCompatibleInstanceTypes", "NodePool requirements filtered out all", 30)],
      },
      "no_capacity",
      "AWS has no capacity for r8g.4xlarge",
    ],
    [
      "when it does not fit the type",
      3,
      { events: [gaveUp("no instance type has enough resources, requirements=x")] },
      "unschedulable",
      "node: no instance type has enough resources",
    ],
    [
      "when AWS keeps refusing the launch",
      90,
      { claims: [claim(85, launchError("Unauthorized", "a service control policy"))] },
      "unschedulable",
      "a service control policy",
    ],
    ["when its pool is missing", 1, { pool: undefined }, "unschedulable", "NodePool pool is missing"],
    [
      "when its pool stays not ready",
      130,
      { pool: pool("False", "NodeClassReady=False") },
      "unschedulable",
      "NodeClassReady=False",
    ],
    ["when Karpenter never answers", 130, {}, "unschedulable", "0/2 nodes are available"],
  ]) {
    it(when, () => {
      expect(diagnose(age, status).failure).toMatchObject({
        code: `runtime.${code}`,
        problem: expect.stringContaining(words),
      });
    });
  }
});
