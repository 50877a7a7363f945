import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { expect } from "expect";
import { NotebookProxy } from "../../../provider/gateway/proxy/notebook-proxy";

const host = "127.0.0.1";
const PING = Buffer.from([0x89, 2, 1, 2]);
const MESSAGE = Buffer.from([0x81, 2, 1, 2]);

function upgrade(port, path, protocol) {
  return http.get({ host, port, path, headers: { connection: "Upgrade", upgrade: protocol } });
}

describe("the proxy of a notebook", () => {
  let server, proxy, port;

  beforeEach(async () => {
    server = http.createServer(async (request, response) => {
      response.statusCode = request.url === "/refused" ? 401 : 200;
      response.end(`${request.headers.host} ${await text(request)}`);
    });
    server.on("upgrade", (_request, socket) => {
      socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
      socket.on("error", () => undefined).pipe(socket);
    });
    await once(server.listen(0, host), "listening");
    proxy = new NotebookProxy({ host, port: server.address().port });
    port = await proxy.listen(host);
    proxy.activeAt = 0;
  });

  afterEach(() => [proxy, server].forEach((each) => each.close()));

  const post = (path) => fetch(`http://${host}:${port}${path}`, { method: "POST", body: "cell" });

  it("counts a cell that is run as use, but neither polling nor a request that is refused", async () => {
    await Promise.all([fetch(`http://${host}:${port}/health`), post("/api/home/running_notebooks"), post("/refused")]);
    expect(proxy.activeAt).toBe(0);

    expect(await (await post("/api/kernel/run")).text()).toBe(`${host}:${port} cell`);
    expect(proxy.activeAt).toBeGreaterThan(0);
  });

  it("counts the kernel's messages as use, but not its pings", async () => {
    const [, socket] = await once(upgrade(port, "/ws", "websocket"), "upgrade");
    const echo = (frame) => socket.write(frame) && once(socket, "data");

    expect([await echo(PING), proxy.activeAt]).toEqual([[PING], 0]);
    await echo(MESSAGE);
    expect(proxy.activeAt).toBeGreaterThan(0);
  });

  it("says so when the server is gone", async () => {
    server.close();

    expect((await post("/")).status).toBe(502);
  });
});
