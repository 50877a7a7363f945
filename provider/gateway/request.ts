import type { Readable } from "node:stream";
import { SailError } from "../model/errors";
import { FRAME_HEADER_BYTES } from "./grpc";
import { bytesAt, MalformedMessage } from "./protobuf";

export const SERVICE_PATH = "/spark.connect.SparkConnectService/";

const SESSION_ID_FIELD = 1;
const USER_CONTEXT_FIELD = 2;
/** Where each request has `client_observed_server_side_session_id`. */
const OBSERVED_ID_FIELDS = new Map([
  ["ExecutePlan", 8],
  ["AnalyzePlan", 17],
  ["Config", 8],
  ["AddArtifacts", 7],
  ["ArtifactStatus", 5],
  ["Interrupt", 7],
  ["ReattachExecute", 6],
  ["ReleaseExecute", 7],
  ["FetchErrorDetails", 5],
  ["CloneSession", 5],
]);
/** `plan.command.ml_command` */
const ML_COMMAND_PATH = [3, 2, 17] as const;

/** A message can have 128 MiB. Only this much of one is ever held. */
const MAX_HEAD_BYTES = 1 << 20;
const READ_TIMEOUT_MS = 60_000;

function badRequest(why: string): SailError {
  return new SailError("gateway.bad_request", {
    problem: `The request cannot be routed: ${why}.`,
    fix: "Use a Spark Connect client, with gRPC compression off.",
  });
}

/** Reads as little of a call's first message as routing needs, and keeps those bytes for the engine. */
export class RequestHead {
  bytes: Buffer = Buffer.alloc(0);

  constructor(
    private readonly body: Readable,
    private readonly method: string,
  ) {}

  /** No header has it. Clients put it first in every request. */
  async sessionId(): Promise<string> {
    const find = (): Buffer | undefined => this.field(SESSION_ID_FIELD);
    await this.readUntil(() => find() !== undefined);
    const id = find()?.toString();
    if (id === undefined || !/^[\w-]{1,64}$/.test(id)) throw badRequest("it has no valid session id");
    return id;
  }

  /** Whether its client has had an answer from an engine before. */
  async continuesSession(): Promise<boolean> {
    const number = OBSERVED_ID_FIELDS.get(this.method);
    await this.readUntil(() => false);
    return number !== undefined && Boolean(this.field(number)?.length);
  }

  async userContext(): Promise<Buffer> {
    await this.readUntil(() => this.field(USER_CONTEXT_FIELD) !== undefined);
    return this.field(USER_CONTEXT_FIELD) ?? Buffer.alloc(0);
  }

  async isMlCommand(): Promise<boolean> {
    await this.readUntil(() => false);
    return this.method === "ExecutePlan" && this.field(...ML_COMMAND_PATH) !== undefined;
  }

  private get messageEnd(): number {
    return this.bytes.length < FRAME_HEADER_BYTES ? Infinity : FRAME_HEADER_BYTES + this.bytes.readUInt32BE(1);
  }

  private field(number: number, ...deeper: number[]): Buffer | undefined {
    if (this.bytes[0]) throw badRequest("it is compressed");
    try {
      return bytesAt(this.bytes.subarray(FRAME_HEADER_BYTES, this.messageEnd), number, ...deeper);
    } catch (error) {
      throw error instanceof MalformedMessage ? badRequest(error.message) : error;
    }
  }

  /** Stops early at the end of the first message, or when as much of it is held as may be. */
  private async readUntil(isEnough: () => boolean): Promise<void> {
    while (!isEnough() && this.bytes.length < Math.min(this.messageEnd, MAX_HEAD_BYTES)) {
      const chunk = (this.body.read() as Buffer | null) ?? (await this.nextChunk());
      this.bytes = this.bytes.length === 0 ? chunk : Buffer.concat([this.bytes, chunk]);
    }
  }

  private nextChunk(): Promise<Buffer> {
    const { body } = this;
    return new Promise((resolve, reject) => {
      const settle = (chunk?: Buffer): void => {
        clearTimeout(timer);
        body.pause().off("data", settle).off("end", settle).off("close", settle);
        if (chunk) resolve(chunk);
        else reject(badRequest("its first message did not arrive whole"));
      };
      const timer = setTimeout(settle, READ_TIMEOUT_MS);
      if (body.readableEnded || body.destroyed) settle();
      else body.on("data", settle).on("end", settle).on("close", settle).resume();
    });
  }
}
