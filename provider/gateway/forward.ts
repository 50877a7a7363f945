import http2, { type ClientHttp2Session, type IncomingHttpHeaders } from "node:http2";
import { SailError } from "../model/errors";
import { TOKEN_HEADER } from "../model/tokens";
import { isUsable } from "./engine-connection";
import { type Reply, Status, statusTrailers } from "./grpc";
import type { LiveSession } from "./live-session";

/** Sail gzips its responses for a client that accepts that, which takes several times as long as sending them. */
const NOT_FORWARDED = new Set([TOKEN_HEADER, "authorization", "grpc-accept-encoding", ":scheme", ":authority"]);

/**
 * A client whose query met a restarting gateway asks to reattach to it, and sends it again if it is told in Spark's
 * words that it never arrived. Sail has other words. It knows a query from the moment that it runs, so none runs twice.
 */
function inSparksWords(path: string | undefined, status: IncomingHttpHeaders): http2.OutgoingHttpHeaders {
  const isUnknown =
    path?.endsWith("/ReattachExecute") && /operation(%20| )not(%20| )found/.test(String(status["grpc-message"]));
  return isUnknown
    ? statusTrailers(Status.internal, "[INVALID_HANDLE.OPERATION_NOT_FOUND] No such operation.")
    : status;
}

/** All that Sail says when a worker has died, as gRPC encodes it. */
const LOST_PEER = /connection(%20| )(refused|reset)|transport(%20| )error|h2(%20| )protocol|broken(%20| )pipe/i;

/** Answers a call that ended with no status from the engine. */
async function explainBreak(reply: Reply, session: LiveSession, connection: ClientHttp2Session): Promise<void> {
  if (isUsable(connection)) {
    throw new SailError("runtime.call_failed", {
      problem: "Sail dropped the call without an answer.",
      fix: "`sailctl sessions logs` may show why.",
    });
  }
  // This throws the cause if the engine is lost. If it is the same one and can be reached, the client may reattach.
  await session.engine();
  reply.end(statusTrailers(Status.unavailable, "The gateway's connection to the engine broke."));
}

/** Streams one call to the engine and its answer back. `head` is what has been read of the request. */
export async function forward(
  reply: Reply,
  headers: IncomingHttpHeaders,
  head: Buffer,
  session: LiveSession,
): Promise<void> {
  const connection = await session.engine();
  if (!reply.isOpen) return;
  const { stream } = reply;
  const call = connection.request(
    Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_FORWARDED.has(name))),
  );
  let status: IncomingHttpHeaders | undefined;
  let isOver = false;

  const finish = (): void => {
    if (isOver) return;
    isOver = true;
    call.unpipe(stream);
    if (!status) {
      if (reply.isOpen) explainBreak(reply, session, connection).catch((error: unknown) => reply.fail(error));
      return;
    }
    const trailers = inSparksWords(headers[":path"], status);
    // If a lost worker is the cause, the session ends meanwhile, and answers the call with that.
    if (LOST_PEER.test(String(status["grpc-message"]))) void session.checkWorkers().then(() => reply.end(trailers));
    else reply.end(trailers);
  };
  call.on("response", (response, flags) => {
    // An error often comes as headers alone, and must be passed on as such.
    if (flags & http2.constants.NGHTTP2_FLAG_END_STREAM) status = response;
    else reply.begin(response);
    if (!status && reply.isOpen) call.pipe(stream, { end: false });
    else call.resume();
  });
  call.on("trailers", (trailers: IncomingHttpHeaders) => (status = trailers));
  // When a connection breaks, a call ends before the connection is marked as broken.
  call.on("end", () => (status ? finish() : setImmediate(finish)));
  call.on("close", () => {
    // With some of the answer lost, its status would pass off the rest as the whole.
    if (!call.readableEnded) status = undefined;
    setImmediate(finish);
  });
  call.on("error", () => undefined);
  stream.once("close", () => {
    if (!call.closed) call.close(http2.constants.NGHTTP2_CANCEL);
    call.unpipe().resume();
  });

  if (stream.readableEnded) call.end(head);
  else {
    call.write(head);
    stream.pipe(call);
  }
}
