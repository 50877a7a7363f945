import { IAM } from "@aws-sdk/client-iam";
import { normalPolicy } from "../../../../model/aws/policies";
import { conflict, retry } from "../../../../io/waiting";
import { type AwsSession, hasReason } from "../session";

export function iamOf(aws: AwsSession): IAM {
  return aws.client(IAM);
}

/** IAM returns documents percent-encoded. */
export function decodePolicy(text = "{}"): object {
  return normalPolicy(JSON.parse(text.trimStart().startsWith("{") ? text : decodeURIComponent(text)) as object);
}

/** Follows IAM's markers to the last page. A page may be empty and still not be the last. */
export async function allPages<Page extends { IsTruncated?: boolean; Marker?: string }, Item>(
  fetchPage: (Marker: string | undefined) => Promise<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  let marker: string | undefined;
  do {
    const page = await fetchPage(marker);
    items.push(...(itemsOf(page) ?? []));
    marker = page.IsTruncated ? page.Marker : undefined;
  } while (marker);
  return items;
}

/** How IAM answers a write that rests on one which it has not yet spread, or which another writer has undone. */
function isOutOfDate(error: unknown): boolean {
  return hasReason(error, "NoSuchEntity", "DeleteConflict");
}

/** Gives IAM a moment to catch up. After that, the role has to be looked at again. */
export async function unlessOutOfDate(RoleName: string, write: () => Promise<unknown>): Promise<void> {
  try {
    await retry({ attempts: 4, firstMs: 250, maxMs: 1000 }, isOutOfDate, write);
  } catch (error) {
    throw isOutOfDate(error) ? conflict(`the IAM role ${RoleName}`) : error;
  }
}
