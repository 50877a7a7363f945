import { setTimeout as sleep } from "node:timers/promises";
import { isUnreadable } from "../../backends/documents";
import type { EngineRef } from "../../backends/launcher";
import { runtimeAddress } from "../../control-plane/runtimes/keys";
import type { GatewayContext } from "../context";

const STOP_MS = 60_000;

export async function stopEngine({ launcher }: GatewayContext, engine: EngineRef): Promise<void> {
  const deadline = Date.now() + STOP_MS;
  while (!(await launcher.stop(engine)) && Date.now() < deadline) await sleep(launcher.pollMs);
}

/** Stops an engine if the store says that it has no record. A record that cannot be read is still one. */
export async function stopIfOrphaned(context: GatewayContext, engine: EngineRef): Promise<void> {
  try {
    if (await context.store.runtimes.get(runtimeAddress(context.cluster.key, engine.key))) return;
  } catch (error) {
    if (isUnreadable(error)) return;
    throw error;
  }
  await stopEngine(context, engine);
}
