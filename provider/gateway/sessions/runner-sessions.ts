import { SailError } from "../../model/errors";
import { hasSessions } from "../../model/runtimes/record";
import { sessionEnded, stopReasons } from "../../model/runtimes/stop-reasons";
import type { ActiveRuntime } from "../runtimes/active-runtime";

/** Each is listed in the runtime's record, which must fit a ConfigMap. */
const MAX_OPEN_SESSIONS = 500;

/** Opens a session for a job's or a notebook's code. It lasts until it is released, or until the runtime stops. */
export async function openRunnerSession(active: ActiveRuntime, id: string, tokenHash: string): Promise<void> {
  const { ending, createdAt, expiresAt, workload } = active.value;
  if (ending && !hasSessions(active.value)) throw sessionEnded(active.value, ending);
  // A kernel that was restarted has left its session open, and with it its workers.
  for (const [other, session] of active.sessions) {
    if (workload.kind === "notebook" && session.activity.hasClientExited) active.close(other, stopReasons.clientExited);
  }
  if (active.sessions.size >= MAX_OPEN_SESSIONS) {
    throw new SailError("runtime.too_many_sessions", {
      problem: `This ${workload.kind} has ${MAX_OPEN_SESSIONS} Spark sessions open, which is the most.`,
      fix: "Call stop() on those that it no longer needs.",
    });
  }
  const now = Date.now();
  const session = { id, tokenHash, openedAt: now, idleMs: expiresAt - createdAt, closeDelayMs: 0, activeAt: now };
  active.record.change((runtime) =>
    hasSessions(runtime) && !runtime.sessions.some((other) => other.id === id)
      ? { ...runtime, sessions: [...runtime.sessions, session] }
      : runtime,
  );
  await active.record.save();
}
