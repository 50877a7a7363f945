import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import net from "node:net";
import { type Duplex, pipeline } from "node:stream";
import type { EngineAddress } from "../../model/runtimes/record";

/** What an open page asks for by itself. It also polls with GET, so no GET counts as use. */
const POLLED = /^\/api\/(home|usage|status)\b/;
const PING = 0x89;
const PONG = 0x8a;
const WEBSOCKET_ACCEPTED = "HTTP/1.1 101";

const ignore = (): void => undefined;

function isHeartbeat(chunk: Buffer): boolean {
  return (chunk[0] === PING || chunk[0] === PONG) && chunk.length === 2 + (chunk[1] ?? 0);
}

function headOf({ method, url, rawHeaders }: IncomingMessage): Buffer {
  const headers = rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`)).join("");
  return Buffer.from(`${method} ${url} HTTP/1.1\r\n${headers}\r\n`, "latin1");
}

/** Passes a browser's requests to a notebook's server, which checks the token, and notes when it was last used. */
export class NotebookProxy {
  /** A page that is merely open does not move it, nor does a request that the server refuses. */
  activeAt = Date.now();
  private readonly sockets = new Set<Duplex>();
  /** An upload may take longer than Node's default allows. */
  private readonly server = http.createServer({ requestTimeout: 0, noDelay: true });

  constructor(private readonly target: EngineAddress) {
    this.server
      .on("connection", (socket) => this.sockets.add(socket.once("close", () => this.sockets.delete(socket))))
      .on("request", (request, response) => this.pass(request, response))
      .on("upgrade", (request, socket, rest) => this.upgrade(request, socket, rest));
  }

  accept(socket: Duplex): void {
    this.server.emit("connection", socket);
    socket.resume();
  }

  /** Returns the port, which is `preferred` unless that is taken. */
  async listen(host: string, preferred = 0): Promise<number> {
    const attempt = (port: number) => once(this.server.listen(port, host), "listening");
    await attempt(preferred).catch(() => attempt(0));
    return (this.server.address() as net.AddressInfo).port;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private pass(request: IncomingMessage, response: ServerResponse): void {
    const { method = "GET", url = "/", headers } = request;
    // A connection of its own cannot be one that the server is just closing as idle.
    const onward = http.request({ ...this.target, method, path: url, headers, agent: false }, (answer) => {
      const { statusCode = 0 } = answer;
      if (statusCode < 100) return void onward.destroy(new Error("This is no HTTP status."));
      if (!["GET", "HEAD", "OPTIONS"].includes(method) && statusCode < 300 && !POLLED.test(url)) this.touch();
      pipeline(answer, response.writeHead(statusCode, answer.rawHeaders), ignore);
    });
    onward.on("error", () => {
      if (response.headersSent) response.destroy();
      else response.writeHead(502, { "content-type": "text/plain" }).end("The notebook's server does not answer.\n");
    });
    response.once("close", () => onward.destroy());
    request.pipe(onward);
  }

  private upgrade(request: IncomingMessage, browser: Duplex, rest: Buffer): void {
    const onward = net.connect({ ...this.target, noDelay: true });
    onward.write(Buffer.concat([headOf(request), rest]));
    pipeline(browser, onward, browser, () => [browser, onward].forEach((socket) => socket.destroy()));
    onward.once("data", (first: Buffer) => {
      if (first.toString("latin1", 0, WEBSOCKET_ACCEPTED.length) !== WEBSOCKET_ACCEPTED) return;
      // The kernel tells the page of each cell's progress and output.
      onward.on("data", (chunk: Buffer) => isHeartbeat(chunk) || this.touch());
    });
  }

  private touch(): void {
    this.activeAt = Date.now();
  }
}
