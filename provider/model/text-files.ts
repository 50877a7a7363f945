import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type Problem, SailError } from "./errors";

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** A problem at a position in a user's file. */
export type FileProblem = Problem & Partial<Position> & { readonly file: string };

/** `file:line:column`, which editors and terminals link to. */
export function locationOf({ file, line, column }: Omit<FileProblem, "problem" | "fix">): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}

/** The same problem, with its location as the start of its field. */
export function withLocation(found: FileProblem): Problem {
  return { field: [locationOf(found), found.field].filter(Boolean).join(": "), problem: found.problem, fix: found.fix };
}

export interface DecodedFile {
  /** Without a byte order mark. */
  readonly text: string;
  readonly encoding: "utf-8" | "utf-16le" | "utf-16be";
  readonly hasMark: boolean;
}

/**
 * Reads UTF-8, or the UTF-16 that Windows PowerShell writes with a byte order mark. Other bytes become U+FFFD, which
 * suits a requirements file: there they can only be in comments.
 */
export function decodeText(content: Uint8Array): string {
  return legacyHookDecode(content);
}

/** The text alone cannot tell, since a valid file may hold a U+FFFD of its own. */
function isValid(content: Uint8Array, encoding: string): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(content);
    return true;
  } catch {
    return false;
  }
}

/** Refuses a file that is binary or in another encoding, since a guess could alter a value. */
export function decodeFile(content: Uint8Array, file: string, code: string): DecodedFile {
  const text = decodeText(content);
  const mark = getBOMEncoding(content);
  const encoding = mark ?? "utf-8";
  if (isValid(content, encoding) && !text.includes("\0")) return { text, encoding, hasMark: mark !== null };
  const lines = text.slice(0, text.search(/[\uFFFD\0]/)).split("\n");
  const at = { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
  throw new SailError(
    code,
    withLocation({ ...at, problem: "This is not UTF-8 text.", fix: "Save the file as UTF-8." }),
  );
}
