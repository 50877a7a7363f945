import { once } from "node:events";
import net from "node:net";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { messageOf, SailError } from "../../model/errors";
import type { Settings } from "../../model/settings";
import { LOOPBACK } from "../../model/uris";

export interface Tunnel {
  readonly port: number;
  readonly close: () => void;
}

/** Listens on a loopback port, any free one by default, and dials once for each connection. `code` is for a bad port. */
export async function openTunnel(
  dial: () => Promise<Duplex>,
  port: number | undefined,
  code: string,
  { progress }: Pick<Settings, "progress">,
): Promise<Tunnel> {
  // A client would retry a broken tunnel silently, so the first failure is found here.
  (await dial()).destroy();

  const clients = new Set<net.Socket>();
  const server = net.createServer({ noDelay: true }, (client) => {
    clients.add(client.on("error", () => undefined).once("close", () => clients.delete(client)));
    dial().then(
      (tunnel) => pipeline(client, tunnel, client).catch(() => tunnel.destroy()),
      (error: unknown) => {
        progress(messageOf(error));
        client.destroy();
      },
    );
  });
  try {
    await once(server.listen(port ?? 0, LOOPBACK), "listening");
  } catch (error) {
    const problem = `The tunnel cannot listen: ${messageOf(error)}.`;
    throw new SailError(code, { field: "port", problem, fix: "Choose another port, or leave it out." });
  }
  return {
    port: (server.address() as net.AddressInfo).port,
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}
