// What the gateway does with each Spark Connect method, once the call has a route.
import { forward } from "../engine/forward";
import { isOk } from "../protocol/grpc";
import { encode } from "../protocol/protobuf";
import type { PendingQueries } from "../queries/pending-queries";
import type { Query } from "../queries/query";
import { disableRoundRobin, maySort } from "../queries/sorts";
import { refuseUnsafe } from "../writes/unsafe-writes";
import type { Call, Route } from "./routes";

/** The fields of an InterruptResponse. A client checks the second, for which Sail repeats the session's id. */
const [INTERRUPTED_IDS, SERVER_SESSION_ID] = [2, 3];

/** `query` is that of an ExecutePlan call. */
export async function serve(
  call: Call,
  query: Query | undefined,
  route: Route,
  pending: PendingQueries,
): Promise<void> {
  const { reply, head } = call;
  await route.track(call);
  if (head.method === "ReattachExecute") return route.queries.reattach(reply, head);
  if (head.method === "ReleaseExecute") return route.queries.release(reply, head);
  if (head.method === "Interrupt") return interrupt(call, route, pending);
  await route.configure(head);
  return query ? execute(call, query, route, pending) : forward(reply, head, route.engine);
}

async function execute({ reply }: Call, query: Query, route: Route, pending: PendingQueries): Promise<void> {
  await route.awaitWorkers();
  if (maySort(query.start)) await disableRoundRobin(route.engine);
  if (!reply.isOpen) return;
  await route.queries.execute(reply, query, async (input) => {
    const { overwrite } = query;
    if (overwrite) {
      const { allowUnsafeWrites, sailVersion } = await route.writeSettings();
      if (!allowUnsafeWrites) await refuseUnsafe(overwrite, input, route.engine, sailVersion);
    }
    pending.dispatch(query);
  });
}

async function interrupt({ reply, head, sessionId }: Call, route: Route, pending: PendingQueries): Promise<void> {
  const request = (await head.whole()) ?? Buffer.alloc(0);
  const ids = pending.interrupt(sessionId, request).map((id) => encode({ [INTERRUPTED_IDS]: id }));
  // Nothing has reached an engine that is still starting, and the caller should not have to wait for it.
  if (route.isStarting) {
    reply.succeed(Buffer.concat([encode({ 1: sessionId, [SERVER_SESSION_ID]: sessionId }), ...ids]));
    return route.configure(head);
  }
  await route.configure(head);
  const { status = {}, message } = await route.engine.request("Interrupt", request);
  if (isOk(status)) reply.succeed(Buffer.concat([message, ...ids]));
  else reply.end(status);
}
