import { expect } from "expect";
import { allocatable } from "../../../../../provider/backends/eks/runtimes/nodes/allocatable";
import { daemonOverhead } from "../../../../../provider/backends/eks/runtimes/nodes/daemons";
import { parseQuantity } from "../../../../../provider/backends/eks/kube/quantities";
import { podSize } from "../../../../../provider/backends/eks/runtimes/nodes/sizing";

const instance = (architecture, vcpus, memoryMiB, networkInterfaces, addressesPerInterface) => ({
  architecture,
  vcpus,
  memoryMiB,
  networkInterfaces,
  addressesPerInterface,
});
const m5large = instance("amd64", 2, 8192, 3, 10);
const c8glarge = instance("arm64", 2, 4096, 3, 10);
const labels = { "pulumi-sail/profile": "etl" };

const daemon = (spec = {}, requests = { cpu: "100m", memory: "200Mi" }) => ({
  tolerations: [{ operator: "Exists" }],
  containers: [{ name: "main", resources: { requests } }],
  ...spec,
});
const requiring = (...matchExpressions) => ({
  affinity: {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
  },
});
const sized = (facts) =>
  podSize({ role: "worker", instanceType: "c8g.large", instance: c8glarge, labels, daemons: [], ...facts });

describe("what a node can give", () => {
  // The expected figures are those of the instance type reference in Karpenter's documentation.
  for (const [name, type, expected] of [
    ["m5.large", m5large, { milliCpu: 1930, memoryMiB: 6903 }],
    ["c8g.large", c8glarge, { milliCpu: 1930, memoryMiB: 3055 }],
    ["r8g.4xlarge", instance("arm64", 16, 131_072, 8, 30), { milliCpu: 15_890, memoryMiB: 118_253 }],
  ]) {
    it(`agrees with Karpenter on ${name}`, () => expect(allocatable(type)).toEqual(expected));
  }

  it("honours the node class's reservations and eviction thresholds", () => {
    const kubelet = {
      kubeReserved: { cpu: "200m", memory: "1Gi" },
      systemReserved: { cpu: "0.1", memory: "100Mi" },
      evictionHard: { "memory.available": "10%" },
    };
    expect(allocatable(m5large, kubelet)).toEqual({ milliCpu: 1700, memoryMiB: Math.floor(7577 * 0.9 - 1124) });
  });

  it("reserves memory for each pod that a raised maxPods allows", () => {
    expect(allocatable(m5large, { maxPods: 110 }).memoryMiB).toBe(6903 - 11 * (110 - 29));
  });

  it("errs on the small side when a reservation is an expression", () => {
    const { memoryMiB } = allocatable(m5large, { kubeReserved: { memory: "11 * max_pods + 255" } });
    expect(memoryMiB).toBeLessThan(6903);
    expect(memoryMiB).toBeGreaterThan(6000);
  });

  it("reads every form of a quantity", () => {
    const texts = ["250m", "2", "1.5Gi", "128M", "1e3", "5k", ".5", "lots"];
    expect(texts.map(parseQuantity)).toEqual([0.25, 2, 1.5 * 2 ** 30, 128e6, 1000, 5000, 0.5, undefined]);
  });
});

describe("what DaemonSets take", () => {
  const counts = (spec) => daemonOverhead([daemon(spec)], { ...labels, "kubernetes.io/os": "linux" }).milliCpu > 0;

  it("counts only those that tolerate the profile's taint", () => {
    const taint = { key: "pulumi-sail/profile", effect: "NoSchedule" };
    expect(counts({})).toBe(true);
    expect(counts({ tolerations: [{ ...taint, value: "etl" }] })).toBe(true);
    expect(counts({ tolerations: [{ ...taint, value: "other" }] })).toBe(false);
    expect(counts({ tolerations: [{ operator: "Exists", effect: "NoExecute" }] })).toBe(false);
    expect(counts({ tolerations: undefined })).toBe(false);
  });

  it("leaves out those that are bound to other nodes", () => {
    expect(counts({ nodeSelector: { "kubernetes.io/os": "windows" } })).toBe(false);
    expect(counts({ nodeSelector: { "eks.amazonaws.com/nodegroup": "management" } })).toBe(false);
    expect(counts(requiring({ key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: ["fargate"] }))).toBe(
      true,
    );
  });

  it("counts one that depends on a label which only the launch decides", () => {
    expect(counts({ nodeSelector: { "topology.kubernetes.io/zone": "us-east-1a" } })).toBe(true);
  });

  it("counts sidecars, the largest init container, and a limit that stands for a request", () => {
    const initContainers = [
      { name: "setup", resources: { requests: { cpu: "1" } } },
      { name: "sidecar", restartPolicy: "Always", resources: { limits: { memory: "50Mi" } } },
    ];
    expect(daemonOverhead([daemon({ initContainers })], labels)).toEqual({ milliCpu: 1000, memoryMiB: 250 });
  });
});

describe("a Sail pod's size", () => {
  it("fits beside the DaemonSets and a placeholder, and leaves no room for a second", () => {
    const { milliCpu, memoryMiB } = sized({ daemons: [daemon()] });
    expect(milliCpu + 100 + 10).toBeLessThanOrEqual(1930);
    expect(memoryMiB + 200 + 16).toBeLessThanOrEqual(3055);
    expect(memoryMiB).toBeGreaterThan(3055 * 0.85);
  });

  it("refuses an instance type that has too little left, and names the field", () => {
    const daemons = [daemon({}, { cpu: "10m", memory: "2600Mi" })];
    expect(() => sized({ daemons })).toThrow(
      /worker\.instanceType: .*c8g\.large has .* 344 MiB left.*instance_too_small/,
    );
  });
});
