import { SailError } from "../../model/errors";
import { messageIn } from "../proxy/engine-connection";
import { isOk } from "../protocol/grpc";
import type { LiveRuntime } from "../runtimes/live-runtime";
import type { LiveSession } from "./live-session";
import { encode, nested } from "../protocol/protobuf";
import { runSql, settingsOf, succeeded } from "../writes/session-lookups";
import type { RequestHead } from "../protocol/request";

/** Set with the rest. It tells the next gateway not to undo what the session's own code has set since. */
const PROFILE_SETTING = "spark.pulumiSail.profile";
const ROUND_ROBIN = "datafusion.optimizer.enable_round_robin_repartition";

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
export function configure(runtime: LiveRuntime, session: LiveSession, head: RequestHead): Promise<void> {
  return session.once("configure", async () => {
    // A session that an earlier gateway has served must not get them in the middle of its work.
    if (runtime.value.state === "starting" || !(await head.continuesSession())) await apply(runtime, session);
  });
}

/**
 * Sail deals rows out to its threads even after a sort, so `orderBy(...).select(...)` comes out of order. The setting
 * that stops it costs speed, so it waits for the first sort. It then stays, since a view may hold that sort.
 */
export function disableRoundRobin(session: LiveSession): Promise<void> {
  return session.once("disable round robin", async () => {
    if ((await settingsOf(session, [ROUND_ROBIN])).get(ROUND_ROBIN) === "true") return;
    const answer = await runSql(session, `SET ${ROUND_ROBIN}=false`);
    // If a lost worker is the cause, the session ends meanwhile, and answers the query with that.
    if (!isOk(answer.status)) await session.checkWorkers();
    succeeded(answer, "set the session up");
  });
}
