import { startSession } from "../control-plane/session-start";
import type { SessionSummary } from "../control-plane/session-summary";
import { closeSession, listSessions, sessionLogs } from "../control-plane/sessions";
import type { Lifetimes } from "../model/runtimes";
import { inBrief, note, printJson, printTable, since } from "./output";
import { type CommonFlags, findNamed, openPlace } from "./place";

export interface SessionFlags extends CommonFlags, Partial<Lifetimes> {
  readonly profile?: string;
  readonly inline?: string;
  readonly all?: boolean;
  readonly lines?: number;
}

const SHOWN_ID_LENGTH = 8;

/** Why it ended, or else how its start went or is going. */
function detailOf({ ending, steps, detail }: SessionSummary): string {
  if (ending) return inBrief(ending.message);
  const start = steps.filter(({ step }) => step !== "running");
  return `${start.map(({ step, seconds }) => `${step} ${seconds.toFixed(1)}s`).join(", ")}${detail ? `: ${detail}` : ""}`;
}

export async function list(flags: SessionFlags): Promise<void> {
  const place = await openPlace(flags);
  const all = await listSessions(place.site, place.cluster, { ended: flags.all });
  const sessions = all.filter(({ profile }) => flags.profile === undefined || profile === flags.profile);
  // A misspelt name must not pass for a profile that is unused.
  if (flags.profile !== undefined && sessions.length === 0) await findNamed(place, "profile", flags.profile);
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
  const session = await startSession(place.site, id, { idleTimeout, closeDelay, maxDuration });
  if (flags.json) return printJson(session);
  note(`Session ${session.id} is running on runtime ${session.runtime}.`);
  if (place.site.backend.dialGateway) {
    note(`From outside the cluster's network, use \`sailctl connect\` with --session ${session.id}.`);
  }
  console.log(session.sparkRemote);
}

export async function close(names: readonly string[], flags: CommonFlags): Promise<void> {
  const { site, cluster } = await openPlace(flags);
  const closed: SessionSummary[] = [];
  for (const name of names) {
    const sessions = await closeSession(site, cluster, name);
    closed.push(...sessions);
    if (!flags.json) for (const { id, runtime } of sessions) console.log(`Session ${id} on ${runtime} is closed.`);
  }
  if (flags.json) printJson(closed);
}

export async function logs(name: string, flags: SessionFlags): Promise<void> {
  const { site, cluster } = await openPlace(flags);
  const text = (await sessionLogs(site, cluster, name, { lines: flags.lines })).trimEnd();
  if (flags.json) printJson({ lines: text ? text.split("\n") : [] });
  else if (text) console.log(text);
  else note("It has written nothing yet.");
}
