import { asSailError } from "./errors";

/** `warning` is for what `up` can do without, and for what could not be checked. */
export interface CheckResult {
  readonly status: "ok" | "warning" | "failed";
  readonly detail: string;
  readonly fix?: string;
}

/** One thing that a cluster needs, and whether it is there. */
export interface DoctorCheck extends CheckResult {
  readonly name: string;
}

export const ok = (detail: string): CheckResult => ({ status: "ok", detail });
export const warning = (detail: string, fix: string): CheckResult => ({ status: "warning", detail, fix });
export const failed = (detail: string, fix: string): CheckResult => ({ status: "failed", detail, fix });

/** Being refused the right to read a thing says nothing about that thing. */
const MAY_NOT_LOOK = ["aws.denied", "kubernetes.forbidden"];

/** An error ends one check and never the rest. With `needsLook`, being refused the right to read is a failure too. */
export async function runCheck(
  name: string,
  look: () => Promise<CheckResult>,
  { needsLook = false } = {},
): Promise<DoctorCheck> {
  try {
    return { name, ...(await look()) };
  } catch (error) {
    const { code, problem, fix } = asSailError(error);
    return !needsLook && MAY_NOT_LOOK.includes(code)
      ? { name, ...warning(`Not checked. ${problem}`, "Run this once with credentials that may read that.") }
      : { name, ...failed(problem, fix) };
  }
}

/** Whether the first version number in `text` is `oldest` or later. */
export function isAtLeast(text: string, oldest: string): boolean {
  const [found, wanted] = [text, oldest].map((each) => /(\d+)\.(\d+)/.exec(each)?.slice(1).map(Number) ?? []);
  const [major = -1, minor = -1] = found ?? [];
  const [oldestMajor = 0, oldestMinor = 0] = wanted ?? [];
  return major > oldestMajor || (major === oldestMajor && minor >= oldestMinor);
}
