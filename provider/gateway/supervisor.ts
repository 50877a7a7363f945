import type { Inspection } from "../backends/launcher";
import { loadLaunch } from "../control-plane/session-launch";
import { endings } from "../model/endings";
import { LAUNCH_TIMEOUT_SECONDS } from "../model/engine-settings";
import { SailError } from "../model/errors";
import type { LaunchPlan } from "../model/launch-plan";
import { atStep, type Ending, isServing, type RuntimeRecord, stopping } from "../model/runtimes";
import type { Context } from "./context";
import { endingFor, startFailure } from "./failures";
import type { KeptRecord } from "./kept-record";
import { warn } from "./log";
import { Turns } from "./pacing";

const INSPECT_RUNNING_MS = 5000;
const MAX_STARTS = 5;
/** How long a start may keep failing, and how long it may go unseen, before its clients are told. */
const PATIENCE_MS = { start: 8000, inspect: 60_000 };
const RETRY_MS = 500;

function following(runtime: RuntimeRecord, found: Inspection, now: number): RuntimeRecord {
  const next = { ...runtime, facts: { ...runtime.facts, ...found.facts } };
  if (runtime.state !== "starting") return next;
  if (found.status === "starting") return { ...atStep(next, found.step, now), detail: found.detail };
  if (found.status === "listening") return { ...atStep(next, "running", now), state: "running", engine: found.address };
  return next;
}

/** Moves one runtime's engine towards what its record says, and writes down what it finds. */
export class Supervisor {
  private readonly turns = new Turns();
  private plan?: LaunchPlan;
  private starts = 0;
  private needsStart = true;
  private failingSince?: number;
  private inspectedAt = 0;

  constructor(
    private readonly context: Context,
    private readonly record: KeptRecord,
  ) {}

  /** Takes one step. Returns how long to wait before the next, or `undefined` once the engine is gone for good. */
  step(): Promise<number | undefined> {
    return this.turns.take(async () => {
      const { launcher } = this.context;
      const runtime = this.record.value;
      try {
        if (!isServing(runtime)) return (await launcher.stop(runtime)) ? undefined : launcher.pollMs;
        if (runtime.state === "starting") await this.advanceStart();
        else if (Date.now() - this.inspectedAt >= INSPECT_RUNNING_MS) await this.inspect();
        this.failingSince = undefined;
        return runtime.state === "starting" ? launcher.pollMs : INSPECT_RUNNING_MS;
      } catch (error) {
        const failure = endingFor(startFailure(error), this.plan);
        warn(`look after the runtime ${runtime.key}`, failure.problem);
        this.failingSince ??= Date.now();
        const patienceMs = this.needsStart ? PATIENCE_MS.start : PATIENCE_MS.inspect;
        // An input that is at fault stays so.
        const isFinal = error instanceof SailError && error.field !== undefined && this.needsStart;
        if (runtime.state === "starting" && (isFinal || Date.now() - this.failingSince > patienceMs)) this.end(failure);
        return RETRY_MS;
      }
    });
  }

  /** Makes sure that the engine is still the one that was started, since another may have taken over its address. */
  verify(): Promise<void> {
    return this.turns.take(async () => {
      if (this.record.value.state !== "running") return;
      await this.inspect().catch((error: unknown) => warn(`inspect the runtime ${this.record.value.key}`, error));
    });
  }

  private async advanceStart(): Promise<void> {
    const runtime = this.record.value;
    if (this.needsStart) {
      const launch = await loadLaunch(this.context.tables, this.context.cluster, runtime);
      this.plan = launch.plan;
      await this.context.launcher.start(launch);
      this.needsStart = false;
      this.starts++;
    }
    await this.inspect();
    const isLate = Date.now() > runtime.createdAt + LAUNCH_TIMEOUT_SECONDS * 1000;
    if (isLate && this.record.value.state === "starting") this.end(endings.stuck(runtime));
  }

  private async inspect(): Promise<void> {
    const runtime = this.record.value;
    this.inspectedAt = Date.now();
    const found = await this.context.launcher.inspect(runtime);
    const now = Date.now();
    this.record.change((current) => following(current, found, now));
    if (found.status === "failed") {
      this.plan ??= (await loadLaunch(this.context.tables, this.context.cluster, runtime).catch(() => undefined))?.plan;
      this.end(endingFor(found.failure, this.plan));
    } else if (found.status === "gone") {
      // No client has reached an engine that is still starting, so another can take its place.
      if (runtime.state === "starting" && this.starts < MAX_STARTS) this.needsStart = true;
      else this.end(endings.engineGone);
    }
  }

  private end(ending: Ending): void {
    const now = Date.now();
    this.record.change((runtime) => stopping(runtime, ending, now));
  }
}
