// What the HTTP clients of AWS, Kubernetes, registries and runners have in common.

/**
 * How long an HTTP agent keeps an unused connection. Nothing closes a `ControlPlane`, so this is what frees its sockets.
 * It must differ from every request's own timeout, which Node would otherwise not set on a socket that it hands on.
 */
export const IDLE_CONNECTION_MS = 10_000;

/** The body of a response, or `undefined` as soon as it is longer than `maxBytes`. */
export async function readBody(body: AsyncIterable<Uint8Array> | null, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
