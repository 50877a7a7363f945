import type { GatewayHost } from "../backends/launcher";
import { RecordStore } from "../control-plane/records/record-store";
import type { Id } from "../model/ids";
import { Admission } from "./sessions/admission";
import { RuntimeManager } from "./runtimes/manager";
import { listen } from "./proxy/listeners";
import { log, warn } from "./log";
import { every } from "./pacing";
import { Router } from "./proxy/router";

const DEFAULT_SYNC_MS = 2000;
const HEALTH_MS = 60_000;
const TIDY_MS = 60_000;

/** Serves a cluster's Spark Connect clients and keeps its runtimes, until the process ends. */
export async function startGateway(cluster: Id<"cluster">, host: GatewayHost): Promise<RuntimeManager> {
  const notebookHost = host.tunnelPort === undefined ? host.listen.host : undefined;
  const store = new RecordStore(host.stores, ({ address, error }) =>
    warn(`read the ${address.kind} ${address.key}`, error),
  );
  const context = { cluster, store, launcher: host.launcher, notebookHost };
  const manager = new RuntimeManager(context);
  await manager.load();
  await listen(host, new Router(context, manager, new Admission(context, manager)), manager.health);
  log(`Serving on ${host.listen.host}:${host.listen.port}`);

  every(host.syncMs ?? DEFAULT_SYNC_MS, "read the records", async () => {
    await manager.sync();
    manager.closeAbandoned();
  });
  setInterval(() => {
    for (const problem of manager.health.report().problems) log(problem);
  }, HEALTH_MS);
  void manager
    .tidy()
    .catch((error: unknown) => warn("tidy up", error))
    .then(() => every(TIDY_MS, "tidy up", () => manager.tidy()));
  return manager;
}
