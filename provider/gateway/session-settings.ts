import { SailError } from "../model/errors";
import { messageIn } from "./engine-connection";
import { isOk } from "./grpc";
import type { LiveRuntime } from "./live-runtime";
import type { LiveSession } from "./live-session";
import { encode, nested } from "./protobuf";
import { settingsOf } from "./questions";
import type { RequestHead } from "./request";

/** Set with the rest. It tells the next gateway not to undo what the session's own code has set since. */
const PROFILE_SETTING = "spark.pulumiSail.profile";

async function apply(runtime: LiveRuntime, session: LiveSession): Promise<void> {
  if ((await settingsOf(session, [PROFILE_SETTING])).size > 0) return;
  const { sparkConf } = await runtime.launchPlan();
  const settings = Object.entries({ ...sparkConf, [PROFILE_SETTING]: runtime.value.profileName });
  const pairs = settings.map(([name, value]) => nested([1], encode({ 1: name, 2: value })));
  const { status } = await session.ask("Config", nested([3, 1], Buffer.concat(pairs)));
  if (isOk(status)) return;
  throw new SailError("session.bad_setting", {
    field: "sparkConf",
    problem: `Sail refused the session's settings: ${messageIn(status)}.`,
    fix: "Correct or remove that setting.",
  });
}

/** Gives a session its profile's `sparkConf`, before its first call reaches Sail. This also makes Sail create it. */
export async function configure(runtime: LiveRuntime, session: LiveSession, head: RequestHead): Promise<void> {
  if (!session.configured && (await head.continuesSession())) return;
  return (session.configured ??= apply(runtime, session).catch((error: unknown) => {
    session.configured = undefined;
    throw error;
  }));
}
