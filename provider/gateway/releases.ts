import type { RequestHead } from "./request";

const OPERATION_FIELD = 3;
const RELEASE_UNTIL_FIELD = 6;
/** Sail keeps an operation's responses this much longer than its client needs them. */
const HOLD_MS = 100;

/**
 * A client acknowledges each response that it gets with a call of its own, which for a small query costs more than
 * the query. Each acknowledgement covers the earlier ones, so they are answered here, and only the latest is passed on.
 */
export class Acknowledgements {
  private readonly latest = new Map<string, Buffer>();

  constructor(private readonly send: (message: Buffer) => Promise<void>) {}

  /** Takes a ReleaseExecute call. Returns whether it has dealt with it; a release of everything must be forwarded. */
  async absorb(head: RequestHead): Promise<boolean> {
    const operation = (await head.read(OPERATION_FIELD))?.toString() ?? "";
    const message = (await head.read(RELEASE_UNTIL_FIELD)) && (await head.whole());
    if (!message) {
      this.latest.delete(operation);
      return false;
    }
    if (!this.latest.has(operation)) setTimeout(() => this.flush(operation), HOLD_MS);
    this.latest.set(operation, message);
    return true;
  }

  private flush(operation: string): void {
    const message = this.latest.get(operation);
    this.latest.delete(operation);
    // One that is lost only leaves responses in Sail's buffer until the next, or the end of the operation.
    if (message) this.send(message).catch(() => undefined);
  }
}
