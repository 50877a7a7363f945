import { withoutPasswords } from "./redaction";

/** One thing that is wrong, and what to do about it. */
export interface Problem {
  /** The path of the input at fault, such as `worker.volume.iops`. */
  readonly field?: string;
  readonly problem: string;
  readonly fix: string;
}

/** Every error that pulumi-sail raises on purpose. Programs match on `code`; people read the rest. */
export class SailError extends Error implements Problem {
  /** A stable dotted code, such as `workload_config.in_use`. */
  readonly code: string;
  readonly field?: string;
  readonly problem: string;
  readonly fix: string;
  /** Every problem that was found. `field`, `problem` and `fix` repeat the first. */
  readonly problems: readonly Problem[];

  constructor(code: string, first: Problem, ...more: Problem[]) {
    const problems = [first, ...more];
    super(`${problems.map(describeProblem).join("\n")} [${code}]`);
    this.name = "SailError";
    this.code = code;
    this.field = first.field;
    this.problem = first.problem;
    this.fix = first.fix;
    this.problems = problems;
  }
}

/** A failure after the record was, or may have been, written. Writing it again finishes the work. */
export class UnfinishedError extends SailError {
  constructor(
    cause: SailError,
    readonly id: string,
    readonly claim: string,
  ) {
    super(cause.code, cause.problems[0] ?? cause, ...cause.problems.slice(1));
  }
}

function describeProblem({ field, problem, fix }: Problem): string {
  return `${field ? `${field}: ` : ""}${problem} ${fix}`;
}

/** Throws all the problems as one error, if there are any. */
export function refuse(code: string, problems: Iterable<Problem>): void {
  const [first, ...more] = problems;
  if (first) throw new SailError(code, first, ...more);
}

/** The error of a parser, which does not know what field its text came from. */
export function badValue(problem: string, fix: string): SailError {
  return new SailError("value.invalid", { problem, fix });
}

/** Any error that we did not raise on purpose is a fault of ours, and says so. */
export function asSailError(error: unknown): SailError {
  if (error instanceof SailError) return error;
  const frame = error instanceof Error ? /^\s+(at .*)$/m.exec(error.stack ?? "")?.[1] : undefined;
  return new SailError("internal.bug", {
    problem: `Unexpected error: ${messageOf(error)}${frame ? ` (${frame})` : ""}.`,
    fix: "This is a bug in pulumi-sail. Please report it.",
  });
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a host with several addresses as an AggregateError with no message.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}

/** Quotes a user's value for a message, cut to a readable length and without the password of a URL. */
export function quote(value: unknown): string {
  const printable = (_key: string, item: unknown): unknown =>
    ["bigint", "function", "symbol"].includes(typeof item) ? String(item) : item;
  const text = withoutPasswords(JSON.stringify(value ?? null, printable));
  return text.length > 160 ? `${text.slice(0, 157)}...` : text;
}

/** A parser for text that only has to fit a pattern. */
export function matching(pattern: RegExp, what: string, example: string): (text: string) => string {
  return (text) => {
    if (!pattern.test(text)) throw badValue(`${quote(text)} is not ${what}.`, `Write it like ${quote(example)}.`);
    return text;
  };
}
