export interface RequirementLine {
  /** The line of the file on which the entry starts, from 1. */
  readonly number: number;
  readonly text: string;
}

/** Undoes what editors on Windows add to a text. */
export function normalizeNewlines(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/** The entries of a requirements file, with continued lines joined, and without comments and blank lines. */
export function requirementLines(file: string): RequirementLine[] {
  const entries: RequirementLine[] = [];
  let open: RequirementLine | undefined;
  // Files that were joined have a byte order mark in the middle. The runner drops those too.
  const lines = normalizeNewlines(file).replaceAll("\uFEFF", "").split("\n");
  for (const [index, raw] of [...lines, ""].entries()) {
    const line = raw.replace(/(^|\s)#.*$/s, "").trimEnd();
    const entry = { number: open?.number ?? index + 1, text: (open?.text ?? "") + line.replace(/\\$/, "") };
    open = line.endsWith("\\") ? entry : undefined;
    if (!open && entry.text.trim()) entries.push({ ...entry, text: entry.text.trim() });
  }
  return entries;
}
