import type { Context } from "../context";
import { forward } from "./forward";
import { isOk, type Reply } from "../protocol/grpc";
import { HeldQueries } from "../queries/held-queries";
import type { LiveRuntime } from "../runtimes/live-runtime";
import type { LiveSession } from "../sessions/live-session";
import { encode } from "../protocol/protobuf";
import type { Query } from "../queries/query";
import type { RequestHead } from "../protocol/request";
import { configure, disableRoundRobin } from "../sessions/session-settings";
import { maySort } from "../queries/sorts";
import { refuseUnsafe } from "../writes/unsafe-writes";
import { awaitWorkers } from "../runtimes/workers";

/** The fields of an InterruptResponse. A client holds the engine to the second, for which Sail repeats the session's id. */
const [INTERRUPTED_IDS, SERVER_SESSION_ID] = [2, 3];

export interface Call {
  readonly reply: Reply;
  readonly head: RequestHead;
  /** Of an ExecutePlan. */
  readonly query?: Query;
}

/** Serves a call of an open session. */
export class Calls {
  readonly held = new HeldQueries();

  constructor(private readonly context: Context) {}

  async serve({ reply, head, query }: Call, runtime: LiveRuntime, session: LiveSession): Promise<void> {
    session.track(reply);
    await session.noteClient(head);
    if (head.method === "ReattachExecute") return session.queries.reattach(reply, head);
    if (head.method === "ReleaseExecute") return session.queries.release(reply, head);
    if (head.method === "Interrupt") return this.interrupt(reply, head, runtime, session);
    await configure(runtime, session, head);
    if (!query) return forward(reply, head, session);
    await awaitWorkers(this.context, runtime, session);
    if (maySort(query.start)) await disableRoundRobin(session);
    if (!reply.isOpen) return;
    await session.queries.execute(reply, query, async (input) => {
      const { overwrite } = query;
      // An open session is served while the records are out of reach, and is then checked in full.
      const plan = overwrite && (await runtime.launchPlan().catch(() => undefined));
      if (overwrite && !plan?.allowUnsafeWrites)
        await refuseUnsafe(overwrite, input, session, plan?.sailVersion ?? "0");
      this.held.dispatch(query);
    });
  }

  private async interrupt(reply: Reply, head: RequestHead, runtime: LiveRuntime, session: LiveSession): Promise<void> {
    const request = (await head.whole()) ?? Buffer.alloc(0);
    const ids = this.held.interrupt(session.id, request).map((id) => encode({ [INTERRUPTED_IDS]: id }));
    // Nothing has reached an engine that is still starting, and the caller should not have to wait for it.
    if (runtime.value.state === "starting") {
      reply.succeed(Buffer.concat([encode({ 1: session.id, [SERVER_SESSION_ID]: session.id }), ...ids]));
      return configure(runtime, session, head);
    }
    await configure(runtime, session, head);
    const { status = {}, message } = await session.ask("Interrupt", request);
    if (isOk(status)) reply.succeed(Buffer.concat([message, ...ids]));
    else reply.end(status);
  }
}
