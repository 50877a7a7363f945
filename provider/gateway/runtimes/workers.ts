import { setTimeout as sleep } from "node:timers/promises";
import { LAUNCH_TIMEOUT_SECONDS } from "../../model/sail/engine-settings";
import type { Context } from "../context";
import type { LiveRuntime } from "./live-runtime";
import type { LiveSession } from "../sessions/live-session";
import { warn } from "../log";

/**
 * Holds a session's queries until its workers have come. Sail gives all the tasks that are waiting to the first
 * worker that registers, so a job that is one large query would otherwise run on one node.
 */
export async function awaitWorkers({ launcher }: Context, runtime: LiveRuntime, session: LiveSession): Promise<void> {
  if (!runtime.value.size.worker || !launcher.workersReady) return;
  const { id } = session;
  await session.once("await workers", async () => {
    const since = Date.now();
    while (runtime.sessions.has(id) && Date.now() < since + LAUNCH_TIMEOUT_SECONDS * 1000) {
      const isReady = await launcher
        .workersReady?.(runtime.value, { id, since })
        .catch((error: unknown) => warn(`look for the workers of ${runtime.value.key}`, error));
      if (isReady) return;
      await sleep(launcher.pollMs);
    }
  });
}
