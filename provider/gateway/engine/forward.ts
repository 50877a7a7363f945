import { drained, type Reply } from "../protocol/grpc";
import type { RequestHead } from "../protocol/request";
import { EngineCall, messageIn } from "./connection";
import { resourceErrorIn } from "./resource-errors";
import type { EngineSession } from "./session";

/** All that Sail says when a worker has died. */
const WORKER_LOST = /connection (refused|reset)|transport error|h2 protocol|broken pipe/i;

/** Ends a client's call with the status of the engine's. If that has none, this throws the cause. */
export async function forwardStatus(reply: Reply, call: EngineCall, session: EngineSession): Promise<void> {
  if (!reply.isOpen) return;
  const { status } = call;
  if (!status) throw await session.errorFor(call);
  // If a lost worker is the cause, the session ends meanwhile, and answers the call with that.
  if (WORKER_LOST.test(messageIn(status))) await session.checkWorkers();
  const resourceError = resourceErrorIn(messageIn(status));
  if (resourceError) throw resourceError;
  reply.end(status);
}

/** Streams the answer to a call back, for as long as its client waits for it. */
export async function relay(reply: Reply, call: EngineCall, session: EngineSession): Promise<void> {
  reply.stream.once("close", () => call.cancel());
  for await (const bytes of call.answer()) {
    reply.write(bytes);
    await drained(reply.stream);
  }
  await forwardStatus(reply, call, session);
}

/** Streams one call to the engine and its answer back. */
export async function forward(reply: Reply, head: RequestHead, session: EngineSession): Promise<void> {
  const connection = await session.connection();
  if (!reply.isOpen) return;
  const call = new EngineCall(connection, head.method, head.headers);
  if (reply.stream.readableEnded) call.stream.end(head.bytes);
  else {
    call.stream.write(head.bytes);
    reply.stream.pipe(call.stream);
  }
  await relay(reply, call, session);
}
