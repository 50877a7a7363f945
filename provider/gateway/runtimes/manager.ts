import type { Entry } from "../../backends/backend";
import { isUnreadable } from "../../backends/documents";
import type { EngineRef } from "../../backends/launcher";
import { retry, Shared } from "../../io/waiting";
import { isRuntimeOf } from "../../control-plane/runtimes/users";
import { recordUsage } from "../../control-plane/usage/ledger";
import { isFull, stopReasons, PASSING_REFUSALS, profileFull, refusalOf } from "../../model/runtimes/stop-reasons";
import { activeMark, type ResourceRecord } from "../../model/records";
import {
  type StopReason,
  hasRunner,
  isServing,
  type RuntimeRecord,
  type SessionRecord,
} from "../../model/runtimes/record";
import { type Context, readProfile } from "../context";
import { Health } from "../health";
import { History } from "./history";
import { LiveRuntime } from "./live-runtime";
import { log, warn } from "../log";
import { Starts } from "./starts";
import { stopEngine, stopIfStray } from "./strays";

/** Long enough for a client whose connection broke to be back. */
const ABANDONED_AFTER_MS = 3000;
const ARCHIVE_BACKOFF = { attempts: 8, firstMs: 200, maxMs: 10_000 };
const USAGE_BACKOFF = { ...ARCHIVE_BACKOFF, attempts: 6 };

export interface Found {
  readonly runtime: RuntimeRecord;
  readonly session: SessionRecord;
  /** Absent once the runtime has stopped. */
  readonly live?: LiveRuntime;
}

/** Whether no gateway has let it start yet. */
function isRequest({ state, steps, runnerTokenHashes }: RuntimeRecord): boolean {
  return state === "starting" && steps.length <= 1 && !runnerTokenHashes;
}

/** All the runtimes of a cluster. Nothing that is done for one of them waits for another. */
export class RuntimeManager {
  readonly health = new Health();
  readonly starts = new Starts();
  private readonly chores = new Shared<void>();
  private readonly runtimes = new Map<string, LiveRuntime>();
  private readonly history: History;
  /** The keys of the records that cannot be read, and of whose runtimes nothing else is known. */
  private unreadable: readonly string[] = [];
  /** What the launcher last listed. */
  private engines: readonly EngineRef[] = [];

  constructor(private readonly context: Context) {
    this.history = new History(context);
  }

  /** Takes over from an earlier gateway. Until this is done, a known session would look like a new one. */
  async load(): Promise<void> {
    await this.history.load().catch((error: unknown) => warn("read the history of runtimes", error));
    const entries = await this.list();
    if (this.unreadable.length > 0) await this.listEngines().catch((error: unknown) => warn("list engines", error));
    for (const entry of entries) {
      if (isRequest(entry.value) || this.history.has(entry.value.key)) this.takeUp(entry, { resumes: true });
      else this.adopt(entry).resume();
    }
  }

