// How a runtime's record follows what its launcher finds.
import type { Inspection } from "../../backends/launcher";
import { stopReasons } from "../../model/runtimes/stop-reasons";
import type { Instance } from "../../model/records";
import { atStep, type StopReason, type RuntimeRecord } from "../../model/runtimes/record";
import { withWorkerCount } from "../../model/runtimes/worker-counts";
import type { RunnerStatus } from "../../runner/contract";

function withRunner(runtime: RuntimeRecord, { runner, server }: Inspection): RuntimeRecord {
  const { notebook, workload } = runtime;
  if (notebook && server && runner?.serving) return { ...runtime, notebook: { ...notebook, server } };
  if (workload.kind !== "job" || !runner) return runtime;
  const { attempts, step, stopped, failure, exitCode } = runner;
  // Any other code is the runner's own, and not the job's.
  const isJobsOwn = step === "ended" && !stopped && (!failure || failure.code === "run.failed");
  return { ...runtime, runner: { attempts, exitCode: isJobsOwn ? exitCode : undefined } };
}

function onMachine(runtime: RuntimeRecord, instance: Instance | undefined): RuntimeRecord {
  const { size } = runtime;
  return instance ? { ...runtime, size: { ...size, driver: { ...size.driver, instance } } } : runtime;
}

export function following(
  runtime: RuntimeRecord,
  found: Inspection,
  machine: Instance | undefined,
  now: number,
): RuntimeRecord {
  const counted = withWorkerCount(onMachine(runtime, machine), found.workers, now);
  const next = { ...withRunner(counted, found), facts: { ...runtime.facts, ...found.facts } };
  if (runtime.state !== "starting") return next;
  if (found.status === "starting") return { ...atStep(next, found.step, now), detail: found.detail };
  if (found.status === "listening") return { ...atStep(next, "running", now), state: "running", engine: found.address };
  return next;
}

/** Why a runtime ends, if its runner has. */
export function runnerStopReason(
  { workload }: RuntimeRecord,
  runner: RunnerStatus | undefined,
): StopReason | undefined {
  if (runner?.step !== "ended") return undefined;
  if (runner.failure) return runner.failure;
  if (runner.stopped) return stopReasons.runnerStopped;
  if (workload.kind !== "job") return stopReasons.serverClosed;
  return runner.exitCode === 0 ? stopReasons.succeeded : stopReasons.runnerLost;
}
