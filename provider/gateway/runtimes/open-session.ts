import type { SailError } from "../../model/errors";
import type { SessionRecord } from "../../model/runtimes/record";
import { type Engine, EngineSession } from "../engine/session";
import type { Reply } from "../protocol/grpc";
import type { RequestHead } from "../protocol/request";
import { Queries } from "../queries/queries";
import { SessionActivity } from "./session-activity";

/** How long a client of Spark 3 has to come back before its session counts as stopped. */
const STOPPED_MS = 10_000;

/** The parts of an open session that exist only in the gateway's memory. They end together. */
export class OpenSession {
  readonly engine: EngineSession;
  readonly queries: Queries;
  readonly activity: SessionActivity;
  private clientType?: string;
  private endReason?: SailError;

  constructor({ id, activeAt }: SessionRecord, engine: Engine) {
    this.engine = new EngineSession(id, engine);
    this.queries = new Queries(this.engine);
    this.activity = new SessionActivity(activeAt);
  }

  /** Spark 3's `stop()` sends nothing. It only closes its connection, in good order and between calls. */
  get hasStoppedSilently(): boolean {
    const isSpark3 = /\bspark\/3\./.test(this.clientType ?? "");
    const wasDone = this.activity.hasClientExitedCleanly && !this.queries.hasResults;
    return isSpark3 && wasDone && this.activity.hasHadNoClientFor(STOPPED_MS);
  }

  /** Counts a call as activity and notes who makes it. The call fails if the session ends first. */
  async track(reply: Reply, head: RequestHead): Promise<void> {
    if (this.endReason) reply.fail(this.endReason);
    this.activity.track(reply);
    await this.engine.noteUser(head);
    this.clientType ??= await head.clientType();
  }

  end(reason: SailError): void {
    this.endReason = reason;
    this.activity.failCalls(reason);
    this.queries.close();
    this.engine.close(reason);
  }
}
