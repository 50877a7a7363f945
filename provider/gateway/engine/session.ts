import type { ClientHttp2Session } from "node:http2";
import { Remembered } from "../../io/waiting";
import { SailError } from "../../model/errors";
import { frame, UnavailableError } from "../protocol/grpc";
import { encode } from "../protocol/protobuf";
import type { RequestHead } from "../protocol/request";
import { type Answer, awaitAnswer, EngineCall, isUsable } from "./connection";

/** A Sail server, which may still be starting. */
export interface Engine {
  /** Waits until it listens. If it has stopped, this throws the reason. */
  dial(): Promise<ClientHttp2Session>;
  /** Looks for a worker that has failed. If one has, the engine's sessions end with the cause before this returns. */
  checkWorkers(): Promise<void>;
}

/** The gateway's client for one Spark session in Sail. */
export class EngineSession {
  private readonly setupSteps = new Remembered<void>();
  private userContext?: Buffer;
  private closeReason?: SailError;
  private connected?: ClientHttp2Session;
  private connecting?: Promise<ClientHttp2Session>;

  constructor(
    readonly id: string,
    private readonly engine: Engine,
  ) {}

  /** The fields that start each of its requests. */
  get identity(): Buffer {
    return encode({ 1: this.id, 2: this.userContext ?? "" });
  }

  /** The gateway's own requests name the same user as the client's first one. */
  async noteUser(head: RequestHead): Promise<void> {
    this.userContext ??= Buffer.from(await head.userContext());
  }

  /** Runs a step once, and lets every call wait for it. A step that fails is run again by the next call. */
  setUpOnce(name: string, step: () => Promise<void>): Promise<void> {
    return this.setupSteps.get(name, step);
  }

  /** Each session has a connection of its own, so that a slow reader delays nobody else. Waits for Sail to start. */
  async connection(): Promise<ClientHttp2Session> {
    if (this.closeReason) throw this.closeReason;
    if (this.connected && isUsable(this.connected)) return this.connected;
    return (this.connecting ??= this.connect().finally(() => (this.connecting = undefined)));
  }

  /** Makes a call of the gateway's own in this session. */
  async request(method: string, fields: Buffer): Promise<Answer> {
    const call = new EngineCall(await this.connection(), method);
    return this.endRequest(call, frame(Buffer.concat([this.identity, fields])));
  }

  /** Sends the last bytes of a request, and waits for the answer. Throws the cause if none comes. */
  async endRequest(call: EngineCall, end: Buffer): Promise<Answer> {
    const answer = await awaitAnswer(call, end);
    if (!answer.status) throw await this.errorFor(call);
    return answer;
  }

  /** Finds out why a call ended with no status. */
  async errorFor({ connection }: EngineCall): Promise<Error> {
    if (isUsable(connection)) {
      return new SailError("runtime.call_failed", {
        problem: "Sail dropped the call without an answer.",
        fix: "`sailctl sessions logs` may show why.",
      });
    }
    // This throws the cause if the engine is lost. If it is the same one and can be reached, the client may reattach.
    await this.connection();
    return new UnavailableError("The gateway's connection to the engine broke.");
  }

  checkWorkers(): Promise<void> {
    return this.engine.checkWorkers();
  }

  /** Drops the connection. Later calls fail with `reason`. */
  close(reason: SailError): void {
    this.closeReason = reason;
    this.connected?.destroy();
  }

  private async connect(): Promise<ClientHttp2Session> {
    this.connected = await this.engine.dial();
    if (!this.closeReason) return this.connected;
    this.connected.destroy();
    throw this.closeReason;
  }
}
