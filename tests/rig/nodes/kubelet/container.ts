import type { V1Container, V1ContainerState, V1ContainerStatus } from "@kubernetes/client-node";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { signalGroup, spawnTethered, type Tethered } from "../../support/process";
import { type PodContext, Waiting } from "./context";
import { passes, type Target, probeResults } from "./handlers";
import { ContainerLog } from "./logs";
import { prepare, type Prepared } from "./prepare";

const MAX_BACKOFF_MS = 300_000;
const MIN_GRACE_MS = 2000;

/** One container of a pod, through all its restarts. */
export class Container {
  readonly status: V1ContainerStatus;
  /** The log of each run so far. */
  readonly logs: ContainerLog[] = [];
  private current?: Tethered & Target & { killedFor?: string };
  private readonly stopped = new AbortController();

  constructor(
    private readonly context: PodContext,
    readonly spec: V1Container,
    private readonly onChange: () => void,
  ) {
    const reason = context.pod.spec.initContainers ? "PodInitializing" : "ContainerCreating";
    const { name, image = "" } = spec;
    this.status = {
      name,
      image,
      imageID: "",
      ready: false,
      started: false,
      restartCount: 0,
      state: { waiting: { reason } },
    };
  }

  get pid(): number | undefined {
    return this.current?.sandbox.pid();
  }

  get succeeded(): boolean {
    return this.status.state?.terminated?.exitCode === 0;
  }

  /** Resolves when the container has ended for good. */
  async run(restartPolicy = "Always"): Promise<void> {
    for (let failures = 0; !this.stopped.signal.aborted; failures++) {
      const prepared = await this.prepare(failures);
      if (this.stopped.signal.aborted) return;
      if (!prepared) continue;
      const state = await this.runOnce(prepared);
      const restarts =
        restartPolicy === "Always" || (restartPolicy === "OnFailure" && state.terminated?.exitCode !== 0);
      if (!restarts || this.stopped.signal.aborted) return this.update({ state });

      const message = `back-off restarting failed container=${this.spec.name} pod=${this.context.pod.metadata.name}`;
      this.update({ lastState: state, state: { waiting: { reason: "CrashLoopBackOff", message } } });
      await this.backOff(failures);
    }
  }

  async stop(graceSeconds: number): Promise<void> {
    this.stopped.abort();
    await this.endProcess(graceSeconds);
  }

  killForMemory(): void {
    if (!this.current) return;
    this.current.killedFor = "OOMKilled";
    signalGroup(this.current.child, "SIGKILL");
  }

  private async prepare(failures: number): Promise<Prepared | undefined> {
    const { host, pod } = this.context;
    try {
      return await prepare(this.context, this.spec, `${this.spec.name}.${this.logs.length}`);
    } catch (error) {
      const { message } = error as Error;
      const reason = error instanceof Waiting ? error.reason : "CreateContainerError";
      this.update({ state: { waiting: { reason, message } } });
      await host.events.record("Pod", pod, { reason: "Failed", message: `Error: ${message}` });
      await this.backOff(0);
      if (reason === "ErrImagePull") {
        const waiting = {
          reason: "ImagePullBackOff",
          message: `Back-off pulling image "${this.spec.image}": ${reason}: ${message}`,
        };
        this.update({ state: { waiting } });
        await this.backOff(failures);
      }
      return undefined;
    }
  }

  private async runOnce({ sandbox, command, imageId, terminationLog }: Prepared): Promise<V1ContainerState> {
    const { dir, ip, pod } = this.context;
    const restartCount = this.logs.length;
    const log = new ContainerLog(join(dir, `${this.spec.name}.${restartCount}.log`));
    const containerID = `rig://${pod.metadata.uid}-${this.spec.name}-${restartCount}`;
    const startedAt = new Date();
    const ended = new AbortController();

    const tethered = spawnTethered(sandbox.start(command), log.path, { cwd: dir, env: { PATH: process.env.PATH } });
    this.current = { ...tethered, ip, sandbox, container: this.spec };
    const exitsWithin = (ms: number) => Promise.race([tethered.exited.then(() => true), sleep(ms, false)]);
    // A container that is reported as running can be signalled.
    for (let attempt = 0; attempt < 1000 && !sandbox.pid(); attempt++) if (await exitsWithin(10)) break;
    this.logs.push(log);
    this.update({ state: { running: { startedAt } }, restartCount, containerID, imageID: imageId });
    void this.probe(this.current, ended.signal);
    const exitCode = await tethered.exited;
    ended.abort();
    log.close();
    const reason = this.current.killedFor ?? (exitCode === 0 ? "Completed" : "Error");
    this.current = undefined;
    Object.assign(this.status, { ready: false, started: false });

    let message = readFileSync(terminationLog).subarray(-4096).toString();
    if (!message && exitCode !== 0 && this.spec.terminationMessagePolicy === "FallbackToLogsOnError") {
      message = log.tail(80).subarray(-2048).toString();
    }
    return {
      terminated: { exitCode, reason, message: message || undefined, startedAt, finishedAt: new Date(), containerID },
    };
  }

  private async probe(target: Target, ended: AbortSignal): Promise<void> {
    const { startupProbe, readinessProbe, livenessProbe } = this.spec;
    for await (const passed of startupProbe ? probeResults(startupProbe, target, ended) : []) {
      if (passed) break;
      return this.failProbe("Startup");
    }
    if (ended.aborted) return;
    this.update({ started: true, ready: !readinessProbe });
    void (async () => {
      for await (const ready of readinessProbe ? probeResults(readinessProbe, target, ended) : []) {
        if (ready !== this.status.ready) this.update({ ready });
      }
    })();
    for await (const passed of livenessProbe ? probeResults(livenessProbe, target, ended) : []) {
      if (!passed) return this.failProbe("Liveness");
    }
  }

  private async failProbe(kind: string): Promise<void> {
    const { host, pod } = this.context;
    void host.events.record("Pod", pod, { reason: "Unhealthy", message: `${kind} probe failed` });
    await this.endProcess(pod.spec.terminationGracePeriodSeconds ?? 30);
  }

  /** The preStop hook, then SIGTERM to the main process, and SIGKILL to all once the grace period is over. */
  private async endProcess(graceSeconds: number): Promise<void> {
    const { current } = this;
    if (!current) return;
    const deadline = Date.now() + graceSeconds * 1000;
    const exitsWithin = (ms: number) => Promise.race([current.exited.then(() => true), sleep(ms, false)]);
    if (graceSeconds > 0) {
      while (!current.sandbox.pid() && Date.now() < deadline) if (await exitsWithin(20)) return;
      const hook = this.spec.lifecycle?.preStop;
      if (hook) await Promise.race([current.exited, passes(hook, current, AbortSignal.timeout(graceSeconds * 1000))]);
      if (this.current === current) terminate(current.sandbox.pid());
      await exitsWithin(Math.max(deadline - Date.now(), MIN_GRACE_MS));
    }
    signalGroup(current.child, "SIGKILL");
    await current.exited;
  }

  private async backOff(failures: number): Promise<void> {
    const ms = Math.min(this.context.host.settings.restartBackoffMs * 2 ** failures, MAX_BACKOFF_MS);
    await sleep(ms, undefined, { signal: this.stopped.signal }).catch(() => undefined);
  }

  private update(changes: Partial<V1ContainerStatus>): void {
    Object.assign(this.status, changes);
    this.onChange();
  }
}

function terminate(pid: number | undefined): void {
  try {
    if (pid) process.kill(pid, "SIGTERM");
  } catch {
    // It has just ended.
  }
}
