import type { IncomingHttpHeaders } from "node:http2";
import type { Readable } from "node:stream";
import { SailError } from "../../model/errors";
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

const CLIENT_TYPE_FIELDS = new Map([
  ["ExecutePlan", 4],
  ["AnalyzePlan", 3],
  ["Config", 4],
]);

/** A message can have 128 MiB. Only this much of one is ever buffered. */
const MAX_HEAD_BYTES = 1 << 20;
const READ_TIMEOUT_MS = 60_000;

function badRequest(why: string): SailError {
  return new SailError("gateway.bad_request", {
    problem: `The request cannot be routed: ${why}.`,
    fix: "Use a Spark Connect client, with gRPC compression off.",
  });
}

export function unsupported(problem: string): SailError {
  return new SailError("gateway.unsupported", { problem, fix: "Use Spark SQL or DataFrames, through Spark Connect." });
}

export function unlessMalformed<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof MalformedMessage ? badRequest(error.message) : error;
  }
}

/** Reads as little of a call's first message as routing needs, and keeps those bytes for the engine. */
export class RequestHead {
  bytes: Buffer = Buffer.alloc(0);

  constructor(
    private readonly body: Readable,
    readonly method: string,
    readonly headers: IncomingHttpHeaders = {},
  ) {}

  /** No header has it. Clients put it first in every request. */
  async sessionId(): Promise<string> {
    const id = await this.text(SESSION_ID_FIELD);
    if (id === undefined || !/^[\w-]{1,64}$/.test(id)) throw badRequest("it has no valid session id");
    return id;
  }

  /** Whether its client has had an answer from an engine before. */
  async continuesSession(): Promise<boolean> {
    const number = OBSERVED_ID_FIELDS.get(this.method);
    return number !== undefined && Boolean((await this.read(number))?.length);
  }

  async userContext(): Promise<Buffer> {
    return (await this.read(USER_CONTEXT_FIELD)) ?? Buffer.alloc(0);
  }

  /** Its client's name and version. */
  async clientType(): Promise<string | undefined> {
    const number = CLIENT_TYPE_FIELDS.get(this.method);
    return number === undefined ? undefined : this.text(number);
  }

  async text(number: number): Promise<string | undefined> {
    return (await this.read(number))?.toString();
  }

  /** The field at a path of field numbers, unless the message lacks it or has it beyond what may be buffered. */
  async read(number: number, ...deeper: number[]): Promise<Buffer | undefined> {
    for (;;) {
      const found = this.field(number, ...deeper);
      if (found || this.bytes.length >= Math.min(this.messageEnd, MAX_HEAD_BYTES)) return found;
      const chunk = await this.nextChunk();
      this.bytes = this.bytes.length === 0 ? chunk : Buffer.concat([this.bytes, chunk]);
    }
  }

  /** The first message, unless it is more than may be buffered. */
  async whole(): Promise<Buffer | undefined> {
    // No message has a field 0, so this reads to the end.
    await this.read(0);
    return this.bytes.length >= this.messageEnd ? this.bytes.subarray(FRAME_HEADER_BYTES, this.messageEnd) : undefined;
  }

  /** The part of the first message that has not been read yet. None of it is kept. */
  async *rest(): AsyncGenerator<Buffer> {
    for (let length = this.bytes.length; length < this.messageEnd;) {
      const chunk = await this.nextChunk();
      length += chunk.length;
      yield chunk;
    }
  }

  private get messageEnd(): number {
    return this.bytes.length < FRAME_HEADER_BYTES ? Infinity : FRAME_HEADER_BYTES + this.bytes.readUInt32BE(1);
  }

  private field(number: number, ...deeper: number[]): Buffer | undefined {
    if (this.bytes[0]) throw badRequest("it is compressed");
    return unlessMalformed(() => bytesAt(this.bytes.subarray(FRAME_HEADER_BYTES, this.messageEnd), number, ...deeper));
  }

  private nextChunk(): Promise<Buffer> {
    const { body } = this;
    const buffered = body.read() as Buffer | null;
    if (buffered) return Promise.resolve(buffered);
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
