import { timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { retry } from "../../io/waiting";
import { hashToken, newRuntimeKey, runtimeAddress } from "../../control-plane/runtimes/keys";
import { errorOf, PASSING_REFUSALS, profileFull, profileGone, refusalOf } from "../../model/runtimes/stop-reasons";
import { hasCode, SailError } from "../../model/errors";
import {
  hasRunner,
  isServing,
  newRuntime,
  newSession,
  openSessions,
  type RuntimeRecord,
} from "../../model/runtimes/record";
import { profileKeyOf, TOKEN_HEADER } from "../../model/tokens";
import { type Context, readProfile } from "../context";
import type { Found, RuntimeManager } from "../runtimes/manager";
import type { LiveRuntime } from "../runtimes/live-runtime";
import { TurnsByKey } from "../pacing";
import { openRunnerSession } from "./runner-sessions";

/** An editor's mark lasts a minute at most. */
const EDIT_WAIT_MS = 75_000;
const EDIT_POLL_MS = 300;
const READ_BACKOFF = { attempts: 3, firstMs: 200, maxMs: 1000 };

/** A token that has the right form. Whether it is valid is another matter. */
export interface Credentials {
  /** In a runner's token, this is the key of its runtime. */
  readonly profileKey: string;
  readonly tokenHash: string;
}

function badToken(problem: string): SailError {
  return new SailError("gateway.bad_token", {
    problem,
    fix: "Connect with the profile's current sparkRemote, from `pulumi stack output` or `sailctl connect`.",
  });
}

function wrongToken(): SailError {
  return badToken("The token is not valid: it is mistyped, or it was replaced, or its profile was deleted.");
}

export function credentialsOf(token: string | undefined): Credentials {
  if (!token) throw badToken(`The connection has no token in ${TOKEN_HEADER}.`);
  const profileKey = profileKeyOf(token);
  if (profileKey === undefined) throw wrongToken();
  return { profileKey, tokenHash: hashToken(token) };
}

function sameHash(one: string, other: string): boolean {
  return one.length === other.length && timingSafeEqual(Buffer.from(one), Buffer.from(other));
}

/** Decides who may use a session, and finds a runtime for each new one. */
export class Admission {
  /** By session, so that each is placed once. */
  private readonly turns = new TurnsByKey();

  constructor(
    private readonly context: Context,
    private readonly manager: RuntimeManager,
  ) {}

  /** Nothing is cached, so that a rotation takes effect at once. */
  async authenticate(credentials: Credentials): Promise<void> {
    if (this.runtimeOfRunner(credentials)) return;
    const { profileKey, tokenHash } = credentials;
    const { cluster, store } = this.context;
    const read = () => store.secretStore.get({ cluster: cluster.key, kind: "profile", key: profileKey });
    const token = (await retry(READ_BACKOFF, () => true, read))?.value.token?.value;
    if (token === undefined || !sameHash(hashToken(token), tokenHash)) throw wrongToken();
  }

  /** The token that opened a session needs no look at the store, so open sessions outlast an outage of it. */
  async authorize(credentials: Credentials, { runtime, session }: Found): Promise<void> {
    if (sameHash(session.tokenHash, credentials.tokenHash)) return;
    await this.authenticate(credentials);
    if (credentials.profileKey === (hasRunner(runtime) ? runtime.key : runtime.group)) return;
    throw new SailError("session.forbidden", {
      problem: "This session belongs to another profile than the token does, or to a job or a notebook.",
      fix: "Use that profile's sparkRemote, or leave session_id out.",
    });
  }

  /** Opens a session for a caller who has been authenticated. During an edit, the call is held. */
  async open(credentials: Credentials, sessionId: string, isWanted: () => boolean): Promise<Found> {
    const attempt = async (): Promise<Found | undefined> => {
      // An earlier gateway may have written this session's runtime.
      await this.manager.starts.withSession(sessionId)?.settled;
      // A client may send its first calls side by side.
      if (!this.manager.find(sessionId)) await this.place(credentials, sessionId);
      return this.manager.find(sessionId);
    };
    for (const deadline = Date.now() + EDIT_WAIT_MS; ; await sleep(EDIT_POLL_MS)) {
      try {
        const found = await this.turns.take(sessionId, attempt);
        if (found) return found;
        throw new SailError("runtime.lost", {
          problem: "The runtime stopped as the session opened.",
          fix: "Try again.",
        });
      } catch (error) {
        if (!hasCode(error, "runtime.lost", ...PASSING_REFUSALS) || Date.now() > deadline || !isWanted()) throw error;
      }
    }
  }

  private runtimeOfRunner({ profileKey, tokenHash }: Credentials): LiveRuntime | undefined {
    const live = this.manager.live(profileKey);
    return live?.value.runnerTokenHashes?.some((hash) => sameHash(hash, tokenHash)) ? live : undefined;
  }

  private async place({ profileKey, tokenHash }: Credentials, sessionId: string): Promise<void> {
    const own = this.runtimeOfRunner({ profileKey, tokenHash });
    if (own) return openRunnerSession(own, sessionId, tokenHash);
    const profile = await this.manager.health.watch("reading a profile", () => readProfile(this.context, profileKey));
    const refusal = refusalOf(profile, undefined, Date.now());
    if (refusal || !profile) throw errorOf(refusal ?? profileGone);
    const session = newSession(sessionId, tokenHash, profile.spec, Date.now());
    const { endpointLimit } = profile.spec;
    // Nothing is awaited from here until a place is taken, so that no limit is overrun.
    const serving = this.manager.serving(profileKey).filter(({ record }) => record.isReadable);
    // The newest has the most of its maximum duration left.
    const shared = serving.findLast(
      ({ value }) => value.workload.kind === "connection" && openSessions(value).length < endpointLimit,
    );
    if (shared) {
      shared.record.change((runtime) =>
        isServing(runtime) && !runtime.sessions.some(({ id }) => id === sessionId)
          ? { ...runtime, sessions: [...runtime.sessions, session] }
          : runtime,
      );
      return shared.record.save();
    }
    const coming = this.manager.starts
      .of(profileKey)
      .find(({ runtime, sessions }) => runtime.workload.kind === "connection" && sessions < endpointLimit);
    if (coming) {
      coming.sessions++;
      await coming.settled;
      return this.place({ profileKey, tokenHash }, sessionId);
    }
    if (this.manager.isFull(profile)) throw errorOf(profileFull(profile));
    const draft = { key: newRuntimeKey(profileKey), workload: { kind: "connection" }, sessions: [session] } as const;
    const runtime = newRuntime(draft, profile, profile.spec, Date.now());
    return this.manager.start(runtime, () => this.startRuntime(runtime));
  }

  /** Writes the runtime and then rereads the profile, while an editor marks the profile and then lists runtimes. */
  private async startRuntime(runtime: RuntimeRecord): Promise<void> {
    const { cluster, store } = this.context;
    const address = runtimeAddress(cluster.key, runtime.key);
    const entry = await store.runtimes.put(address, runtime, undefined);
    const refusal = refusalOf(await readProfile(this.context, runtime.group), runtime.profileRevision, Date.now());
    if (!refusal) return void this.manager.adopt(entry);
    await store.runtimes.delete(address);
    throw errorOf(refusal);
  }
}
