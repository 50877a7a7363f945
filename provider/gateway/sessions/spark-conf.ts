import { SailError } from "../../model/errors";
import { settingsOf } from "../engine/commands";
import { messageIn } from "../engine/connection";
import type { EngineSession } from "../engine/session";
import { isOk } from "../protocol/grpc";
import { encode, nested } from "../protocol/protobuf";
import type { ActiveRuntime } from "../runtimes/active-runtime";

/** Set with the rest. It tells the next gateway not to undo what the session's own code has set since. */
const PROFILE_SETTING = "spark.pulumiSail.profile";

/** Gives a session its profile's `sparkConf`, unless it has been given that before. */
export async function applySparkConf(runtime: ActiveRuntime, session: EngineSession): Promise<void> {
  if ((await settingsOf(session, [PROFILE_SETTING])).size > 0) return;
  const { sparkConf } = await runtime.launchPlan();
  const settings = Object.entries({ ...sparkConf, [PROFILE_SETTING]: runtime.value.profileName });
  const pairs = settings.map(([name, value]) => nested([1], encode({ 1: name, 2: value })));
  const { status } = await session.request("Config", nested([3, 1], Buffer.concat(pairs)));
  if (isOk(status)) return;
  throw new SailError("session.bad_setting", {
    field: "sparkConf",
    problem: `Sail refused the session's settings: ${messageIn(status)}.`,
    fix: "Correct or remove that setting.",
  });
}
