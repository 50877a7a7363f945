import { createHash, createHmac } from "node:crypto";

export const EKS_TOKEN_PREFIX = "k8s-aws-v1.";

const STS_HOST = /^sts(-fips)?(\.[a-z0-9-]+)?\.(amazonaws\.com(\.cn)?|api\.aws)$/;
const LIFETIME_MS = 15 * 60_000;

export interface Signers {
  /** Secret keys by access key id. A token from any other key is judged by its form alone. */
  secretKeys: Map<string, string>;
  clusterNames: Set<string>;
  /** The rig's own STS, which a client that honours AWS_ENDPOINT_URL signs for. */
  stsUrl?: string;
}

/**
 * Returns the access key id of a presigned GetCallerIdentity, or throws the reason to refuse it.
 * EKS has STS check the signature by calling the URL. Here it is computed, and the URL is never called.
 */
export function checkEksToken(token: string, signers: Signers): string {
  const encoded = token.slice(EKS_TOKEN_PREFIX.length);
  if (!/^[\w-]+$/.test(encoded)) throw new Error("The token is not unpadded base64url.");
  const url = new URL(Buffer.from(encoded, "base64url").toString());
  const parameter = (name: string) => url.searchParams.get(name) ?? "";

  const isSts = (url.protocol === "https:" && STS_HOST.test(url.host)) || url.origin === signers.stsUrl;
  if (!isSts || url.pathname !== "/") throw new Error(`${url.origin}${url.pathname} is not STS.`);
  if (parameter("Action") !== "GetCallerIdentity") throw new Error("The action is not GetCallerIdentity.");
  if (!parameter("X-Amz-SignedHeaders").split(";").includes("x-k8s-aws-id")) {
    throw new Error("The header x-k8s-aws-id is not signed.");
  }
  const expires = Number(parameter("X-Amz-Expires") || NaN);
  if (!(expires >= 0 && expires <= 900)) throw new Error("X-Amz-Expires is not between 0 and 900.");
  const signedAt = Date.parse(parameter("X-Amz-Date").replace(/^(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
  if (!(Math.abs(Date.now() - signedAt) < LIFETIME_MS)) throw new Error("The token has expired.");

  const [accessKeyId] = parameter("X-Amz-Credential").split("/");
  const secret = signers.secretKeys.get(accessKeyId);
  const signs = (cluster: string) => !secret || signature(url, cluster, secret) === parameter("X-Amz-Signature");
  if (![...signers.clusterNames].some(signs)) throw new Error("The signature fits no cluster's name.");
  return accessKeyId;
}

/** The access key id in the EKS token of an Authorization header, unchecked. */
export function signerOf(authorization = ""): string | undefined {
  const encoded = authorization.split(`Bearer ${EKS_TOKEN_PREFIX}`)[1] ?? "";
  const url = URL.parse(Buffer.from(encoded, "base64url").toString());
  return url?.searchParams.get("X-Amz-Credential")?.split("/")[0];
}

function signature(url: URL, cluster: string, secret: string): string {
  const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
  const hmac = (key: Buffer, text: string) => createHmac("sha256", key).update(text).digest();
  const escape = (text: string) =>
    encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

  const query = new URLSearchParams(url.searchParams);
  query.delete("X-Amz-Signature");
  query.sort();
  const request = [
    "GET",
    "/",
    [...query].map((pair) => pair.map(escape).join("=")).join("&"),
    `host:${url.host}\nx-k8s-aws-id:${cluster}\n`,
    query.get("X-Amz-SignedHeaders"),
    sha256(""),
  ].join("\n");
  const scope = query.get("X-Amz-Credential")?.split("/").slice(1) ?? [];
  const text = ["AWS4-HMAC-SHA256", query.get("X-Amz-Date"), scope.join("/"), sha256(request)].join("\n");
  return [...scope, text].reduce(hmac, Buffer.from(`AWS4${secret}`)).toString("hex");
}
