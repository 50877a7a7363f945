import type { Http2Session } from "node:http2";
import type { SailError } from "../../model/errors";
import type { SessionRecord } from "../../model/runtimes/record";
import type { Reply } from "../protocol/grpc";

/** A client that has lost the gateway tries again at least once a minute. */
const RECONNECT_MS = 75_000;

/** gRPC drops the connection of a client that is still running after half an hour without a call. */
const CHANNEL_IDLE_MS = 25 * 60_000;

/** How far the recorded time of a session's last call may lag, which is also how often it is written at most. */
export function recordingLagMs({ idleMs }: SessionRecord): number {
  return Math.min(Math.max(idleMs / 4, 1000), 60_000);
}

/** Tracks a session's calls and its clients' connections, to tell when nobody uses it any more. */
export class SessionActivity {
  private readonly calls = new Set<Reply>();
  private readonly clients = new Set<Http2Session>();
  private lastClientAt = Date.now();
  private earliestIdleAt = 0;
  /** Whether the last connection closed before gRPC would have dropped it as idle. */
  private wasClosedEarly = false;
  private wasConnectionLost = false;

  constructor(private lastCallAt: number) {}

  get activeAt(): number {
    return this.calls.size > 0 ? Date.now() : this.lastCallAt;
  }

  /** Whether the process that used the session seems to have ended. */
  get hasClientExited(): boolean {
    return this.clients.size === 0 && this.wasClosedEarly;
  }

  /** Whether it also closed its connection in good order, and between calls. */
  get hasClientExitedCleanly(): boolean {
    return this.hasClientExited && !this.wasConnectionLost;
  }

  isIdleFor(idleMs: number): boolean {
    return Date.now() > Math.max(this.activeAt + idleMs, this.earliestIdleAt);
  }

  hasHadNoClientFor(ms: number): boolean {
    return this.clients.size === 0 && Date.now() - this.lastClientAt > ms;
  }

  /** For a session from before a restart: its record may lag, and its client could not call in the meantime. */
  allowForRestart(record: SessionRecord): void {
    const recorded = record.activeAt + recordingLagMs(record) + record.idleMs;
    this.earliestIdleAt = Math.max(recorded, Date.now() + Math.min(record.idleMs, RECONNECT_MS));
  }

  touch(): void {
    this.lastCallAt = Date.now();
  }

  /** Counts a call as activity until it ends. */
  track(reply: Reply): void {
    const client = reply.stream.session;
    if (!reply.isOpen || !client) return;
    this.earliestIdleAt = 0;
    this.calls.add(reply);
    this.wasConnectionLost = false;
    reply.stream.once("close", () => {
      this.calls.delete(reply);
      this.wasConnectionLost ||= reply.stream.aborted && client.destroyed;
      this.touch();
    });
    if (this.clients.has(client)) return;
    this.clients.add(client);
    client.once("error", () => (this.wasConnectionLost = true));
    client.once("close", () => {
      this.clients.delete(client);
      this.lastClientAt = Date.now();
      this.wasClosedEarly = this.lastClientAt - this.lastCallAt < CHANNEL_IDLE_MS;
    });
  }

  failCalls(reason: SailError): void {
    for (const reply of this.calls) reply.fail(reason);
  }
}
