import { once } from "node:events";
import http2, { type ClientHttp2Session } from "node:http2";
import net from "node:net";
import type { EngineAddress } from "../model/runtimes";
import { CONTENT_TYPE, frame } from "./grpc";
import { SESSION_OPTIONS, widenWindow } from "./http2-settings";
import { encode } from "./protobuf";
import { SERVICE_PATH } from "./request";

const CONNECT_TIMEOUT_MS = 5000;
const CALL_TIMEOUT_MS = 30_000;

export function isUsable(connection: ClientHttp2Session): boolean {
  return !connection.closed && !connection.destroyed;
}

export async function connectTo({ host, port }: EngineAddress): Promise<ClientHttp2Session> {
  // The kernel does the probing. An engine whose threads are all in UDFs might not answer an HTTP/2 ping.
  const socket = net.connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
  } catch (error) {
    socket.destroy();
    throw error;
  }
  const authority = `http://${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
  const connection = http2.connect(authority, { ...SESSION_OPTIONS, createConnection: () => socket });
  // Each call that was under way reports the failure to its own client.
  connection.on("error", () => undefined);
  connection.once("connect", () => widenWindow(connection));
  return connection;
}

async function call(connection: ClientHttp2Session, method: string, message: Buffer): Promise<void> {
  const stream = connection.request(
    { ":method": "POST", ":path": `${SERVICE_PATH}${method}`, "content-type": CONTENT_TYPE, te: "trailers" },
    { signal: AbortSignal.timeout(CALL_TIMEOUT_MS) },
  );
  stream.end(frame(message));
  await once(stream.resume(), "close");
}

/** Makes Sail create a session, and so its workers, by asking for the session's settings. */
export function createSession(connection: ClientHttp2Session, sessionId: string, userContext: Buffer): Promise<void> {
  const getAll = encode({ 5: Buffer.alloc(0) });
  return call(connection, "Config", encode({ 1: sessionId, 2: userContext, 3: getAll }));
}

/** Frees what a session holds in an engine that goes on running, its workers above all. */
export function releaseSession(connection: ClientHttp2Session, sessionId: string): Promise<void> {
  return call(connection, "ReleaseSession", encode({ 1: sessionId }));
}

/** Passes on a client's own ReleaseExecute message. */
export function releaseResponses(connection: ClientHttp2Session, message: Buffer): Promise<void> {
  return call(connection, "ReleaseExecute", message);
}
