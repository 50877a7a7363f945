import type { V1PodStatus } from "@kubernetes/client-node";
import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ignoreRace } from "../../kube/client";
import { LOOPBACK } from "../../support/http";
import { isSidecar } from "../resources";
import { Container } from "./container";
import type { Pod, PodContext } from "./context";
import { writeVolumes } from "./volumes";

/** One pod, from its binding to its deletion. */
export class RunningPod {
  private readonly containers: Container[];
  hasEnded = false;
  private readonly init: Container[];
  private readonly main: Container[];
  private readonly startTime = new Date();
  private readonly transitions = new Map<string, { status: string; lastTransitionTime: Date }>();
  private readonly finished: Promise<void>;
  private publishing: Promise<unknown> = Promise.resolve();
  private published = "";
  private initialized: boolean;
  private stopGrace = Infinity;
  private failure?: { reason: string; message: string };
  private deleting = false;
  private nodeExists = true;

  constructor(
    readonly context: PodContext,
    private readonly report: (error: unknown) => void,
  ) {
    const { initContainers = [], containers } = context.pod.spec;
    [this.init, this.main] = [initContainers, containers].map((specs) =>
      specs.map((spec) => new Container(context, spec, () => this.publish())),
    );
    this.containers = [...this.init, ...this.main];
    this.initialized = this.init.length === 0;
    mkdirSync(context.dir, { recursive: true });
    this.finished = this.run()
      .catch(report)
      .then(() => this.finish());
  }

  /** Acts on the pod as the API server now has it. */
  sync({ metadata, spec }: Pod, nodeExists: boolean): void {
    this.nodeExists = nodeExists;
    const deadlineMs = (spec.activeDeadlineSeconds ?? Infinity) * 1000;
    if (metadata.deletionTimestamp || !nodeExists) {
      this.stop(nodeExists ? (metadata.deletionGracePeriodSeconds ?? 0) : 0);
      if (!this.deleting) void this.finished.then(() => this.delete()).catch(this.report);
      this.deleting = true;
    } else if (!this.hasEnded && Date.now() - this.startTime.getTime() > deadlineMs) {
      this.failure = {
        reason: "DeadlineExceeded",
        message: "Pod was active on the node longer than the specified deadline",
      };
      this.stop(spec.terminationGracePeriodSeconds ?? 30);
    }
  }

  /** As a kubelet does when its node runs short: no grace, and the pod stays, as Failed. */
  evict(message: string): void {
    if (this.hasEnded) return;
    this.failure = { reason: "Evicted", message };
    this.stop(0);
  }

  /** Without a name, the first container that is not an init container. */
  container(name?: string): Container | undefined {
    return name ? this.containers.find(({ spec }) => spec.name === name) : this.main[0];
  }

  /** A second call can only shorten the grace period. */
  stop(graceSeconds: number): void {
    if (graceSeconds >= this.stopGrace) return;
    this.stopGrace = graceSeconds;
    for (const container of this.containers) void container.stop(graceSeconds).catch(this.report);
  }

  private get stopping(): boolean {
    return this.stopGrace !== Infinity;
  }

  private async run(): Promise<void> {
    const { restartPolicy, terminationGracePeriodSeconds = 30 } = this.context.pod.spec;
    const sidecars: Promise<void>[] = [];
    this.publish();
    await this.mountVolumes();
    for (const container of this.init) {
      if (isSidecar(container.spec)) {
        sidecars.push(container.run());
        while (!container.status.started && !this.stopping) await sleep(50);
        continue;
      }
      await container.run(restartPolicy === "Never" ? "Never" : "OnFailure");
      container.status.ready = container.succeeded;
      if (!container.succeeded) this.stop(terminationGracePeriodSeconds);
    }
    this.initialized ||= !this.stopping;
    await Promise.all(this.main.map((container) => container.run(restartPolicy)));
    this.stop(terminationGracePeriodSeconds);
    await Promise.all(sidecars);
  }

  private async mountVolumes(): Promise<void> {
    const { host, pod } = this.context;
    while (!this.stopping) {
      try {
        return await writeVolumes(this.context);
      } catch (error) {
        await host.events.record("Pod", pod, { reason: "FailedMount", message: (error as Error).message });
        await sleep(500);
      }
    }
  }

  private async finish(): Promise<void> {
    this.hasEnded = true;
    this.publish();
    await this.publishing;
    // The logs stay, for whoever looks into a failed test. Node's own `rm` is far slower on an environment's files.
    execFile("rm", ["-rf", join(this.context.dir, "files")], (error) => error && this.report(error));
  }

  private get path(): string {
    const { namespace, name } = this.context.pod.metadata;
    return `/api/v1/namespaces/${namespace}/pods/${name}`;
  }

  private async delete(): Promise<void> {
    const { host, pod } = this.context;
    await host.kube
      .delete(this.path, { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } })
      .catch(ignoreRace);
  }

  /** Writes go one at a time, so that an older status never lands on a newer one. */
  private publish(): void {
    const { host, pod } = this.context;
    this.publishing = this.publishing
      .then(async () => {
        // A kubelet goes with its node, so nobody reports how the containers there ended.
        if (!this.nodeExists) return;
        // The uid keeps the status off a new pod of the same name.
        const changes = { metadata: { uid: pod.metadata.uid }, status: this.status() };
        if (JSON.stringify(changes) === this.published) return;
        this.published = JSON.stringify(changes);
        await host.kube.patch(`${this.path}/status`, changes, "strategic-merge").catch(ignoreRace);
      })
      .catch(this.report);
  }

  private status(): V1PodStatus {
    const { ip } = this.context;
    const ready = !this.hasEnded && this.containers.every(({ status }) => status.ready);
    const conditions = Object.entries({ Initialized: this.initialized, ContainersReady: ready, Ready: ready });
    return {
      phase: this.phase(),
      ...(this.hasEnded && this.failure),
      startTime: this.startTime,
      hostIP: LOOPBACK,
      podIP: ip,
      podIPs: [{ ip }],
      conditions: conditions.map(([type, holds]) => ({ type, ...this.transition(type, holds ? "True" : "False") })),
      initContainerStatuses: this.init.map(({ status }) => status),
      containerStatuses: this.main.map(({ status }) => status),
    };
  }

  private phase(): string {
    if (this.hasEnded) return !this.failure && this.main.every(({ succeeded }) => succeeded) ? "Succeeded" : "Failed";
    return this.main.every(({ logs }) => logs.length > 0) ? "Running" : "Pending";
  }

  private transition(type: string, status: string) {
    if (this.transitions.get(type)?.status !== status)
      this.transitions.set(type, { status, lastTransitionTime: new Date() });
    return this.transitions.get(type)!;
  }
}
