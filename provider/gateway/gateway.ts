import type { GatewayHost } from "../backends/launcher";
import { Tables } from "../control-plane/records/record-store";
import type { Id } from "../model/ids";
import { Admission } from "./sessions/admission";
import { Keeper } from "./runtimes/manager";
import { listen } from "./proxy/listeners";
import { log, warn } from "./log";
import { every } from "./pacing";
import { Router } from "./proxy/router";

const DEFAULT_SYNC_MS = 2000;
const HEALTH_MS = 60_000;
const TIDY_MS = 60_000;

/** Serves a cluster's Spark Connect clients and keeps its runtimes, until the process ends. */
export async function startGateway(cluster: Id<"cluster">, host: GatewayHost): Promise<Keeper> {
  const notebookHost = host.tunnelPort === undefined ? host.listen.host : undefined;
  const tables = new Tables(host.stores, ({ address, error }) =>
    warn(`read the ${address.kind} ${address.key}`, error),
  );
  const context = { cluster, tables, launcher: host.launcher, notebookHost };
  const keeper = new Keeper(context);
  await keeper.load();
  await listen(host, new Router(context, keeper, new Admission(context, keeper)), keeper.health);
  log(`Serving on ${host.listen.host}:${host.listen.port}`);

  every(host.syncMs ?? DEFAULT_SYNC_MS, "read the records", async () => {
    await keeper.sync();
    keeper.closeAbandoned();
  });
  setInterval(() => {
    for (const problem of keeper.health.report().problems) log(problem);
  }, HEALTH_MS);
  void keeper
    .tidy()
    .catch((error: unknown) => warn("tidy up", error))
    .then(() => every(TIDY_MS, "tidy up", () => keeper.tidy()));
  return keeper;
}
