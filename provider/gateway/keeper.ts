import { setTimeout as sleep } from "node:timers/promises";
import type { Entry } from "../backends/backend";
import type { EngineRef } from "../backends/launcher";
import { retry } from "../backends/waiting";
import { isRuntimeOf } from "../control-plane/runtime-users";
import { recordUsage } from "../control-plane/usage-ledger";
import { endings, PASSING_REFUSALS, profileFull, refusalOf } from "../model/endings";
import { activeMark } from "../model/records";
import { type Ending, hasRunner, isServing, type RuntimeRecord, type SessionRecord } from "../model/runtimes";
import { type Context, readProfile } from "./context";
import { History } from "./history";
import { LiveRuntime } from "./live-runtime";
import { log, warn } from "./log";
import { Turns } from "./pacing";

/** Long enough for a client whose connection broke to be back. */
const ABANDONED_AFTER_MS = 3000;
const ARCHIVE_BACKOFF = { attempts: 8, firstMs: 200, maxMs: 10_000 };
const USAGE_BACKOFF = { ...ARCHIVE_BACKOFF, attempts: 6 };
const STRAY_STOP_MS = 60_000;

export interface Found {
  readonly runtime: RuntimeRecord;
  readonly session: SessionRecord;
  /** Absent once the runtime has stopped. */
  readonly live?: LiveRuntime;
}

/** All the runtimes of a cluster. */
export class Keeper {
  /** Runtimes are added only in a turn, so that none is adopted twice and no cap is overrun. */
  readonly turns = new Turns();
  private readonly runtimes = new Map<string, LiveRuntime>();
  private readonly history: History;

  constructor(private readonly context: Context) {
    this.history = new History(context);
  }

  /** Takes over from an earlier gateway. Until this is done, a known session would look like a new one. */
  async load(): Promise<void> {
    await this.history.load().catch((error: unknown) => warn("read the history of runtimes", error));
    await this.sync();
    for (const live of this.runtimes.values()) live.resume();
  }

  live(key: string): LiveRuntime | undefined {
    return this.runtimes.get(key);
  }

  find(sessionId: string): Found | undefined {
    const within = (runtime: RuntimeRecord | undefined, live?: LiveRuntime): Found | undefined => {
      const session = runtime?.sessions.find(({ id }) => id === sessionId);
      return runtime && session && { runtime, session, live };
    };
    for (const live of this.runtimes.values()) {
      const found = within(live.value, live);
      if (found) return found;
    }
    return within(this.history.withSession(sessionId));
  }

  /** One that is stopping is left out: a job that has just ended must not count against the next. */
  serving(profileKey: string): LiveRuntime[] {
    return [...this.runtimes.values()].filter(({ value }) => value.group === profileKey && isServing(value));
  }

  adopt(entry: Entry<RuntimeRecord>, refusal?: Ending): void {
    const live = new LiveRuntime(this.context, entry);
    log(`Runtime ${live.value.key} of profile ${live.value.group} is ${live.value.state}`);
    this.runtimes.set(live.value.key, live);
    if (refusal) live.stop(refusal);
    void this.keep(live);
  }

  /** Acts on the records that others have written: new runtimes, and requests to stop. */
  sync(): Promise<void> {
    return this.turns.take(async () => {
      const { cluster, tables } = this.context;
      const entries = await tables.runtimes.list({ cluster: cluster.key, kind: "runtime" });
      const versions = new Map(entries.map(({ value, version }) => [value.key, version]));
      for (const [key, { record }] of this.runtimes) {
        if (versions.get(key) !== record.version) await record.refresh();
      }
      const added = entries.filter(({ value }) => !this.runtimes.has(value.key));
      for (const entry of added.sort((one, other) => one.value.createdAt - other.value.createdAt)) {
        try {
          // Two starts with one idempotency key may lie on either side of a whole run.
          if (this.history.has(entry.value.key)) await tables.runtimes.delete(entry.address);
          else this.adopt(entry, await this.refusalOf(entry.value));
        } catch (error) {
          // One record that was damaged by hand must not keep the others from being served.
          warn(`take up the runtime ${entry.address.key}`, error);
        }
      }
    });
  }

