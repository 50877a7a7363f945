import { messageOf } from "../../../model/errors";
import { RUNNER_STOP_SECONDS, type RunnerStatus } from "../../../runner/contract";
import type { DocumentStore } from "../../backend";
import type { EngineRef, Failure, Inspection } from "../../launcher";
import { type OutputText, READ_BYTES, type Stretch, textFrom } from "../../output-text";
import { NOTEBOOK_PORT, RUNNER_PORT } from "./names";
import { endOffset, extended, keepOutput, KEPT_BYTES, NO_OUTPUT, outputAddress } from "./output";
import { stateOf } from "./pods/health";
import { askRunner, type RunnerReport, type RunnerRequest } from "./runner-client";
import type { Pod } from "../kube/shapes";

/** A pod that is short of memory can be slow for a good while, and recover. */
const UNREACHABLE_MS = 180_000;

/** How long the deletion of a pod waits. */
const STOP_PATIENCE_MS = {
  /** From the request to stop. */
  forEnd: (RUNNER_STOP_SECONDS + 5) * 1000,
  /** From the first request that got no answer. The pod's own SIGTERM lets a notebook save too. */
  forAnswer: 3000,
  /** From the runner's end, for someone who follows a run to fetch what is too much to keep. */
  forReader: 5000,
};

export type RunnerFindings = Pick<Inspection, "runner" | "server"> & { readonly failure?: Failure };

interface Watch {
  readonly group: string;
  readonly host: string;
  /** A copy of the last output, for when the pod is killed or its node is lost. */
  tail: Stretch;
  readTo: number;
  status?: RunnerStatus;
  silentSince?: number;
  stopAskedAt?: number;
  endedAt?: number;
  isOver?: boolean;
  isKept?: boolean;
}

/** The address of a driver that has a runner beside it, while its container runs. */
function runnerHost(driver: Pod | undefined): string | undefined {
  const hasPort = driver?.spec.containers.some(({ ports }) =>
    ports?.some((port) => port.containerPort === RUNNER_PORT),
  );
  return driver && hasPort && stateOf(driver, "driver")?.running ? driver.status?.podIP : undefined;
}

/** An end that the pod brought about says nothing of the work. The pod's own status is about to give the cause. */
function statusIn({ status, stopping, ended, exitCode }: RunnerReport): RunnerStatus | undefined {
  if (stopping) return undefined;
  if (status?.step === "ended" || !ended) return status;
  const problem = `The runner ended without a result, with exit code ${exitCode}.`;
  const failure = { code: "runner.crashed", problem, fix: "See its logs. It may have run out of memory." };
  return { step: "ended", attempts: status?.attempts ?? 0, exitCode, failure };
}

function unreachable(host: string, error: unknown): Failure {
  return {
    code: "runtime.unreachable",
    problem: `The gateway cannot reach the runner at ${host}:${RUNNER_PORT}: ${messageOf(error)}.`,
    fix: "Its node may be failing, or a security group or a network policy may be in the way.",
  };
}

/** The runners in drivers' pods. What it remembers is a cache, which a new gateway fills again from the pods. */
export class Runners {
  private readonly watches = new Map<string, Watch>();

  constructor(
    private readonly records: DocumentStore,
    private readonly cluster: string,
  ) {}

  /**
   * Starts the runner unless it has been, and tells how it is doing. Call it only once the runtime is running: until
   * then a lost pod is replaced, which would run a job twice.
   */
  async follow(engine: EngineRef, driver: Pod): Promise<RunnerFindings> {
    const watch = this.watchOf(engine, driver);
    if (!watch) return {};
    try {
      const runner = statusIn(await this.tell(engine, watch, "start"));
      watch.silentSince = undefined;
      return { runner, server: runner?.serving && { host: watch.host, port: NOTEBOOK_PORT } };
    } catch (error) {
      watch.silentSince ??= Date.now();
      return Date.now() - watch.silentSince > UNREACHABLE_MS ? { failure: unreachable(watch.host, error) } : {};
    }
  }

  /** Ends the runner and keeps its output. Returns whether the pod may go, which within a bounded time it may. */
  async finish(engine: EngineRef, driver: Pod | undefined, onEnd?: (status: RunnerStatus) => void): Promise<boolean> {
    const watch = this.watchOf(engine, driver);
    if (!watch) return true;
    watch.isOver ||= !runnerHost(driver) || (await this.hasEnded(engine, watch));
    if (!watch.isOver) return false;
    if (watch.status) onEnd?.(watch.status);
    if (watch.isKept || watch.tail.data.length === 0) return true;
    try {
      await keepOutput(this.records, this.cluster, engine, watch.tail);
      watch.isKept = true;
    } catch (error) {
      // A full quota must not keep compute running. The next call tries again.
      console.error(`Could not keep the output of ${engine.key}: ${messageOf(error)}`);
    }
    return true;
  }

  /** The output from the byte `from` on, or `undefined` if there is no such runner, or only its record is left. */
  async output(engine: EngineRef, from: number): Promise<OutputText | undefined> {
    const watch = this.watches.get(engine.key);
    if (watch?.group !== engine.group) return undefined;
    const isAtHand = watch.isOver || from >= watch.tail.start;
    const stretch = isAtHand
      ? watch.tail
      : (await askRunner(watch.host, engine.key, { from, limit: READ_BYTES })).output;
    const read = textFrom(stretch, from);
    watch.readTo = Math.max(watch.readTo, read.next);
    return read;
  }

  /** For a runtime whose pods are gone. */
  release({ key }: EngineRef): void {
    this.watches.delete(key);
  }

  forget(engine: EngineRef): Promise<void> {
    return this.records.delete(outputAddress(this.cluster, engine));
  }

  private watchOf({ key, group }: EngineRef, driver: Pod | undefined): Watch | undefined {
    const host = runnerHost(driver);
    if (host && !this.watches.has(key)) this.watches.set(key, { group, host, tail: NO_OUTPUT, readTo: 0 });
    return this.watches.get(key);
  }

  private async hasEnded(engine: EngineRef, watch: Watch): Promise<boolean> {
    const askedAt = (watch.stopAskedAt ??= Date.now());
    const report = await this.tell(engine, watch, "stop").catch(() => undefined);
    const now = Date.now();
    watch.silentSince = report ? undefined : (watch.silentSince ?? now);
    if (report?.ended) {
      return watch.readTo >= watch.tail.start || now - (watch.endedAt ??= now) > STOP_PATIENCE_MS.forReader;
    }
    return now - askedAt > STOP_PATIENCE_MS.forEnd || now - (watch.silentSince ?? now) > STOP_PATIENCE_MS.forAnswer;
  }

  private async tell({ key }: EngineRef, watch: Watch, action: RunnerRequest["action"]): Promise<RunnerReport> {
    const from = endOffset(watch.tail);
    const report = await askRunner(watch.host, key, { action, from, limit: KEPT_BYTES, tail: true });
    watch.tail = extended(watch.tail, report.output);
    watch.status = report.status;
    return report;
  }
}
