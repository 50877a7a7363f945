import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pushImage } from "./registry";
import { endToEnd, freePort, json, listen, LOOPBACK, send, serve } from "./support/http";
import { startServer } from "./support/process";
import type { Traffic } from "./traffic";

/** Logs calls and applies faults. The rig's own requests, which name no user agent, pass unseen. */
async function startFront(registry: string, traffic: Traffic): Promise<string> {
  const server = createServer(
    serve(async (request, response) => {
      const { method = "GET", url: path = "/", headers } = request;
      const body = await buffer(request);
      async function perform() {
        const reply = await send(`http://${registry}`, { method, path, headers: endToEnd(headers) }, body);
        return { ...reply, headers: endToEnd(reply.headers) };
      }
      if (!headers["user-agent"]) return perform();
      const call = { service: "registry", action: method, writes: !["GET", "HEAD"].includes(method), path, body: "" };
      return traffic.pass(call, response, {
        perform,
        deliver: (reply) => reply,
        refuse: ({ status, code, message }) => json({ errors: [{ code, message }] }, status),
      });
    }),
  );
  return `${LOOPBACK}:${await listen(server)}`;
}

/** Starts the real registry with the default images, and returns the host and port of its front. */
export async function startRegistry(dir: string, traffic: Traffic): Promise<string> {
  const address = `${LOOPBACK}:${await freePort()}`;
  const storage = { filesystem: { rootdirectory: join(dir, "registry") }, delete: { enabled: true } };
  writeFileSync(
    join(dir, "registry.yaml"),
    JSON.stringify({ version: "0.1", log: { level: "warn" }, storage, http: { addr: address } }),
  );
  await startServer(dir, {
    name: "registry",
    command: ["docker-registry", "serve", "registry.yaml"],
    // Version 3 exports traces unless it is told not to.
    env: { OTEL_TRACES_EXPORTER: "none" },
    isReady: () => send(`http://${address}/v2/`),
  });
  await pushImage({ repository: "library/python", tag: "3.14-slim" }, address);
  await pushImage({ repository: "library/node", tag: "24-slim" }, address);
  return startFront(address, traffic);
}
