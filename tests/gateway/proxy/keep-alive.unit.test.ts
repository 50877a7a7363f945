import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { expect } from "expect";
import { keepAlive } from "../../../provider/gateway/proxy/keep-alive";

const PREFACE_AND_SETTINGS = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
const INTERVAL_MS = 1500;

describe("the gateway's pings", () => {
  let server, client, port;

  async function accepted() {
    const [connection] = await once(server, "session");
    keepAlive(connection, INTERVAL_MS);
    return connection;
  }

  beforeEach(async () => {
    server = http2.createServer();
    await once(server.listen(0, "127.0.0.1"), "listening");
    port = server.address().port;
  });

  afterEach(() => {
    client.destroy();
    server.close();
  });

  it("keep a client that is quiet but answers", async () => {
    client = http2.connect(`http://127.0.0.1:${port}`);
    const connection = await accepted();

    for (let count = 0; count < 3; count++) await once(client, "ping");

    expect(connection.destroyed).toBe(false);
  });

  it("drop a client that has stopped reading", async () => {
    client = net.connect(port, "127.0.0.1").on("error", () => undefined);
    client.pause().write(PREFACE_AND_SETTINGS);
    const connection = await accepted();

    const [error] = await once(connection, "error");

    expect(error.message).toMatch(/not answered/);
    expect([connection.destroyed, client.destroyed]).toEqual([true, false]);
  });
});
