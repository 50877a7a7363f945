import type { ClientHttp2Session, Http2Session } from "node:http2";
import type { SailError } from "../../model/errors";
import type { SessionRecord } from "../../model/runtimes/record";
import { type Answer, EngineCall, finish, isUsable } from "../proxy/engine-connection";
import { cutOff } from "../proxy/forward";
import { frame, type Reply } from "../protocol/grpc";
import { encode } from "../protocol/protobuf";
import { Queries } from "../queries/queries";
import type { RequestHead } from "../protocol/request";

/** A client that has lost the gateway tries again at least once a minute. */
const RECONNECT_MS = 75_000;

/** gRPC drops the connection of a living client after half an hour without a call. */
const CHANNEL_IDLE_MS = 25 * 60_000;

/** How long a client of Spark 3 has to come back before its session counts as stopped. */
const STOPPED_MS = 10_000;

/** How far the recorded time of a session's last call may lag, which is also how often it is written at most. */
export function recordingLagMs({ idleMs }: SessionRecord): number {
  return Math.min(Math.max(idleMs / 4, 1000), 60_000);
}

/** What only the running gateway knows of an open session: its calls, its clients and its line to the engine. */
export class LiveSession {
  readonly id: string;
  readonly queries: Queries = new Queries(this);
  private readonly steps = new Map<string, Promise<void>>();
  private userContext?: Buffer;
  private clientType?: string;
  private readonly calls = new Set<Reply>();
  private readonly clients = new Set<Http2Session>();
  private lastCallAt: number;
  private lastClientAt = Date.now();
  private wasLeftEarly = false;
  private wasCutOff = false;
  private earliestIdleAt = 0;
  private ended?: SailError;
  private connection?: ClientHttp2Session;
  private connecting?: Promise<ClientHttp2Session>;

  constructor(
    record: SessionRecord,
    private readonly dial: () => Promise<ClientHttp2Session>,
    readonly checkWorkers: () => Promise<void>,
  ) {
    this.id = record.id;
    this.lastCallAt = record.activeAt;
  }

  /** For a session from before a restart: its record may lag, and its client could not call in the meantime. */
  allowForRestart(record: SessionRecord): void {
    const recorded = record.activeAt + recordingLagMs(record) + record.idleMs;
    this.earliestIdleAt = Math.max(recorded, Date.now() + Math.min(record.idleMs, RECONNECT_MS));
  }

  get activeAt(): number {
    return this.calls.size > 0 ? Date.now() : this.lastCallAt;
  }

  isIdleFor(idleMs: number): boolean {
    return Date.now() > Math.max(this.activeAt + idleMs, this.earliestIdleAt);
  }

  hasHadNoClientFor(ms: number): boolean {
    return this.clients.size === 0 && Date.now() - this.lastClientAt > ms;
  }

  /** Whether the process that used it seems to have ended. */
  get isDeserted(): boolean {
    return this.clients.size === 0 && this.wasLeftEarly;
  }

  /** Spark 3's `stop()` sends nothing. It only closes its connection, in good order and between calls. */
  get hasStoppedSilently(): boolean {
    const isOfSpark3 = /\bspark\/3\./.test(this.clientType ?? "");
    const wasDone = this.isDeserted && !this.wasCutOff && !this.queries.hasResults;
    return isOfSpark3 && wasDone && this.hasHadNoClientFor(STOPPED_MS);
  }

  /** The fields that start each of its requests. */
  get identity(): Buffer {
    return encode({ 1: this.id, 2: this.userContext ?? "" });
  }

  /** Notes who its client is. */
  async noteClient(head: RequestHead): Promise<void> {
    this.userContext ??= Buffer.from(await head.userContext());
    this.clientType ??= await head.clientType();
  }

  /** Takes a step that its calls must wait for, unless that has been done or begun. One that fails is taken again. */
  once(name: string, step: () => Promise<void>): Promise<void> {
    const taken = this.steps.get(name) ?? step();
    if (!this.steps.has(name)) taken.catch(() => this.steps.delete(name));
    this.steps.set(name, taken);
    return taken;
  }

  touch(): void {
    this.lastCallAt = Date.now();
  }

  /** Counts a call as activity until it ends, and fails it if the session ends first. */
  track(reply: Reply): void {
    const client = reply.stream.session;
    if (this.ended) reply.fail(this.ended);
    if (!reply.isOpen || !client) return;
    this.earliestIdleAt = 0;
    this.calls.add(reply);
    this.wasCutOff = false;
    reply.stream.once("close", () => {
      this.calls.delete(reply);
      this.wasCutOff ||= reply.stream.aborted && client.destroyed;
      this.touch();
    });
    if (this.clients.has(client)) return;
    this.clients.add(client);
    client.once("error", () => (this.wasCutOff = true));
    client.once("close", () => {
      this.clients.delete(client);
      this.lastClientAt = Date.now();
      this.wasLeftEarly = this.lastClientAt - this.lastCallAt < CHANNEL_IDLE_MS;
    });
  }

  /** Each session has a connection of its own, so that a slow reader holds up nobody else. Waits out a start. */
  async engine(): Promise<ClientHttp2Session> {
    if (this.ended) throw this.ended;
    if (this.connection && isUsable(this.connection)) return this.connection;
    return (this.connecting ??= this.connect().finally(() => (this.connecting = undefined)));
  }

  /** A call of the gateway's own, in this session. */
  async ask(method: string, fields: Buffer): Promise<Answer> {
    return this.finish(new EngineCall(await this.engine(), method), frame(Buffer.concat([this.identity, fields])));
  }

  async finish(call: EngineCall, end: Buffer): Promise<Answer> {
    const answer = await finish(call, end);
    if (!answer.status) throw await cutOff(call.connection, this);
    return answer;
  }

  end(reason: SailError): void {
    this.ended = reason;
    for (const reply of this.calls) reply.fail(reason);
    this.queries.close();
    this.connection?.destroy();
  }

  private async connect(): Promise<ClientHttp2Session> {
    this.connection = await this.dial();
    if (!this.ended) return this.connection;
    this.connection.destroy();
    throw this.ended;
  }
}
