import { messageOf } from "../model/errors";

const REPEAT_MS = 60_000;
const MAX_REMEMBERED = 1000;
const warnedAt = new Map<string, number>();

export function log(message: string): void {
  console.log(`${new Date().toISOString()} ${message.replaceAll("\n", " ")}`);
}

/** For failures of work that is tried again, which would otherwise fill the log with one line. */
export function warn(what: string, error: unknown): void {
  const message = `Could not ${what}: ${messageOf(error)}`;
  if (Date.now() - (warnedAt.get(message) ?? 0) < REPEAT_MS) return;
  if (warnedAt.size >= MAX_REMEMBERED) warnedAt.clear();
  warnedAt.set(message, Date.now());
  log(message);
}
