import { EventEmitter, once } from "node:events";
import type { ClientHttp2Session } from "node:http2";
import { setTimeout as sleep } from "node:timers/promises";
import type { Entry } from "../../backends/backend";
import { retry } from "../../io/waiting";
import { stopReasons, sessionEnded } from "../../model/runtimes/stop-reasons";
import { messageOf, SailError } from "../../model/errors";
import type { LaunchPlan } from "../../model/runtimes/launch-plan";
import {
  type StopReason,
  stopReasonOf,
  hasRunner,
  hasSessions,
  isWindingDown,
  openSessions,
  type RuntimeRecord,
  type SessionRecord,
  stopping,
  withSessionClosed,
} from "../../model/runtimes/record";
import type { Context } from "../context";
import { connectTo, releaseSession } from "../proxy/engine-connection";
import { KeptRecord } from "./kept-record";
import { LiveNotebook } from "./live-notebook";
import { LiveSession, recordingLagMs } from "../sessions/live-session";
import { log, warn } from "../log";
import { Supervisor } from "./supervisor";

const TICK_MS = 250;
/** How long an engine may be out of reach, with no known cause, before its client is told. */
const UNREACHABLE_MS = 10_000;
/** Kubernetes learns why a pod died a second or two after its peers miss it. */
const WORKER_CAUSE_MS = 3000;
const RELEASE_BACKOFF = { attempts: 5, firstMs: 1000, maxMs: 30_000 };

/** An active runtime: its record, its engine and its open sessions. */
export class LiveRuntime {
  readonly record: KeptRecord;
  readonly sessions = new Map<string, LiveSession>();
  readonly notebook: LiveNotebook;
  private readonly supervisor: Supervisor;
  /** Emits `state` when the record's state changes. */
  private readonly events = new EventEmitter().setMaxListeners(0);
  private state: RuntimeRecord["state"];
  private attempts: number;
  private isSaving = false;
  private isGone = false;
  private isRunningStored: boolean;

  constructor(context: Context, entry: Entry<RuntimeRecord>) {
    this.state = entry.value.state;
    this.attempts = entry.value.runner?.attempts ?? 0;
    this.isRunningStored = this.state === "running";
    this.record = new KeptRecord(context.store.runtimes, entry, () => this.follow());
    this.supervisor = new Supervisor(context, this.record);
    this.notebook = new LiveNotebook(context, this.record);
    this.follow();
  }

  get value(): RuntimeRecord {
    return this.record.value;
  }

  /** Picks up where an earlier gateway left off. */
  resume(): void {
    for (const session of this.value.sessions) {
      this.sessions.get(session.id)?.allowForRestart(session);
      if (session.closed) this.release(session.id);
    }
  }

  /** Returns when nothing of its engine is left. */
  async run(): Promise<void> {
    const ticker = setInterval(() => this.tick(), TICK_MS);
    for (;;) {
      const before = this.state;
      const waitMs = await this.supervisor.step();
      if (waitMs === undefined) break;
      if (this.state === before) await this.stateChange(waitMs);
    }
    clearInterval(ticker);
    this.isGone = true;
    this.follow();
  }

  launchPlan(): Promise<LaunchPlan> {
    return this.supervisor.launchPlan();
  }

  stop(ending: StopReason): void {
    const now = Date.now();
    this.record.change((runtime) => stopping(runtime, ending, now));
  }

  close(sessionId: string, ending: StopReason): void {
    const now = Date.now();
    this.record.change((runtime) => withSessionClosed(runtime, sessionId, ending, now));
  }

  /** Waits for the engine to listen, and connects to it. */
  private async dial(): Promise<ClientHttp2Session> {
    const wasStarting = this.state === "starting";
    while (this.state === "starting") await once(this.events, "state");
    // Were this lost in a crash, the next gateway could start a fresh engine under a session that has used this one.
    if (!this.isRunningStored) await this.record.save();
    this.isRunningStored = true;

    const deadline = Date.now() + UNREACHABLE_MS;
    for (let attempt = 0; ; attempt++) {
      if (attempt > 0 || !wasStarting) await this.supervisor.verify();
      const { engine, ending } = this.value;
      const isOver = ending && !(isWindingDown(this.value) && (await this.supervisor.isEngineLeft()));
      if (isOver || !engine) throw sessionEnded(this.value, ending ?? stopReasons.engineGone);
      try {
        return await connectTo(engine);
      } catch (error) {
        if (Date.now() > deadline) throw unreachable(this.value, error);
        await sleep(Math.min(50 * 2 ** attempt, 1000));
      }
    }
  }

