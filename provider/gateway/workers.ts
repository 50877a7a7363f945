import { setTimeout as sleep } from "node:timers/promises";
import { LAUNCH_TIMEOUT_SECONDS } from "../model/engine-settings";
import type { Context } from "./context";
import { createSession } from "./engine-connection";
import type { LiveRuntime } from "./live-runtime";
import { warn } from "./log";
import type { RequestHead } from "./request";

/**
 * Holds a session's queries until its workers have come. Sail gives all the tasks that are waiting to the first
 * worker that registers, so a job that is one large query would otherwise run on one node.
 */
export async function awaitWorkers(
  { launcher }: Context,
  runtime: LiveRuntime,
  id: string,
  head: RequestHead,
): Promise<void> {
  const session = runtime.sessions.get(id);
  if (!session || !runtime.value.size.worker || !launcher.workersReady) return;
  if (session.workers) return session.workers;

  const userContext = await head.userContext();
  const connection = await session.engine();
  const wait = async (): Promise<void> => {
    const since = Date.now();
    // If this fails, so does the query, with a better explanation.
    await createSession(connection, id, userContext).catch(() => undefined);
    while (runtime.sessions.has(id) && Date.now() < since + LAUNCH_TIMEOUT_SECONDS * 1000) {
      const isReady = await launcher
        .workersReady?.(runtime.value, { id, since })
        .catch((error: unknown) => warn(`look for the workers of ${runtime.value.key}`, error));
      if (isReady) return;
      await sleep(launcher.pollMs);
    }
  };
  return (session.workers ??= wait());
}
