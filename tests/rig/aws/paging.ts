// AWS may end a page wherever it likes, and IAM and Glue may give an empty one that is not the last.
import { json, parse, type Reply } from "../support/http";
import type { AwsRequest } from "./request";

type Ask = (request: AwsRequest) => Promise<Reply>;

const IAM_LISTS: Record<string, string> = {
  GetAccountAuthorizationDetails: "RoleDetailList",
  ListAttachedRolePolicies: "AttachedPolicies",
  ListInstanceProfilesForRole: "InstanceProfiles",
  ListPolicies: "Policies",
  ListPolicyVersions: "Versions",
  ListRolePolicies: "PolicyNames",
  ListRoles: "Roles",
};

const SIZE_PARAMETERS: Record<string, string> = {
  ListPodIdentityAssociations: "maxResults",
  ListObjectsV2: "max-keys",
};

/** The outermost `member` elements. */
function membersOf(xml: string): string[] {
  const members: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: tag, index } of xml.matchAll(/<\/?member>/g)) {
    if (tag === "<member>" && depth++ === 0) start = index;
    if (tag === "</member>" && --depth === 0) members.push(xml.slice(start, index + tag.length));
  }
  return members;
}

/** The first page is empty. A later one starts at the index that its marker gives. */
function pageOf<T>(items: T[], marker: string | undefined, size: number): { items: T[]; next?: string } {
  const [start, end] = marker ? [Number(marker), Number(marker) + size] : [0, 0];
  return { items: items.slice(start, end), next: end < items.length ? String(end) : undefined };
}

async function iamPage(size: number, request: AwsRequest, ask: Ask): Promise<Reply> {
  const { action } = request.call;
  const form = new URLSearchParams(request.body.toString());
  const marker = form.get("Marker");
  form.delete("Marker");
  form.set("MaxItems", "1000");
  const reply = await ask({ ...request, body: Buffer.from(form.toString()) });
  if (reply.status !== 200) return reply;
  const list = IAM_LISTS[action];
  const all = new RegExp(`<${list}>(.*)</${list}>`, "s").exec(reply.body.toString())?.[1] ?? "";
  const { items, next } = pageOf(membersOf(all), marker, size);
  const more = `<IsTruncated>${Boolean(next)}</IsTruncated>${next ? `<Marker>${next}</Marker>` : ""}`;
  const result = `<${action}Result><${list}>${items.join("")}</${list}>${more}</${action}Result>`;
  const body = Buffer.from(`<${action}Response>${result}</${action}Response>`);
  return { status: 200, headers: { "content-type": "text/xml" }, body };
}

async function tablesPage(size: number, request: AwsRequest, ask: Ask): Promise<Reply> {
  const { NextToken, ...input } = parse<{ NextToken?: string }>(request);
  const reply = await ask({ ...request, body: Buffer.from(JSON.stringify(input)) });
  if (reply.status !== 200) return reply;
  const { items, next } = pageOf(parse<{ TableList: object[] }>(reply).TableList, NextToken, size);
  return json({ TableList: items, NextToken: next });
}

/** Answers a list with at most `size` items, and any other call as it is. */
export function inPages(size: number, request: AwsRequest, ask: Ask): Promise<Reply> {
  const { service, action } = request.call;
  if (size === 0) return ask(request);
  if (service === "iam" && action in IAM_LISTS) return iamPage(size, request, ask);
  if (action === "GetTables") return tablesPage(size, request, ask);
  if (!(action in SIZE_PARAMETERS)) return ask(request);
  const url = new URL(request.url);
  url.searchParams.set(SIZE_PARAMETERS[action], String(size));
  return ask({ ...request, url, call: { ...request.call, path: url.pathname + url.search } });
}
