import type { Http2Session, SessionOptions } from "node:http2";

const MiB = 1 << 20;

/** With HTTP/2's defaults, a 64 KiB window and 16 KiB frames, moving a large result costs more than computing it. */
export const SESSION_OPTIONS: SessionOptions = {
  settings: { initialWindowSize: 4 * MiB, maxFrameSize: MiB },
  // In MB. It is only a cap, and at the default of 10 Node resets streams in the middle of a large result.
  maxSessionMemory: 256,
  // Sail's errors travel in headers, and may quote a whole plan.
  maxSendHeaderBlockLength: MiB,
};

export function widenWindow(connection: Http2Session): void {
  if (!connection.destroyed) connection.setLocalWindowSize(8 * MiB);
}
