import type { Problem } from "../model/errors";
import { childPath } from "../model/json";

/** A Kubernetes ConfigMap holds 1 MiB, and a record needs room beside its inputs. */
export const MAX_INPUT_BYTES = 256 * 1024;
/** Inputs may shrink as they are normalized, so only those that are far too large are refused unread. */
const MAX_UNREAD_SIZE = 4 * MAX_INPUT_BYTES;
export const MAX_DEPTH = 256;
/** Enough of a path to name a template, as in `env.NAME.json`. */
const NAMED_DEPTH = 3;
const MAX_PROBLEMS = 100;

export const TOO_LARGE: Problem = {
  problem: "The inputs take more than 256 KiB.",
  fix: "Move large values to files in S3.",
};

/** Finds inputs that are too large or too deep to check, and reads no more of them than it takes to tell. */
export function outOfBounds(inputs: unknown): Problem | undefined {
  let size = 0;
  const visit = (value: unknown, path: string, depth: number): Problem | undefined => {
    // This is never more than the value takes as JSON.
    size += typeof value === "string" ? value.length + 2 : 2;
    if (size > MAX_UNREAD_SIZE) return TOO_LARGE;
    if (typeof value !== "object" || value === null) return undefined;
    if (depth > MAX_DEPTH) {
      const problem = `This is nested more than ${MAX_DEPTH} levels deep, or holds itself.`;
      return { field: path, problem, fix: "Give plain data, with fewer levels." };
    }
    const entries: Iterable<[string | number, unknown]> = Array.isArray(value)
      ? value.entries()
      : Object.entries(value);
    for (const [key, item] of entries) {
      if (typeof key === "string") size += key.length;
      const found = visit(item, depth < NAMED_DEPTH ? childPath(path, key) : path, depth + 1);
      if (found) return found;
    }
    return undefined;
  };
  return visit(inputs, "", 0);
}

/** No reader gets through thousands of problems, and they would bury the rest of a preview. */
export function firstProblems(problems: readonly Problem[]): Problem[] {
  const rest = problems.length - MAX_PROBLEMS;
  const more = { problem: `There are ${rest} more problems.`, fix: "Correct those above, and try again." };
  return rest > 1 ? [...problems.slice(0, MAX_PROBLEMS), more] : [...problems];
}
