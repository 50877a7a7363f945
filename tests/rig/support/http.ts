import { randomInt } from "node:crypto";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { type AddressInfo, createServer, type Server } from "node:net";
import { buffer } from "node:stream/consumers";

export const LOOPBACK = "127.0.0.1";

export interface Reply {
  status: number;
  headers: http.OutgoingHttpHeaders;
  body: Buffer;
}

export async function listen(server: Server, port = 0): Promise<number> {
  // A server that closes idle connections races with clients that reuse them.
  if ("keepAliveTimeout" in server) server.keepAliveTimeout = 0;
  await once(server.listen(port, LOOPBACK), "listening");
  return (server.address() as AddressInfo).port;
}

const handedOut = new Set<number>();

/** A port for another program. It is below the ephemeral range, so no outgoing connection takes it meanwhile. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const port = randomInt(16_000, 32_000);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const probe = createServer();
    if (await listen(probe, port).catch(() => false)) {
      await once(probe.close(), "close");
      return port;
    }
  }
  throw new Error("Found no free port.");
}

export function open(url: string, options: https.RequestOptions, body?: Buffer | string) {
  return new Promise<http.IncomingMessage>((resolve, reject) => {
    const request = (url.startsWith("https:") ? https : http).request(url, options, resolve);
    if (body?.length) request.setHeader("content-length", Buffer.byteLength(body));
    request.on("error", reject).end(body);
  });
}

export async function send(url: string, options: https.RequestOptions = {}, body?: Buffer | string): Promise<Reply> {
  const response = await open(url, { signal: AbortSignal.timeout(120_000), ...options }, body);
  return { status: response.statusCode ?? 0, headers: response.headers, body: await buffer(response) };
}

export function json(value: unknown, status = 200, headers: http.OutgoingHttpHeaders = {}): Reply {
  return {
    status,
    headers: { "content-type": "application/json", ...headers },
    body: Buffer.from(JSON.stringify(value)),
  };
}

export function parse<T>({ body }: { body: Buffer }): T {
  return JSON.parse(body.toString() || "{}");
}

export function respond(response: http.ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, headers).end(body);
}

/** Headers without those that describe one hop only. */
export function endToEnd(headers: http.OutgoingHttpHeaders): http.OutgoingHttpHeaders {
  const hopByHop = ["connection", "keep-alive", "transfer-encoding", "expect"];
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.includes(name)));
}

/** A request listener for a handler that returns its reply, or else has answered by itself. */
export function serve(
  handle: (request: http.IncomingMessage, response: http.ServerResponse) => Promise<Reply | undefined>,
): http.RequestListener {
  return (request, response) => {
    handle(request, response)
      .then((reply) => reply && respond(response, reply))
      .catch((error: Error) => {
        if (response.headersSent) response.destroy();
        else respond(response, json({ message: `The rig failed: ${error.stack}` }, 500));
      });
  };
}
