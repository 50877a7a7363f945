import type { ClientHttp2Session } from "node:http2";
import { SailError } from "../../model/errors";
import { EngineCall, isUsable, messageIn } from "./engine-connection";
import { drained, type Reply, TryAgain } from "../protocol/grpc";
import type { LiveSession } from "../sessions/live-session";
import type { RequestHead } from "../protocol/request";
import { shortageIn } from "../queries/shortages";

/** All that Sail says when a worker has died. */
const LOST_PEER = /connection (refused|reset)|transport error|h2 protocol|broken pipe/i;

/** Why a call to the engine ended with no status. */
export async function cutOff(connection: ClientHttp2Session, session: LiveSession): Promise<Error> {
  if (isUsable(connection)) {
    return new SailError("runtime.call_failed", {
      problem: "Sail dropped the call without an answer.",
      fix: "`sailctl sessions logs` may show why.",
    });
  }
  // This throws the cause if the engine is lost. If it is the same one and can be reached, the client may reattach.
  await session.engine();
  return new TryAgain("The gateway's connection to the engine broke.");
}

/** Ends a client's call as the engine's has ended. It throws the cause if that was cut off. */
export async function conclude(reply: Reply, { status, connection }: EngineCall, session: LiveSession): Promise<void> {
  if (!reply.isOpen) return;
  if (!status) throw await cutOff(connection, session);
  // If a lost worker is the cause, the session ends meanwhile, and answers the call with that.
  if (LOST_PEER.test(messageIn(status))) await session.checkWorkers();
  const shortage = shortageIn(messageIn(status));
  if (shortage) throw shortage;
  reply.end(status);
}

/** Streams the answer to a call back, for as long as its client waits for it. */
export async function relay(reply: Reply, call: EngineCall, session: LiveSession): Promise<void> {
  reply.stream.once("close", () => call.cancel());
  for await (const bytes of call.answer()) {
    reply.write(bytes);
    await drained(reply.stream);
  }
  await conclude(reply, call, session);
}

/** Streams one call to the engine and its answer back. */
export async function forward(reply: Reply, head: RequestHead, session: LiveSession): Promise<void> {
  const connection = await session.engine();
  if (!reply.isOpen) return;
  const call = new EngineCall(connection, head.method, head.headers);
  if (reply.stream.readableEnded) call.stream.end(head.bytes);
  else {
    call.stream.write(head.bytes);
    reply.stream.pipe(call.stream);
  }
  await relay(reply, call, session);
}
