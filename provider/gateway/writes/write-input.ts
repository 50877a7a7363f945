import { EngineCall } from "../engine/connection";
import type { EngineSession } from "../engine/session";
import { drained, frame } from "../protocol/grpc";
import { prefixFor, spanAt } from "../protocol/protobuf";
import { filesIn, INPUT_FILES } from "./lookups";

/**
 * The DataFrame that a query writes, for asking Sail which files it reads. It may carry more data than the gateway can
 * buffer, so the question is sent while the query is, and is finished only if the answer turns out to matter.
 */
export class WriteInput {
  private readonly span: { start: number; end: number } | undefined;
  private received: number;
  private call?: EngineCall;

  /** `queryStart` is the part of the ExecutePlanRequest that has been read. */
  constructor(
    private readonly queryStart: Buffer,
    private readonly session: EngineSession,
  ) {
    // It is the first field of what `df.write` sends, and of what `df.writeTo` sends.
    this.span = spanAt(queryStart, 3, 2, 2, 1) ?? spanAt(queryStart, 3, 2, 4, 1);
    this.received = queryStart.length;
  }

  /** Takes each chunk of the query that follows its start. */
  async add(chunk: Buffer): Promise<void> {
    const missing = (this.span?.end ?? 0) - this.received;
    this.received += chunk.length;
    const call = missing > 0 && (await this.open());
    if (!call) return;
    call.stream.write(chunk.subarray(0, missing));
    await drained(call.stream);
  }

  async files(): Promise<string[]> {
    const call = await this.open();
    return call ? filesIn(await this.session.endRequest(call, this.session.identity)) : [];
  }

  close(): void {
    this.call?.cancel();
  }

  private async open(): Promise<EngineCall | undefined> {
    if (this.call || !this.span) return this.call;
    const { start, end } = this.span;
    const prefix = prefixFor(INPUT_FILES, end - start);
    this.call = new EngineCall(await this.session.connection(), "AnalyzePlan");
    this.call.stream.write(frame(prefix, prefix.length + end - start + this.session.identity.length));
    this.call.stream.write(this.queryStart.subarray(start, end));
    return this.call;
  }
}