  /** Runs what leads up to the adoption of a runtime, which counts against its profile's cap from now on. */
  start(runtime: RuntimeRecord, work: () => Promise<void>): Promise<void> {
    return this.starts.run(runtime, () => this.health.watch(`starting a runtime of ${runtime.group}`, work));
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

  /** Whether the profile has no place for a new runtime, or for the one that is starting as `startKey`. */
  isFull(profile: ResourceRecord<"profile">, startKey?: string): boolean {
    const { key } = profile;
    const starting = this.starts.of(key, startKey).filter(({ runtime }) => !this.knows(runtime.key));
    // An engine whose record cannot be read keeps its place, since it is left running.
    const unknown = this.engines.filter((engine) => engine.group === key && this.unreadable.includes(engine.key));
    return isFull(profile, this.serving(key).length + starting.length + unknown.length);
  }

  adopt(entry: Entry<RuntimeRecord>, refusal?: StopReason): LiveRuntime {
    const live = new LiveRuntime(this.context, entry);
    log(`Runtime ${live.value.key} of profile ${live.value.group} is ${live.value.state}`);
    this.runtimes.set(live.value.key, live);
    if (refusal) live.stop(refusal);
    void this.keep(live);
    return live;
  }

  /** Sets going what others have asked for in the records: new runtimes, and stops. It waits only for the list. */
  async sync(): Promise<void> {
    const entries = await this.list();
    const versions = new Map(entries.map(({ value, version }) => [value.key, version]));
    for (const [key, { record }] of this.runtimes) {
      if (versions.get(key) === record.version && record.isReadable) continue;
      this.begin(`read the runtime ${key}`, () => this.health.watch("reading a runtime", () => record.refresh()));
    }
    for (const entry of entries) this.takeUp(entry, { resumes: !isRequest(entry.value) });
  }

  /** Sets about closing the sessions that have no client and hold up an edit or a deletion. */
  closeAbandoned(): void {
    const abandoned = ({ sessions, value }: LiveRuntime): string[] =>
      hasRunner(value)
        ? []
        : [...sessions].filter(([, session]) => session.hasHadNoClientFor(ABANDONED_AFTER_MS)).map(([id]) => id);
    const candidates = [...this.runtimes.values()].filter((live) => abandoned(live).length > 0);
    for (const key of new Set(candidates.map(({ value }) => value.group))) {
      this.begin(`look for an edit of the profile ${key}`, async () => {
        const profile = await readProfile(this.context, key);
        if (profile && !profile.deleting && activeMark(profile, Date.now())?.purpose !== "drain") return;
        for (const live of this.serving(key)) for (const id of abandoned(live)) live.close(id, stopReasons.abandoned);
      });
    }
  }

  /** Sets about stopping the engines that have no record, and forgets the oldest history. */
  async tidy(): Promise<void> {
    for (const engine of await this.listEngines()) {
      if (!this.runtimes.has(engine.key)) this.begin(`stop ${engine.key}`, () => stopIfStray(this.context, engine));
    }
    await this.history.prune();
  }

  /** For a gateway that is about to exit and be replaced. */
  async save(): Promise<void> {
    await Promise.allSettled([...this.runtimes.values()].map(({ record }) => record.save()));
  }

  /** For a gateway that is about to exit for good. */
  async stopAll(ending: StopReason): Promise<void> {
    const all = [...this.runtimes.values()];
    for (const live of all) live.stop(ending);
    const engines = [...all.map(({ value }) => value), ...(await this.context.launcher.list())];
    await Promise.all(engines.map((engine) => stopEngine(this.context, engine)));
  }

  /** Does not wait for the chore, and does not begin it again while it is under way. The next round is its retry. */
  private begin(what: string, chore: () => Promise<void>): void {
    void this.chores.get(what, () => chore().catch((error: unknown) => warn(what, error)));
  }

  /** The runtime records that can be read, oldest first. */
  private async list(): Promise<Entry<RuntimeRecord>[]> {
    const { cluster, store } = this.context;
    const scan = () => store.runtimes.scan({ cluster: cluster.key, kind: "runtime" });
    const { entries, unreadable } = await this.health.watchList(scan);
    for (const { address, error } of unreadable) warn(`read the runtime ${address.key}`, error);
    this.unreadable = unreadable.map(({ address }) => address.key).filter((key) => !this.knows(key));
    return entries.sort((one, other) => one.value.createdAt - other.value.createdAt);
  }

  private knows(key: string): boolean {
    return this.runtimes.has(key) || this.history.has(key);
  }

  private async listEngines(): Promise<readonly EngineRef[]> {
    return (this.engines = await this.context.launcher.list());
  }

  /** Sets about adopting a runtime that someone else has written. After a failure, the next list brings it again. */
  private takeUp({ address, value }: Entry<RuntimeRecord>, { resumes }: { resumes: boolean }): void {
    const { key } = value;
    if (this.runtimes.has(key) || this.starts.has(key)) return;
    const { runtimes } = this.context.store;
    this.start(value, async () => {
      // A start that was refused may have deleted its record since the list was made.
      const entry = await runtimes.get(address);
      if (!entry) return;
      // Two starts with one idempotency key may lie on either side of a whole run.
      if (this.history.has(key)) return runtimes.delete(address, entry.version);
      const live = isRequest(entry.value) ? await this.admit(entry) : this.adopt(entry);
      if (resumes) live.resume();
    }).catch((error: unknown) => warn(`take up the runtime ${key}`, error));
  }

  /** The second half of a start: its profile is read after its record was written. */
  private async admit(entry: Entry<RuntimeRecord>): Promise<LiveRuntime> {
    let profile;
    try {
      profile = await readProfile(this.context, entry.value.group);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      return this.adopt(entry, { code: error.code, problem: error.problem, fix: error.fix });
    }
    // Nothing is awaited between the two, so that no other start takes the same place.
    return this.adopt(entry, this.refusalOf(entry.value, profile));
  }

  private refusalOf(runtime: RuntimeRecord, profile: ResourceRecord<"profile"> | undefined): StopReason | undefined {
    const { workload } = runtime;
    const isTwin = ({ value }: LiveRuntime): boolean => workload.kind === "notebook" && isRuntimeOf(workload, value);
    if (
      [...this.runtimes.values()].some(
        (live) => isTwin(live) && live.value.ending?.code !== stopReasons.notebookRuns.code,
      )
    ) {
      return stopReasons.notebookRuns;
    }
    const refusal = refusalOf(profile, runtime.profileRevision, Date.now());
    // The supervisor of a run or a notebook waits for an edit to finish.
    const isFinal = refusal && !(hasRunner(runtime) && PASSING_REFUSALS.includes(refusal.code));
    if (isFinal) return refusal;
    return profile && this.isFull(profile, runtime.key) ? profileFull(profile) : undefined;
  }

  private async keep(live: LiveRuntime): Promise<void> {
    await live.run();
    const stopped = { ...live.value, state: "stopped", endedAt: Date.now() } as const;
    const { cluster, store } = this.context;
    // A runtime that is not archived holds up edits, which its usage is not worth.
    await retry(
      USAGE_BACKOFF,
      () => true,
      () => recordUsage(store, cluster.key, stopped),
    ).catch((error: unknown) => warn(`record the usage of ${stopped.key}`, error));
    const archive = async (): Promise<void> => {
      await this.health.watch("archiving a runtime", () => this.history.add(stopped));
      this.runtimes.delete(stopped.key);
    };
    // It stays in the map until it is stored, or its record would be taken for a new one.
    while (this.runtimes.has(stopped.key)) {
      await retry(ARCHIVE_BACKOFF, () => true, archive).catch((error: unknown) =>
        warn(`archive ${stopped.key}`, error),
      );
    }
    log(`Runtime ${stopped.key} is stopped`);
  }
}
