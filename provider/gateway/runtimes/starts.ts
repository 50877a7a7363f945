import type { RuntimeRecord } from "../../model/runtimes/record";

export interface Start {
  readonly runtime: RuntimeRecord;
  /** When it has been adopted, refused or has failed. It never rejects. */
  readonly settled: Promise<unknown>;
  /** Its own sessions, and those that wait to share it. */
  sessions: number;
}

/**
 * The runtimes that were asked for and are not adopted yet, because the store has still to answer. Each holds its
 * place under its profile's cap from here, so no lock is needed, and one that is stuck holds up no other.
 */
export class Starts {
  /** Oldest first. */
  private readonly underWay = new Map<string, Start>();

  has(key: string): boolean {
    return this.underWay.has(key);
  }

  /** The place is taken before this returns. */
  run(runtime: RuntimeRecord, work: () => Promise<void>): Promise<void> {
    const result = work().finally(() => this.underWay.delete(runtime.key));
    const settled = result.catch(() => undefined);
    this.underWay.set(runtime.key, { runtime, settled, sessions: runtime.sessions.length });
    return result;
  }

  /** Those of a profile. With `before`, only those that came before that one. */
  of(profileKey: string, before?: string): Start[] {
    const all = [...this.underWay.values()].filter(({ runtime }) => runtime.group === profileKey);
    const index = all.findIndex(({ runtime }) => runtime.key === before);
    return index < 0 ? all : all.slice(0, index);
  }

  withSession(id: string): Start | undefined {
    return [...this.underWay.values()].find(({ runtime }) => runtime.sessions.some((session) => session.id === id));
  }
}
