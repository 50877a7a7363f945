import { IAM } from "@aws-sdk/client-iam";
import { normalPolicy } from "../../../model/policies";
import type { AwsSession } from "./session";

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
