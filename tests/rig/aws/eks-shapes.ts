import { AwsError } from "./request";

export interface Cluster {
  name: string;
  arn: string;
  identity: { oidc: { issuer: string } };
}

export const invalid = (message: string) => new AwsError(400, "InvalidParameterException", message);
export const notFound = (message: string) => new AwsError(404, "ResourceNotFoundException", message);
export const inUse = (message: string) => new AwsError(409, "ResourceInUseException", message);

export const epochSeconds = () => Date.now() / 1000;

export function page<T>(items: T[], query: URLSearchParams): { items: T[]; nextToken?: string } {
  const size = Number(query.get("maxResults") ?? 100);
  if (!(size >= 1 && size <= 100)) throw invalid("maxResults must be between 1 and 100.");
  const start = Number(query.get("nextToken") ?? 0);
  if (!Number.isInteger(start)) throw invalid("The nextToken is not valid.");
  const end = start + size;
  return { items: items.slice(start, end), nextToken: end < items.length ? String(end) : undefined };
}

/** Gives a repeated request its first answer. */
export class RequestTokens<T> {
  private readonly seen = new Map<string, { request: string; result: T }>();

  once(scope: string, input: { clientRequestToken?: string }, act: () => T): T {
    const token = input.clientRequestToken;
    if (token === undefined) return act();
    if (token.length < 33 || token.length > 126) {
      throw invalid("The client request token parameter must be between 33 and 126 characters.");
    }
    const request = JSON.stringify(input);
    const first = this.seen.get(`${scope} ${token}`) ?? { request, result: act() };
    if (first.request !== request) throw invalid("The client request token was already used with other parameters.");
    this.seen.set(`${scope} ${token}`, first);
    return first.result;
  }
}
