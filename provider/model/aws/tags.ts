import { asSailError, badValue, type Problem, quote } from "../errors";

export type Tags = Readonly<Record<string, string>>;

export const OWNER_TAG = "pulumi-sail:owner";

const TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;
const ALLOWED = "letters, digits, spaces and _ . : / = + - @";

/** Prefixes that are ours, or that AWS or Karpenter refuse. */
const RESERVED =
  /^(aws:|pulumi-sail:|kubernetes\.io\/cluster|eks:eks-cluster-name$|karpenter\.sh\/node(pool|claim)$|karpenter\.k8s\.aws\/ec2nodeclass$)/i;

export function parseTagKey(key: string): string {
  if (RESERVED.test(key)) throw badValue(`The tag ${quote(key)} is reserved.`, "Choose another key.");
  if (key.length >= 1 && key.length <= 128 && TAG_TEXT.test(key)) return key;
  throw badValue(`AWS would refuse the tag key ${quote(key)}.`, `Use 1 to 128 ${ALLOWED}.`);
}

export function parseTagValue(value: string): string {
  if (value.length <= 256 && TAG_TEXT.test(value)) return value;
  throw badValue(`AWS would refuse the tag value ${quote(value)}.`, `Use up to 256 ${ALLOWED}.`);
}

/** Later sets win. IAM compares a role's tag keys without case, so `Team` and `team` are one key. */
export function mergeTags(...sets: Tags[]): Record<string, string> {
  const entries = sets.flatMap((set) => Object.entries(set));
  return Object.fromEntries(new Map(entries.map((entry) => [entry[0].toLowerCase(), entry])).values());
}

export function* tagProblems(tags: Tags, field: string): Iterable<Problem> {
  for (const [key, value] of Object.entries(tags)) {
    try {
      parseTagKey(key);
      parseTagValue(value);
    } catch (error) {
      const { problem, fix } = asSailError(error);
      yield { field, problem, fix };
    }
  }
}
