/**
 * How long an HTTP agent keeps an unused connection. Nothing closes a `ControlPlane`, so this is what frees its sockets.
 * It must differ from every request's own timeout, which Node would otherwise not set on a socket that it hands on.
 */
export const IDLE_CONNECTION_MS = 10_000;
