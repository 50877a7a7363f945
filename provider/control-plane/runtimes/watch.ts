import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../../model/durations";
import { SailError } from "../../model/errors";
import type { Id } from "../../model/ids";
import { type RuntimeRecord, stopping, type StopReason } from "../../model/runtimes/record";
import { stopReasons } from "../../model/runtimes/stop-reasons";
import { notFound } from "../../resources/messages";
import type { ClusterContext } from "../context";
import { reviveGateway } from "../reconcile/revive";
import { stepsOf } from "../sessions/summary";
import { historyAddress, runtimeAddress } from "./keys";

const MAX_POLL_MS = 1000;
const REMIND_MS = 15_000;

/** Throws unless the cluster exists. The records of a local one are stale while its gateway is down. */
export async function requireCluster(context: ClusterContext, cluster: Id<"cluster">): Promise<void> {
  if (!(await context.store.resources().get(cluster))) throw notFound(cluster);
  await reviveGateway(context, cluster);
}

/** A runtime, active or remembered. In this order, one that is moving to the history is not missed. */
export async function findRuntime(
  { store }: ClusterContext,
  cluster: string,
  key: string,
): Promise<RuntimeRecord | undefined> {
  return (
    (await store.runtimes.get(runtimeAddress(cluster, key))) ?? (await store.runtimes.get(historyAddress(cluster, key)))
  )?.value;
}

/** The active runtimes of a cluster, oldest first. With `withEnded`, also those that are remembered. */
export async function allRuntimes(
  context: ClusterContext,
  cluster: Id<"cluster">,
  withEnded: boolean,
): Promise<RuntimeRecord[]> {
  await requireCluster(context, cluster);
  const byKey = new Map<string, RuntimeRecord>();
  // In this order, a runtime that is moving to the history is not missed.
  for (const kind of withEnded ? ["runtime", "history"] : ["runtime"]) {
    for (const { value } of await context.store.runtimes.list({ cluster: cluster.key, kind }))
      byKey.set(value.key, value);
  }
  return [...byKey.values()].sort((one, other) => one.createdAt - other.createdAt);
}

export interface Watch {
  readonly isOver: (runtime: RuntimeRecord) => boolean;
  /** Epoch milliseconds. */
  readonly deadline: number;
  /** Runs after each look, the last included. */
  readonly onLook?: (runtime: RuntimeRecord) => Promise<void>;
}

/** Follows a runtime and reports each step of its start with its time, until `isOver` or until it has stopped. */
export async function watchRuntime(
  context: ClusterContext,
  cluster: Id<"cluster">,
  first: RuntimeRecord,
  watch: Watch,
): Promise<RuntimeRecord> {
  const start = Date.now();
  let [runtime, reported, remindAt] = [first, first.steps.length - 1, start + REMIND_MS];
  for (;;) {
    const steps = stepsOf(runtime, Date.now());
    for (const { step, seconds } of steps.slice(reported, -1)) {
      if (step !== "running") context.settings.progress(`${step}: ${seconds.toFixed(1)}s`);
    }
    reported = steps.length - 1;
    await watch.onLook?.(runtime);
    if (runtime.state === "stopped" || watch.isOver(runtime)) return runtime;

    const awaited = `the step "${steps.at(-1)?.step}" of ${runtime.key}${runtime.detail ? `: ${runtime.detail}` : ""}`;
    if (Date.now() > watch.deadline) {
      const problem = `Waited ${formatDuration((Date.now() - start) / 1000)} for ${awaited}.`;
      throw new SailError("wait.timeout", {
        problem,
        fix: "`sailctl profiles` shows whether the cluster is ready, and why not.",
      });
    }
    if (Date.now() > remindAt) {
      if (runtime.state !== "running") context.settings.progress(`Waiting for ${awaited}`);
      remindAt = Date.now() + REMIND_MS;
    }
    // The workload's time runs on while its gateway is down.
    await reviveGateway(context, cluster);
    await sleep(Math.min(100 + (Date.now() - start) / 50, MAX_POLL_MS));
    runtime = (await findRuntime(context, cluster.key, runtime.key)) ?? {
      ...stopping(runtime, stopReasons.recordLost, Date.now()),
      state: "stopped",
    };
  }
}

/** Asks the gateway to stop a runtime, and waits until its compute is gone. One that has ended is left as it is. */
export async function stopRuntime(
  context: ClusterContext,
  cluster: Id<"cluster">,
  runtime: RuntimeRecord,
  ending: StopReason,
): Promise<RuntimeRecord> {
  await context.store.runtimes.mutate(
    runtimeAddress(cluster.key, runtime.key),
    (current) => current && stopping(current, ending, Date.now()),
  );
  return watchRuntime(context, cluster, runtime, {
    isOver: () => false,
    deadline: Date.now() + context.settings.waitMs,
  });
}
