import { SailError } from "../model/errors";

/** The flags that every command takes. */
export interface CommonFlags {
  readonly cluster?: string;
  readonly stack?: string;
  readonly json?: boolean;
}

/** The error for flags that do not go together. */
export function invalidFlags(problem: string, fix: string): SailError {
  return new SailError("cli.invalid", { problem, fix });
}