  /** Closes the sessions that have no client and hold up an edit or a deletion. */
  async closeAbandoned(): Promise<void> {
    const abandoned = ({ sessions, value }: LiveRuntime): string[] =>
      hasRunner(value)
        ? []
        : [...sessions].filter(([, session]) => session.hasHadNoClientFor(ABANDONED_AFTER_MS)).map(([id]) => id);
    const candidates = [...this.runtimes.values()].filter((live) => abandoned(live).length > 0);
    for (const key of new Set(candidates.map(({ value }) => value.group))) {
      const profile = await readProfile(this.context, key);
      if (profile && !profile.deleting && activeMark(profile, Date.now())?.purpose !== "drain") continue;
      for (const live of this.serving(key)) for (const id of abandoned(live)) live.close(id, endings.abandoned);
    }
  }

  /** Stops the engines that have no record, and forgets the oldest history. */
  async tidy(): Promise<void> {
    const engines = await this.context.launcher.list();
    await Promise.all(engines.filter(({ key }) => !this.runtimes.has(key)).map((engine) => this.stopStray(engine)));
    await this.history.prune();
  }

  /** For a gateway that is about to exit and be replaced. */
  async save(): Promise<void> {
    await Promise.allSettled([...this.runtimes.values()].map(({ record }) => record.save()));
  }

  /** For a gateway that is about to exit for good. */
  async stopAll(ending: Ending): Promise<void> {
    const all = [...this.runtimes.values()];
    for (const live of all) live.stop(ending);
    const engines = [...all.map(({ value }) => value), ...(await this.context.launcher.list())];
    await Promise.all(engines.map((engine) => this.stopStray(engine)));
  }

  /** The second half of a start, for a runtime that someone else has written: its profile is read after it. */
  private async refusalOf(runtime: RuntimeRecord): Promise<Ending | undefined> {
    if (runtime.state !== "starting" || runtime.steps.length > 1 || runtime.runnerTokenHashes) return undefined;
    const { workload } = runtime;
    const isTwin = ({ value }: LiveRuntime): boolean => workload.kind === "notebook" && isRuntimeOf(workload, value);
    if (
      [...this.runtimes.values()].some((live) => isTwin(live) && live.value.ending?.code !== endings.notebookRuns.code)
    ) {
      return endings.notebookRuns;
    }
    const profile = await readProfile(this.context, runtime.group);
    const isFull = profile && this.serving(profile.key).length >= profile.spec.maxRuntimes;
    const refusal = refusalOf(profile, runtime.profileRevision, Date.now());
    // The supervisor of a run or a notebook waits for an edit to finish.
    const isFinal = refusal && !(hasRunner(runtime) && PASSING_REFUSALS.includes(refusal.code));
    if (isFinal) return refusal;
    return isFull ? profileFull(profile) : undefined;
  }

  private async keep(live: LiveRuntime): Promise<void> {
    await live.run();
    const stopped = { ...live.value, state: "stopped", endedAt: Date.now() } as const;
    const { cluster, tables } = this.context;
    // A runtime that is not archived holds up edits, which its usage is not worth.
    await retry(
      USAGE_BACKOFF,
      () => true,
      () => recordUsage(tables, cluster.key, stopped),
    ).catch((error: unknown) => warn(`record the usage of ${stopped.key}`, error));
    const archive = (): Promise<void> =>
      this.turns.take(async () => {
        await this.history.add(stopped);
        this.runtimes.delete(stopped.key);
      });
    // It stays in the map until it is stored, or its record would be taken for a new one.
    while (this.runtimes.has(stopped.key)) {
      await retry(ARCHIVE_BACKOFF, () => true, archive).catch((error: unknown) =>
        warn(`archive ${stopped.key}`, error),
      );
    }
    log(`Runtime ${stopped.key} is stopped`);
  }

  private async stopStray(engine: EngineRef): Promise<void> {
    const { launcher } = this.context;
    const deadline = Date.now() + STRAY_STOP_MS;
    while (!(await launcher.stop(engine)) && Date.now() < deadline) await sleep(launcher.pollMs);
  }
}
