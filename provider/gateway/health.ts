import { asSailError } from "../model/errors";

/** A client has noticed by now. */
const SLOW_MS = 30_000;
/** A call to Kubernetes gives up, retries and all, in under five minutes. One that outlasts that twice never ends. */
const STUCK_MS = 10 * 60_000;
const LISTING = "listing the records";

export interface HealthReport {
  /** `stuck` is what only a restart cures. `degraded` is the rest, for which a restart would disturb every client. */
  readonly status: "ok" | "degraded" | "stuck";
  readonly problems: readonly string[];
}

/** Times the gateway's calls to the store, and reports those that are slow or fail. */
export class Health {
  private readonly inFlight = new Set<{ readonly what: string; readonly since: number }>();
  private listProblems: string[] = [];

  /** `what` is as in "archiving a runtime". */
  async watch<T>(what: string, work: () => Promise<T>): Promise<T> {
    const task = { what, since: Date.now() };
    this.inFlight.add(task);
    try {
      return await work();
    } finally {
      this.inFlight.delete(task);
    }
  }

  /** For the list of runtimes, without which no run starts and no stop is seen. */
  async watchList<T extends { readonly unreadable: readonly unknown[] }>(list: () => Promise<T>): Promise<T> {
    try {
      const found = await this.watch(LISTING, list);
      const { length } = found.unreadable;
      this.listProblems = length > 0 ? [`Runtime records that cannot be read: ${length}`] : [];
      return found;
    } catch (error) {
      // Only the code is told, since the report is open to whoever can reach the gateway.
      this.listProblems = [`The records cannot be listed [${asSailError(error).code}]`];
      throw error;
    }
  }

  report(): HealthReport {
    const olderThan = (ms: number): string[] =>
      [...this.inFlight].filter(({ since }) => Date.now() - since >= ms).map(({ what }) => what);
    const slow = [...new Set(olderThan(SLOW_MS))].map((what) => `It has been ${what} for over ${SLOW_MS / 1000}s`);
    const problems = [...this.listProblems, ...slow];
    const status = olderThan(STUCK_MS).includes(LISTING) ? "stuck" : problems.length > 0 ? "degraded" : "ok";
    return { status, problems };
  }
}
