import type { Http2Session, SessionOptions } from "node:http2";

const MiB = 1 << 20;
const MAX_WINDOW = 4 * MiB;

/** With HTTP/2's defaults, a 64 KiB window and 16 KiB frames, moving a large result costs more than computing it. */
export const SESSION_OPTIONS: SessionOptions = {
  settings: { initialWindowSize: MAX_WINDOW, maxFrameSize: MiB },
  // In MB. It is only a cap, and at the default of 10 Node resets streams in the middle of a large result.
  maxSessionMemory: 256,
  // Sail's errors travel in headers, and may quote a whole plan.
  maxSendHeaderBlockLength: MiB,
};

export function widenWindow(connection: Http2Session): void {
  if (!connection.destroyed) connection.setLocalWindowSize(8 * MiB);
}

const MIN_WINDOW = 4 << 10;
const RESPONSES_PER_WINDOW = 8;
/** What a query counts on until its first rows have come. */
const FIRST_RESPONSE_BYTES = 2 << 10;
const windows = new WeakMap<Http2Session, number>();

/**
 * Lets an engine send only a few responses of this size ahead of the gateway. It keeps its last 128, however
 * small they are, and those are all that the next gateway can go on from.
 */
export function fitWindow(connection: Http2Session, responseBytes = FIRST_RESPONSE_BYTES): void {
  const wanted = Math.min(Math.max(responseBytes * RESPONSES_PER_WINDOW, MIN_WINDOW), MAX_WINDOW);
  // Rounded, so that it seldom changes. Node ends a connection on which many changes are unanswered.
  const initialWindowSize = 2 ** Math.floor(Math.log2(wanted));
  if (connection.destroyed || connection.pendingSettingsAck || windows.get(connection) === initialWindowSize) return;
  windows.set(connection, initialWindowSize);
  connection.settings({ initialWindowSize });
}
