// Reading text that other programs wrote: answers, logs and status messages.

/** `undefined` if the text is missing or is not JSON. */
export function tryParseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** The last lines of a log. */
export function tail(log: string, lines: number): string {
  return log.trimEnd().split("\n").slice(-lines).join("\n");
}

/** Makes one line of a message, to quote within a sentence. */
export function excerpt(message: string | undefined, length = 400): string {
  const line = (message ?? "")
    .replace(/\s+/g, " ")
    .replace(/[. ]+$/, "")
    .trim();
  return line.length > length ? `${line.slice(0, length)}…` : line;
}
