import type { Tags } from "../../../model/aws/tags";

/** Tags as IAM and S3 list them. */
export function tagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

/** Leaves out AWS's own tags, which nobody can set or remove. */
export function tagMap(list: readonly { Key?: string; Value?: string }[] = []): Tags {
  const entries = list.map(({ Key = "", Value = "" }) => [Key, Value] as const);
  return Object.fromEntries(entries.filter(([key]) => !key.startsWith("aws:")));
}

/** Brings an object's tags from `actual` to `wanted`, with no call that is not needed. */
export async function retag(
  actual: Tags,
  wanted: Tags,
  calls: { untag: (keys: string[]) => Promise<unknown>; tag: () => Promise<unknown> },
): Promise<void> {
  const stray = Object.keys(actual).filter((key) => !Object.hasOwn(wanted, key));
  if (stray.length > 0) await calls.untag(stray);
  if (Object.entries(wanted).some(([key, value]) => actual[key] !== value)) await calls.tag();
}
