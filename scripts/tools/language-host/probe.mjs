// The engine tests a new plugin with a call whose path is empty. Node's HTTP/2 server gives up on that connection
// without ending the call, so the engine would wait out its 10 seconds. Any answer satisfies it, even a reset.
import { Buffer } from "node:buffer";

const PREFACE_BYTES = 24;
const FRAME_HEADER_BYTES = 9;
const [HEADERS, RST_STREAM, SETTINGS, GOAWAY] = [1, 3, 4, 7];
const [NO_ERROR, PROTOCOL_ERROR] = [0, 1];
const FIRST_STREAM = 1;

/** Resets the connection's first call, and sends the engine to a new connection for the rest. */
export function answerProbe(socket) {
  let received = Buffer.alloc(0);
  socket.on("error", () => socket.destroy());
  socket.write(frame(SETTINGS, 0));
  socket.on("data", (data) => {
    received = Buffer.concat([received, data]);
    if (socket.writableEnded || !holdsCall(received)) return;
    socket.write(frame(GOAWAY, 0, FIRST_STREAM, NO_ERROR));
    socket.end(frame(RST_STREAM, FIRST_STREAM, PROTOCOL_ERROR));
  });
}

function holdsCall(bytes) {
  for (let at = PREFACE_BYTES; at + FRAME_HEADER_BYTES <= bytes.length;) {
    if (bytes[at + 3] === HEADERS) return true;
    at += FRAME_HEADER_BYTES + bytes.readUIntBE(at, 3);
  }
  return false;
}

function frame(type, stream, ...words) {
  const bytes = Buffer.alloc(FRAME_HEADER_BYTES + 4 * words.length);
  bytes.writeUIntBE(4 * words.length, 0, 3);
  bytes[3] = type;
  bytes.writeUInt32BE(stream, 5);
  words.forEach((word, index) => bytes.writeUInt32BE(word, FRAME_HEADER_BYTES + 4 * index));
  return bytes;
}
