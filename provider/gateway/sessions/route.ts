import { setTimeout as sleep } from "node:timers/promises";
import { stopReasons } from "../../model/runtimes/stop-reasons";
import { LAUNCH_TIMEOUT_SECONDS } from "../../model/sail/engine-settings";
import type { GatewayContext } from "../context";
import type { EngineSession } from "../engine/session";
import { warn } from "../log";
import type { RequestHead } from "../protocol/request";
import type { Call, Route } from "../proxy/routes";
import type { Queries } from "../queries/queries";
import type { ActiveRuntime } from "../runtimes/active-runtime";
import type { OpenSession } from "../runtimes/open-session";
import { applySparkConf } from "./spark-conf";

/** An open session and its runtime, as the proxy sees them. */
export class SessionRoute implements Route {
  readonly engine: EngineSession;
  readonly queries: Queries;

  constructor(
    private readonly context: GatewayContext,
    private readonly runtime: ActiveRuntime,
    private readonly session: OpenSession,
  ) {
    this.engine = session.engine;
    this.queries = session.queries;
  }

  get isStarting(): boolean {
    return this.runtime.value.state === "starting";
  }

  track({ reply, head }: Call): Promise<void> {
    return this.session.track(reply, head);
  }

  /** It comes before the session's first call reaches Sail, and so also makes Sail create the session. */
  configure(head: RequestHead): Promise<void> {
    return this.engine.setUpOnce("configure", async () => {
      // A session that an earlier gateway has served must not get the settings in the middle of its work.
      if (this.isStarting || !(await head.continuesSession())) await applySparkConf(this.runtime, this.engine);
    });
  }

  /**
   * Sail gives all the tasks that are waiting to the first worker that registers, so without this wait a job that
   * is one large query would run on one node.
   */
  async awaitWorkers(): Promise<void> {
    const { runtime, engine } = this;
    const { launcher } = this.context;
    if (!runtime.value.size.worker || !launcher.workersReady) return;
    await engine.setUpOnce("await workers", async () => {
      const since = Date.now();
      while (runtime.sessions.has(engine.id) && Date.now() < since + LAUNCH_TIMEOUT_SECONDS * 1000) {
        const isReady = await launcher
          .workersReady?.(runtime.value, { id: engine.id, since })
          .catch((error: unknown) => warn(`look for the workers of ${runtime.value.key}`, error));
        if (isReady) return;
        await sleep(launcher.pollMs);
      }
    });
  }

  /** An open session is served while the records are out of reach, and its writes then get the strictest check. */
  writeSettings(): ReturnType<Route["writeSettings"]> {
    return this.runtime.launchPlan().catch(() => ({ sailVersion: "0" }));
  }

  async release(): Promise<void> {
    this.runtime.close(this.engine.id, stopReasons.released);
    // An edit that follows spark.stop() must find the runtime stopping, not running.
    await this.runtime.record.save().catch((error: unknown) => warn("record the end of a session", error));
  }
}
