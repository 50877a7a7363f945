import { randomUUID } from "node:crypto";
import { retry } from "../../io/waiting";
import { durationSeconds } from "../../model/durations";
import { asSailError, hasCode, type Problem, quote, refuse, SailError } from "../../model/errors";
import { clusterOf, type Id } from "../../model/ids";
import { pick } from "../../model/json";
import { type Lifetimes, newRuntime, newSession, type RuntimeRecord } from "../../model/runtimes/record";
import { errorOf, RETRYABLE_REFUSALS } from "../../model/runtimes/stop-reasons";
import { LAUNCH_TIMEOUT_SECONDS } from "../../model/sail/engine-settings";
import type { ClusterContext } from "../context";
import { hashToken, newRuntimeKey, runtimeAddress } from "../runtimes/keys";
import { EDIT_BACKOFF, refusalFor, requestRuntime } from "../runtimes/request";
import { watchRuntime } from "../runtimes/watch";
import { accessTo, remoteOf } from "./address";
import { type SessionSummary, summaryOf } from "./summary";

/** Durations such as `"30m"`. The profile gives those that are left out. */
export type SessionOptions = Partial<Lifetimes>;

export interface StartedSession extends SessionSummary {
  /** Reaches this very session. It holds the profile's token. */
  readonly sparkRemote: string;
}

/** The same bounds as a profile's. */
const BOUNDS = { idleTimeout: ["1s", "30d"], closeDelay: ["0s", "30d"], maxDuration: ["1s", "365d"] } as const;
/** A gateway that is running takes up a new record within seconds. */
const PICK_UP_MS = 60_000;

function* problemsOf(options: SessionOptions): Iterable<Problem> {
  for (const [field, given] of Object.entries(options)) {
    if (given === undefined) continue;
    if (!Object.hasOwn(BOUNDS, field)) {
      yield { field, problem: "A session has no such setting.", fix: `It takes ${Object.keys(BOUNDS).join(", ")}.` };
      continue;
    }
    const [min, max] = BOUNDS[field as keyof Lifetimes];
    try {
      const seconds = durationSeconds(given);
      if (seconds >= durationSeconds(min) && seconds <= durationSeconds(max)) continue;
      yield { field, problem: `${quote(given)} is out of range.`, fix: `Give ${min} to ${max}.` };
    } catch (error) {
      const { problem, fix } = asSailError(error);
      yield { field, problem, fix };
    }
  }
}

/** Reports each step as it ends, and returns the runtime once it has stopped starting. */
async function waitForStart(context: ClusterContext, id: Id, requested: RuntimeRecord): Promise<RuntimeRecord> {
  const deadline = requested.createdAt + LAUNCH_TIMEOUT_SECONDS * 1000 + PICK_UP_MS;
  let runtime = requested;
  for await (runtime of watchRuntime(context, clusterOf(id), requested, deadline)) {
    if (runtime.steps.length <= 1 && Date.now() >= runtime.createdAt + PICK_UP_MS) {
      await context.store.runtimes.delete(runtimeAddress(id.cluster, runtime.key));
      throw new SailError("gateway.unreachable", {
        problem: "The cluster's gateway did not take up the session.",
        fix: "`sailctl profiles` shows whether the cluster is ready, and why not.",
      });
    }
    if (runtime.state !== "starting") break;
  }
  return runtime;
}

async function attemptStart(
  context: ClusterContext,
  id: Id<"profile">,
  options: SessionOptions,
): Promise<StartedSession> {
  const access = await accessTo(context, id);
  const { profile } = access;
  const refusal = await refusalFor(context, id, profile);
  if (refusal) throw errorOf(refusal);

  const lifetimes = { ...profile.spec, ...pick(options, Object.keys(BOUNDS)) };
  const session = newSession(randomUUID(), hashToken(access.token), lifetimes, Date.now());
  const draft = { key: newRuntimeKey(id.key), workload: { kind: "session" }, sessions: [session] } as const;
  const requested = await requestRuntime(context, id, newRuntime(draft, profile, lifetimes, Date.now()));

  const runtime = await waitForStart(context, id, requested);
  if (runtime.ending) {
    throw errorOf({ ...runtime.ending, problem: `Runtime ${runtime.key} could not start. ${runtime.ending.problem}` });
  }
  return { ...summaryOf(runtime, session, Date.now()), sparkRemote: remoteOf(access, session.id) };
}

/** Starts a session on a runtime of its own, and returns once Sail is ready. It goes on when the caller is gone. */
export async function startSession(
  context: ClusterContext,
  id: Id<"profile">,
  options: SessionOptions = {},
): Promise<StartedSession> {
  refuse("session.invalid", problemsOf(options));
  const isRetryable = (error: unknown): boolean => hasCode(error, ...RETRYABLE_REFUSALS);
  return retry(EDIT_BACKOFF, isRetryable, () => attemptStart(context, id, options));
}
