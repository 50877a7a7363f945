import { expect } from "expect";
import { terminationOf, nodeLoss, setupFailure } from "../../../../../provider/backends/eks/runtimes/pods/health";

const NOW = Date.parse("2030-01-01T12:00:00Z");

function pod(state, { scheduledFor = 1, conditions = [], ...status } = {}) {
  const scheduled = { type: "PodScheduled", lastTransitionTime: new Date(NOW - scheduledFor * 1000).toISOString() };
  return {
    metadata: {},
    spec: { nodeName: "node-a", containers: [{ name: "driver", resources: { limits: { memory: "2700Mi" } } }] },
    status: { conditions: [scheduled, ...conditions], containerStatuses: [{ name: "driver", state }], ...status },
  };
}
const told = (failure) => failure && `${failure.problem} ${failure.fix} [${failure.code}]`;

describe("the end of a pod", () => {
  const ended = (...args) => told(terminationOf(pod(...args), "driver"));

  it("is not seen in one that runs", () => expect(ended({ running: {} })).toBeUndefined());

  it("names the memory that it ran out of, and the field to change", () => {
    expect(ended({ terminated: { exitCode: 137, reason: "OOMKilled" } })).toMatch(
      /2700Mi.*driver\.instanceType.*out_of_memory/,
    );
  });

  it("puts an eviction from a node that is short of memory down to that too", () => {
    const message = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 91Mi. ";
    expect(ended({ terminated: { exitCode: 137 } }, { phase: "Failed", reason: "Evicted", message })).toMatch(
      /ran out of memory.*2700Mi.*evicted from node-a.*driver\.instanceType.*out_of_memory/,
    );
  });

  it("names memory as the likely cause of a kill for which no reason is given, and of no other exit", () => {
    const exit = (exitCode) => ended({ terminated: { exitCode, reason: "Error" } }, { phase: "Failed" });
    expect(exit(137)).toMatch(/most likely for lack of memory.*driver\.instanceType/);
    expect(exit(139)).not.toContain("memory");
  });

  it("points at the volume when a full disk evicted it", () => {
    const status = { phase: "Failed", reason: "Evicted", message: "The node was low on resource: ephemeral-storage." };
    expect(ended({ terminated: { exitCode: 137 } }, status)).toMatch(/evicted from node-a.*driver\.volume\.sizeGiB/);
  });

  it("tells an eviction from the exit that it caused", () => {
    const conditions = [{ type: "DisruptionTarget", status: "True", message: "Eviction API: evicting" }];
    expect(ended({ terminated: { exitCode: 0 } }, { conditions })).toContain("Eviction API: evicting");
  });

  it("is not put down to a signal until the kubelet has had its say", () => {
    const terminated = { exitCode: 137, reason: "Error" };
    expect(ended({ terminated }, { phase: "Running" })).toBeUndefined();
    expect(ended({ terminated }, { phase: "Failed" })).toContain("exit code 137");
  });

  it("says that an image needs Python", () => {
    const terminated = { exitCode: 128, reason: "StartError", message: 'exec: "python3": executable file not found' };
    expect(ended({ terminated })).toMatch(/executable file not found.*python3 on its PATH/);
  });

  it("follows from the loss of its node, but not from a node that merely is not ready", () => {
    const node = (status) => ({ status: { conditions: [{ type: "Ready", status }] } });
    const lost = (found) => told(nodeLoss(pod({ running: {} }), "driver", found));
    expect(lost(undefined)).toContain("node-a is gone");
    expect(lost(node("Unknown"))).toContain("node-a has stopped answering");
    expect(lost(node("False"))).toBeUndefined();
  });
});

describe("a container that does not start", () => {
  const failure = (waiting, scheduledFor, events = []) =>
    told(setupFailure(pod({ waiting }, { scheduledFor }), "driver", events, NOW));

  it("fails at once when its image is missing or forbidden", () => {
    expect(failure({ reason: "ErrImagePull", message: "403 Forbidden" }, 1)).toMatch(
      /403 Forbidden.*image_pull_failed/,
    );
    const events = [{ message: 'Failed to pull image "x": not found' }];
    expect(failure({ reason: "ImagePullBackOff", message: "Back-off" }, 1, events)).toContain("not found");
  });

  it("outwaits a registry's throttling, for a while", () => {
    const waiting = { reason: "ErrImagePull", message: "429 toomanyrequests: Rate exceeded" };
    expect(failure(waiting, 30)).toBeUndefined();
    expect(failure(waiting, 120)).toContain("Rate exceeded");
  });

  it("outwaits a slow pull, but not a network that never comes up", () => {
    const waiting = { reason: "ContainerCreating" };
    const noAddress = { type: "Warning", reason: "FailedCreatePodSandBox", message: "failed to assign an IP address" };
    expect(failure(waiting, 900, [{ type: "Normal", reason: "Pulling" }, noAddress])).toBeUndefined();
    expect(failure(waiting, 20, [noAddress])).toBeUndefined();
    expect(failure(waiting, 200, [noAddress])).toContain("failed to assign an IP address");
  });
});
