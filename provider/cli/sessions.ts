import { mapBounded } from "../io/waiting";
import { startSession } from "../control-plane/sessions/start";
import type { SessionSummary } from "../control-plane/sessions/summary";
import { closeSession, listSessions, sessionLogs } from "../control-plane/sessions";
import { connectionIn } from "../model/job-outputs/format";
import type { Lifetimes } from "../model/runtimes/record";
import { inBrief, note, printJson, printTable, since } from "./output";
import { type CommonFlags, findNamed, openPlace, type Place } from "./place";
import { warnOfProxy } from "./proxy";
import { conflict } from "./saved-outputs";

export interface SessionFlags extends CommonFlags, Partial<Lifetimes> {
  readonly profile?: string;
  readonly inline?: string;
  readonly all?: boolean;
  readonly lines?: number;
}

const SHOWN_ID_LENGTH = 8;
const CLOSED_AT_ONCE = 10;

/** Why it ended, or else how its start went or is going. */
function detailOf({ ending, steps, detail }: SessionSummary): string {
  if (ending) return inBrief(ending.message);
  const start = steps.filter(({ step }) => step !== "running");
  return `${start.map(({ step, seconds }) => `${step} ${seconds.toFixed(1)}s`).join(", ")}${detail ? `: ${detail}` : ""}`;
}

async function sessionsIn(place: Place, { profile, all: ended }: SessionFlags): Promise<SessionSummary[]> {
  const all = await listSessions(place.context, place.cluster, { ended });
  if (profile === undefined) return all;
  const named = all.filter((session) => session.profile === profile);
  if (named.length > 0) return named;
  // Neither a misspelt name nor an id must pass for a profile that is unused.
  const entry = await place.context.store.resources<"profile">().get(await findNamed(place, "profile", profile));
  return all.filter((session) => session.profile === entry?.value.spec.name);
}

export async function list(flags: SessionFlags): Promise<void> {
  const sessions = await sessionsIn(await openPlace(flags), flags);
  if (flags.json) return printJson(sessions);
  const rows = sessions.map((session) => ({
    SESSION: session.id.slice(0, SHOWN_ID_LENGTH),
    PROFILE: session.profile,
    RUNTIME: session.runtime,
    STATE: session.state,
    AGE: since(session.openedAt),
    DETAIL: detailOf(session),
  }));
  printTable(rows, "There are no sessions.");
}

export async function start(profile: string, flags: SessionFlags): Promise<void> {
  const place = await openPlace(flags);
  const { idleTimeout, closeDelay, maxDuration } = flags;
  const id =
    flags.inline === undefined
      ? await findNamed(place, "profile", profile)
      : await (await import("./inline-profile")).saveProfileFrom(place, profile, flags.inline);
  const session = await startSession(place.context, id, { idleTimeout, closeDelay, maxDuration });
  if (flags.json) return printJson(session);
  note(`Session ${session.id} is running on runtime ${session.runtime}.`);
  if (place.context.backend.dialGateway) {
    note(`From outside the cluster's network, use \`sailctl connect\` with --session ${session.id}.`);
  }
  warnOfProxy(connectionIn(session.sparkRemote)?.host);
  console.log(session.sparkRemote);
}

export async function close(names: readonly string[], flags: SessionFlags): Promise<void> {
  if (names.length > 0 === (flags.profile !== undefined)) {
    throw conflict("This takes either sessions or a profile.", "Give the sessions' ids, or --profile NAME.");
  }
  const place = await openPlace(flags);
  const closeOne = async (name: string): Promise<SessionSummary[]> => {
    const sessions = await closeSession(place.context, place.cluster, name);
    if (!flags.json) for (const { id, runtime } of sessions) console.log(`Session ${id} on ${runtime} is closed.`);
    return sessions;
  };
  const chosen = names.length > 0 ? names : (await sessionsIn(place, flags)).map(({ id }) => id);
  const closed = (await mapBounded(chosen, names.length > 0 ? 1 : CLOSED_AT_ONCE, closeOne)).flat();
  if (flags.json) printJson(closed);
  else if (chosen.length === 0) note("The profile has no open sessions.");
}

export async function logs(name: string, flags: SessionFlags): Promise<void> {
  const { context, cluster } = await openPlace(flags);
  const text = (await sessionLogs(context, cluster, name, { lines: flags.lines })).trimEnd();
  if (flags.json) printJson({ lines: text ? text.split("\n") : [] });
  else if (text) console.log(text);
  else note("It has written nothing yet.");
}
