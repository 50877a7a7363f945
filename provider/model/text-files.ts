import { type Problem, SailError } from "./errors";

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** A problem at a place in a user's file. */
export type FileProblem = Problem & Partial<Position> & { readonly file: string };

/** `file:line:column`, which editors and terminals link to. */
export function placeOf({ file, line, column }: Omit<FileProblem, "problem" | "fix">): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}

/** The same problem, with its place as the start of its field. */
export function placed(found: FileProblem): Problem {
  return { field: [placeOf(found), found.field].filter(Boolean).join(": "), problem: found.problem, fix: found.fix };
}

export interface DecodedFile {
  /** Without a byte order mark. */
  readonly text: string;
  readonly encoding: "utf-8" | "utf-16le" | "utf-16be";
  readonly hasMark: boolean;
}

const MARKS = { efbbbf: "utf-8", fffe: "utf-16le", feff: "utf-16be" } as const;

/** Reads UTF-8, or the UTF-16 that Windows PowerShell writes. Other bytes are refused, since a guess could alter a value. */
export function decodeFile(content: Uint8Array, file: string, code: string): DecodedFile {
  const start = Buffer.from(content.subarray(0, 3)).toString("hex");
  const [mark, encoding = "utf-8"] = Object.entries(MARKS).find(([bytes]) => start.startsWith(bytes)) ?? [];
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(content);
    if (!text.includes("\0")) return { text, encoding, hasMark: mark !== undefined };
  } catch {
    // The lenient decoding below shows where.
  }
  const [before = ""] = new TextDecoder(encoding).decode(content).split(/[\uFFFD\0]/, 1);
  const lines = before.split("\n");
  const at = { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
  throw new SailError(code, placed({ ...at, problem: "This is not UTF-8 text.", fix: "Save the file as UTF-8." }));
}
