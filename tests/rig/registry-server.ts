import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pushImage } from "./registry";
import { freePort, LOOPBACK, send } from "./support/http";
import { startServer } from "./support/process";

/** Starts the real registry with the default images, and returns its host and port. */
export async function startRegistry(dir: string): Promise<string> {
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
  return address;
}
