import type { Http2Session } from "node:http2";

/** Also finds the clients that vanished without closing, whose open calls would keep their runtimes busy. */
export function keepAlive(connection: Http2Session, intervalMs: number): void {
  let isAnswered = true;
  const timer = setInterval(() => {
    if (!isAnswered || connection.destroyed) return connection.destroy(new Error("a ping was not answered"));
    isAnswered = false;
    connection.ping((error) => (isAnswered = !error));
  }, intervalMs);
  connection.once("close", () => clearInterval(timer));
}
