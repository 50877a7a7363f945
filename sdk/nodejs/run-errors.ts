import * as pulumi from "@pulumi/pulumi";
import { SailError } from "../../provider/model/errors";

/** Pulumi prints a RunError as its message alone, and any other error as a crash with a stack trace. */
export function explained<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof SailError)) throw error;
    throw Object.assign(new pulumi.RunError(error.message), { code: error.code, problems: error.problems });
  }
}