  /** Gives the launcher a moment to find a worker that has failed, which ends the runtime with the cause. */
  private async checkWorkers(): Promise<void> {
    const deadline = Date.now() + WORKER_CAUSE_MS;
    while (this.value.size.worker && this.state === "running" && Date.now() < deadline) {
      await this.supervisor.verify();
      if (this.state === "running") await this.stateChange(WORKER_CAUSE_MS / 6);
    }
  }

  private async stateChange(timeoutMs: number): Promise<void> {
    await once(this.events, "state", { signal: AbortSignal.timeout(timeoutMs) }).catch(() => undefined);
  }

  /** Brings the sessions in line with the record, whoever changed it. */
  private follow(): void {
    const runtime = this.value;
    const open = hasSessions(runtime) && !this.isGone ? openSessions(runtime) : [];
    for (const session of open.filter(({ id }) => !this.sessions.has(id))) {
      this.sessions.set(
        session.id,
        new LiveSession(
          session,
          () => this.dial(),
          () => this.checkWorkers(),
        ),
      );
    }
    for (const [id, live] of this.sessions) {
      if (open.some((session) => session.id === id)) continue;
      const session = runtime.sessions.find((each) => each.id === id);
      this.sessions.delete(id);
      live.end(
        sessionEnded(runtime, (session && stopReasonOf(runtime, session)) ?? runtime.ending ?? stopReasons.closed),
      );
      this.release(id);
    }
    this.notebook.follow();
    if (runtime.state === this.state) return;
    this.state = runtime.state;
    log(`Runtime ${runtime.key} is ${runtime.state}${runtime.ending ? ` [${runtime.ending.code}]` : ""}`);
    if (runtime.state === "running") for (const live of this.sessions.values()) live.touch();
    this.events.emit("state");
  }

  private release(sessionId: string): void {
    const attempt = async (): Promise<void> => {
      if (this.value.state !== "running") return;
      const connection = await this.dial();
      await releaseSession(connection, sessionId).finally(() => connection.destroy());
    };
    retry(RELEASE_BACKOFF, () => true, attempt).catch((error: unknown) => warn(`release ${sessionId}`, error));
  }

  /** Keeps the deadlines, apart from the supervisor, whose calls may be slow. */
  private tick(): void {
    const runtime = this.value;
    const { kind } = runtime.workload;
    if (Date.now() >= runtime.expiresAt)
      this.stop((kind === "job" ? stopReasons.timedOut : stopReasons.expired)(runtime));
    if (hasRunner(runtime)) this.watchRunner();
    // A session that was started ahead of its first client cannot be idle before it is ready.
    else if (runtime.state === "running" || kind === "connection") {
      for (const session of openSessions(runtime)) this.watchActivity(session);
    }
    if (this.isSaving || this.record.isSaved) return;
    this.isSaving = true;
    this.record
      .save()
      .catch((error: unknown) => warn(`save the runtime ${runtime.key}`, error))
      .finally(() => (this.isSaving = false));
  }

  private watchRunner(): void {
    const { attempts = 0 } = this.value.runner ?? {};
    if (attempts > Math.max(this.attempts, 1)) {
      // An attempt that crashed has left its sessions open, and with them their workers.
      for (const [id, session] of this.sessions) if (session.hasHadNoClientFor(0)) this.close(id, stopReasons.deserted);
    }
    this.attempts = attempts;
    this.notebook.follow();
    const ending = this.notebook.idleStopReason(this.sessions.values());
    if (ending) this.stop(ending);
  }

  private watchActivity(session: SessionRecord): void {
    const live = this.sessions.get(session.id);
    if (!live) return;
    const { activeAt } = live;
    if (live.isIdleFor(session.idleMs)) this.close(session.id, stopReasons.idle(session));
    // A session that was started ahead is meant for one client after another.
    else if (live.hasStoppedSilently && this.value.workload.kind === "connection") {
      this.close(session.id, stopReasons.disconnected);
    } else if (activeAt > session.activeAt && Date.now() - session.activeAt >= recordingLagMs(session)) {
      this.record.change((runtime) => ({
        ...runtime,
        sessions: runtime.sessions.map((each) => (each.id === session.id ? { ...each, activeAt } : each)),
      }));
    }
  }
}

function unreachable({ key, engine }: RuntimeRecord, error: unknown): SailError {
  return new SailError("runtime.unreachable", {
    problem: `The gateway cannot reach the engine of runtime ${key} at ${engine?.host}:${engine?.port}: ${messageOf(error)}.`,
    fix: `Its node may be failing, or a network policy may be in the way. \`sailctl sessions close ${key}\` stops it.`,
  });
}
