import fs from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SailError } from "../../model/errors";
import type { RuntimeRecord } from "../../model/runtimes";
import type { EngineRef, Failure, Inspection, Launch, Launcher } from "../launcher";
import { EngineStart } from "./engine-start";
import { type Layout, runtimeLog } from "./layout";
import { lastLines, trimLog } from "./logs";
import { accepts, LOOPBACK } from "./ports";
import { findProcesses, type Process, processWithId, signalGroup } from "./processes";
import { engineIn } from "./tags";

/** An idle engine ends at once on SIGINT. A busy one would first finish its query. */
const STOP_GRACE_MS = 2000;
const EXIT_NOTICE_MS = 200;
const OUTPUT_LINES = 20;

/** Runs each engine as a process on this machine. */
export class ProcessLauncher implements Launcher {
  readonly pollMs = 15;
  private readonly starts = new Map<string, EngineStart>();
  private readonly askedToStopAt = new Map<string, number>();

  constructor(private readonly layout: Layout) {}

  async start(launch: Launch): Promise<void> {
    const { key } = launch.runtime;
    // An earlier gateway may have started it.
    if (this.starts.has(key) || (await this.processesOf(key)).length > 0) return;
    this.starts.set(key, new EngineStart(this.layout, launch));
  }

  async inspect(runtime: RuntimeRecord): Promise<Inspection> {
    const start = this.starts.get(runtime.key);
    if (start && !start.isSettled) return { status: "starting", step: start.step };
    if (start?.error) return this.failed(runtime, startFailure(start.error));

    const pid = start?.pid ?? runtime.facts.pid;
    const found = typeof pid === "number" ? await processWithId(pid) : (await this.processesOf(runtime.key))[0];
    const engine = found && engineIn(this.layout, found.command);
    if (found && engine?.key === runtime.key) {
      const facts = { pid: found.pid };
      if (runtime.state === "running") await trimLog(runtimeLog(this.layout, runtime.key));
      else if (!(await accepts(engine.port))) return { status: "starting", step: "starting Sail", facts };
      return { status: "listening", address: { host: LOOPBACK, port: engine.port }, facts };
    }
    if (runtime.state === "starting" && !start) return { status: "gone" };
    // A process has no arguments for a moment as it starts, and again as it ends. Its parent learns which it was.
    if (start && !start.exit) {
      if (runtime.state === "starting") return { status: "starting", step: start.step };
      await sleep(EXIT_NOTICE_MS);
    }
    return this.failed(runtime, exitFailure(runtime, start?.exit));
  }

  async stop({ key }: EngineRef): Promise<boolean> {
    const start = this.starts.get(key);
    start?.cancel();
    if (start && !start.isSettled) return false;
    const left = await this.processesOf(key);
    if (left.length === 0) {
      this.starts.delete(key);
      this.askedToStopAt.delete(key);
      return true;
    }
    const askedAt = this.askedToStopAt.get(key);
    if (askedAt === undefined) this.askedToStopAt.set(key, Date.now());
    for (const { pid } of left) {
      if (askedAt === undefined) signalGroup(pid, "SIGINT");
      else if (Date.now() > askedAt + STOP_GRACE_MS) signalGroup(pid, "SIGKILL");
    }
    return false;
  }

  async list(): Promise<EngineRef[]> {
    return (await findProcesses(() => true)).flatMap(({ command }) => engineIn(this.layout, command) ?? []);
  }

  forget({ key }: EngineRef): Promise<void> {
    return fs.rm(runtimeLog(this.layout, key), { force: true });
  }

  private processesOf(key: string): Promise<Process[]> {
    return findProcesses((command) => engineIn(this.layout, command)?.key === key);
  }

  private async failed({ key, state }: RuntimeRecord, failure: Failure): Promise<Inspection> {
    const log = await lastLines(runtimeLog(this.layout, key), state === "starting" ? OUTPUT_LINES : 5);
    return { status: "failed", failure: { ...failure, output: log } };
  }
}

function startFailure(error: unknown): Failure {
  if (error instanceof SailError) return { code: error.code, problem: error.problem, fix: error.fix };
  return {
    code: "runtime.start_failed",
    problem: `Sail could not be started: ${messageOf(error)}.`,
    fix: "Check that the cluster's folder and the cache can be written, and that their disk has room.",
  };
}

function exitFailure({ state }: RuntimeRecord, exit: string | undefined): Failure {
  const how = exit ? ` with ${exit}` : "";
  return state === "starting"
    ? {
        code: "runtime.start_failed",
        problem: `Sail ended${how} as it started.`,
        fix: "Check the profile's env and catalogs.",
      }
    : {
        code: "runtime.lost",
        problem: `Its Sail process ended${how}.`,
        fix: "If nobody stopped it, check whether the machine ran out of memory.",
      };
}
