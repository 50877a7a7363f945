// Commands that the gateway runs in a client's session. The numbers are field numbers in Spark Connect's messages.
import { randomUUID } from "node:crypto";
import { SailError } from "../../model/errors";
import { isOk } from "../protocol/grpc";
import { allAt, encode, nested, pairOf } from "../protocol/protobuf";
import { type Answer, messageIn } from "./connection";
import type { EngineSession } from "./session";

/** The message of an answer. Throws if the call has failed. `what` follows "could not". */
export function requireOk(answer: Answer, what: string): Buffer {
  if (isOk(answer.status)) return answer.message;
  throw new SailError("runtime.call_failed", {
    problem: `The query was not run, because Sail could not ${what}: ${messageIn(answer.status)}.`,
    fix: "Correct that, or try again.",
  });
}

/** The values of a session's settings. One that is not set is left out. */
export async function settingsOf(session: EngineSession, names: readonly string[]): Promise<Map<string, string>> {
  const keys = Buffer.concat(names.map((name) => encode({ 1: name })));
  const answer = await session.request("Config", nested([3, 4], keys));
  const pairs = allAt(requireOk(answer, "read the session's settings"), 2).map(pairOf);
  return new Map(pairs.filter(([, value]) => value !== ""));
}

/** Sail keeps a query until it is released, and releases only one that can be reattached to. */
export async function executePlan(session: EngineSession, plan: Buffer): Promise<Answer> {
  const id = randomUUID();
  const answer = await session.request("ExecutePlan", encode({ 3: plan, 5: nested([1], encode({ 1: 1 })), 6: id }));
  await session.request("ReleaseExecute", encode({ 3: id, 5: "" }));
  return answer;
}

export function runSql(session: EngineSession, statement: string): Promise<Answer> {
  return executePlan(session, nested([2, 5, 1], statement));
}
