import type { IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";
import { notebookPath } from "../../backends/launcher";
import { stopReasons, sessionEnded } from "../../model/runtimes/stop-reasons";
import { SailError } from "../../model/errors";
import { stopReasonOf } from "../../model/runtimes/record";
import { CLOSE_COMMAND_PATH, TOKEN_HEADER } from "../../model/tokens";
import { type Admission, type Credentials, credentialsOf } from "../sessions/admission";
import { Calls } from "./calls";
import { CommandSessions } from "../sessions/command-sessions";
import type { Context } from "../context";
import { isDispensable } from "./exit-calls";
import { Reply, TryAgain } from "../protocol/grpc";
import type { Found, RuntimeManager } from "../runtimes/manager";
import { warn } from "../log";
import type { NotebookProxy } from "./notebook-proxy";
import { encode } from "../protocol/protobuf";
import { Query } from "../queries/query";
import { RequestHead, SERVICE_PATH } from "../protocol/request";

/** Cleaning up after a session that is not there succeeds, and starts nothing. */
const RELEASES = new Set(["ReleaseSession", "ReleaseExecute"]);

function tokenIn(headers: IncomingHttpHeaders): string | undefined {
  return headers[TOKEN_HEADER]?.toString() ?? /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
}

function unsupported(problem: string): SailError {
  return new SailError("gateway.unsupported", { problem, fix: "Use Spark SQL or DataFrames, through Spark Connect." });
}

/** Takes each call to its session's engine. */
export class Router {
  private readonly calls: Calls;
  private readonly commands: CommandSessions;

  constructor(
    context: Context,
    private readonly manager: RuntimeManager,
    private readonly admission: Admission,
  ) {
    this.calls = new Calls(context);
    this.commands = new CommandSessions(manager, admission);
  }

  handle(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
    const reply = new Reply(stream);
    // A client that goes away is no failure of the gateway's.
    stream.on("error", () => undefined);
    this.route(reply, headers).catch((error: unknown) => {
      if (!(error instanceof SailError || error instanceof TryAgain)) warn("serve a call", error);
      reply.fail(error);
    });
  }

  /** The notebook that a path on the tunnel port leads to, while it serves. */
  notebookAt(path: string): NotebookProxy | undefined {
    return this.manager.live(path.slice(notebookPath("").length))?.notebook.proxy;
  }

  private async route(reply: Reply, headers: IncomingHttpHeaders): Promise<void> {
    const path = headers[":path"] ?? "";
    if (path === CLOSE_COMMAND_PATH) {
      await this.commands.close(headers, credentialsOf(tokenIn(headers)));
      return reply.succeed(encode({}));
    }
    if (!path.startsWith(SERVICE_PATH)) throw unsupported("This address serves only Spark Connect.");
    const method = path.slice(SERVICE_PATH.length);
    const credentials = credentialsOf(tokenIn(headers));
    const head = new RequestHead(reply.stream, method, headers);
    const sessionId = await head.sessionId();
    const query = method === "ExecutePlan" ? await Query.read(head) : undefined;
    if (query) this.calls.held.hold(query, sessionId, reply);

    let found = this.manager.find(sessionId);
    if (!found) {
      await this.admission.authenticate(credentials);
      if (!RELEASES.has(method))
        found = await this.commands.claim(headers, this.open(credentials, sessionId, head, reply));
    }
    if (found) await this.admission.authorize(credentials, found);

    const session = found?.live?.sessions.get(sessionId);
    if (found?.live && session && method === "ReleaseSession") {
      found.live.close(sessionId, stopReasons.released);
      // An edit that follows spark.stop() must find the runtime stopping, not running.
      await found.live.record.save().catch((error: unknown) => warn("record the end of a session", error));
    } else if (found?.live && session) {
      return this.calls.serve({ reply, head, query }, found.live, session);
    } else if (found && !RELEASES.has(method)) {
      const { runtime, session: ended } = this.manager.find(sessionId) ?? found;
      throw sessionEnded(runtime, stopReasonOf(runtime, ended) ?? stopReasons.closed);
    }
    reply.succeed(encode({ 1: sessionId }));
  }

  private async open(credentials: Credentials, sessionId: string, head: RequestHead, reply: Reply): Promise<Found> {
    if (await isDispensable(head)) throw unsupported("This call does not start a session.");
    if (await head.continuesSession()) {
      throw new SailError("session.unknown", {
        problem: "This session has ended, and the gateway no longer has a record of why.",
        fix: "Call spark.stop() and create a new Spark session.",
      });
    }
    return this.admission.open(credentials, sessionId, () => reply.isOpen);
  }
}
