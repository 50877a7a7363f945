import type { IncomingHttpHeaders } from "node:http2";
import { stopReasons } from "../../model/runtimes/stop-reasons";
import { SailError } from "../../model/errors";
import { openSessions } from "../../model/runtimes/record";
import { COMMAND_HEADER } from "../../model/tokens";
import type { Admission, Credentials } from "./admission";
import type { Found, RuntimeManager } from "../runtimes/manager";
import { warn } from "../log";

function commandIn(headers: IncomingHttpHeaders): string | undefined {
  return /^[\w-]{1,64}$/.exec(String(headers[COMMAND_HEADER] ?? ""))?.[0];
}

/** Knows which sessions a command of `sailctl connect` has opened, and closes them when told that it has ended. */
export class CommandSessions {
  /** The sessions that are still being opened, each with its command. */
  private readonly opening = new Map<Promise<Found>, string>();

  constructor(
    private readonly manager: RuntimeManager,
    private readonly admission: Admission,
  ) {}

  /** Notes a new session's command in its record, where the next gateway finds it too. */
  claim(headers: IncomingHttpHeaders, opened: Promise<Found>): Promise<Found> {
    const command = commandIn(headers);
    if (command === undefined) return opened;
    const claimed = opened.then(async (found) => {
      found.live?.record.change((runtime) => ({
        ...runtime,
        sessions: runtime.sessions.map((each) => (each.id === found.session.id ? { ...each, command } : each)),
      }));
      await found.live?.record.save().catch((error: unknown) => warn("record the command of a session", error));
      return found;
    });
    this.opening.set(claimed, command);
    return claimed.finally(() => this.opening.delete(claimed));
  }

  /** It takes the same token as any other call on those sessions does. */
  async close(headers: IncomingHttpHeaders, credentials: Credentials): Promise<void> {
    const command = commandIn(headers);
    if (command === undefined) {
      const problem = `The request names no command in ${COMMAND_HEADER}.`;
      throw new SailError("gateway.bad_request", { problem, fix: "Leave this call to `sailctl connect`." });
    }
    // A command may be killed in the middle of its first call.
    await Promise.allSettled([...this.opening].filter(([, owner]) => owner === command).map(([claimed]) => claimed));
    for (const live of this.manager.serving(credentials.profileKey)) {
      const own = openSessions(live.value).filter((session) => session.command === command);
      for (const session of own) {
        await this.admission.authorize(credentials, { runtime: live.value, session });
        live.close(session.id, stopReasons.deserted);
      }
      // A job or an edit that follows the command must find the runtime stopping, not running.
      if (own.length > 0) await live.record.save();
    }
  }
}
