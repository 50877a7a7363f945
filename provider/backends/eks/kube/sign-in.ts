import fs from "node:fs";
import https from "node:https";
import os from "node:os";
import path from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import { SignatureV4 } from "@smithy/signature-v4";
import { domainOf } from "../../../model/arns";
import { messageOf, SailError } from "../../../model/errors";
import type { AwsSession } from "../aws/session";
import type { KubeAccess } from "./client";

/** What EKS says of a cluster's API server. */
export interface ApiServer {
  readonly name: string;
  readonly arn: string;
  readonly endpoint: string;
  readonly certificateAuthority: string;
}

const AGENT_LIMITS = { keepAlive: true, maxSockets: 64 };

/** A bearer token as `aws eks get-token` makes it: a signed call to STS, which EKS makes to learn who we are. */
async function eksToken(aws: AwsSession, clusterName: string, renew: boolean): Promise<string> {
  const { region, sts } = aws;
  const credentials = await aws.call("reading credentials", () => sts.config.credentials({ forceRefresh: renew }));
  const hostname = `sts.${region}.${domainOf(region)}`;
  const signer = new SignatureV4({ service: "sts", region, credentials, sha256: sts.config.sha256 });
  const { query = {} } = await signer.presign(
    {
      method: "GET",
      protocol: "https:",
      hostname,
      path: "/",
      query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
      headers: { host: hostname, "x-k8s-aws-id": clusterName },
    },
    { expiresIn: 60 },
  );
  const pairs = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`);
  return `k8s-aws-v1.${Buffer.from(`https://${hostname}/?${pairs.join("&")}`).toString("base64url")}`;
}

/** EKS takes a token for 15 minutes, or until the credentials that signed it expire. */
function tokenSource(aws: AwsSession, clusterName: string): (renew: boolean) => Promise<string> {
  const REUSE_MS = 60_000;
  let last = { token: "", until: 0 };
  return async (renew) => {
    if (renew || Date.now() > last.until) {
      last = { token: await eksToken(aws, clusterName, renew), until: Date.now() + REUSE_MS };
    }
    return last.token;
  };
}

function kubeconfigError(error: unknown): SailError {
  return new SailError("kubernetes.unauthorized", {
    // Later lines of a YAML error quote the file, which holds credentials.
    problem: `Your kubeconfig's entry for this cluster cannot be used: ${messageOf(error).trim().split("\n")[0]}.`,
    fix: "Correct it, or remove it to sign in with your AWS credentials.",
  });
}

/** The kubeconfig, turned to a context for this very cluster. The current context counts for nothing by itself. */
async function kubeconfigFor({ arn, endpoint }: ApiServer): Promise<KubeConfig | undefined> {
  const files = (process.env.KUBECONFIG || path.join(os.homedir(), ".kube", "config")).split(path.delimiter);
  const existing = files.filter((file) => fs.existsSync(file));
  // Loading the library takes longer than most of our commands.
  const texts = existing.map((file) => fs.readFileSync(file, "utf8").toLowerCase());
  if (!texts.some((text) => text.includes(arn.toLowerCase()) || text.includes(endpoint.toLowerCase())))
    return undefined;
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  const config = new KubeConfig();
  for (const file of existing) {
    const part = new KubeConfig();
    part.loadFromFile(file);
    // As for kubectl, the first file to define a name wins: lookups take the first match.
    config.clusters.push(...part.clusters);
    config.users.push(...part.users);
    config.contexts.push(...part.contexts);
    config.currentContext ||= part.currentContext;
  }
  const matches = config.contexts.filter((context) => {
    const { name, server = "" } = config.getCluster(context.cluster) ?? {};
    // Under our ARN, another EKS address is that of an earlier cluster of this name. Any other is a tunnel.
    return (
      server.toLowerCase() === endpoint.toLowerCase() ||
      (name === arn && !/\.(eks\.amazonaws\.com|api\.aws)/.test(server))
    );
  });
  const context = matches.find(({ name }) => name === config.currentContext) ?? matches[0];
  if (!context) return undefined;
  config.setCurrentContext(context.name);
  return config;
}

/**
 * A kubeconfig context for the cluster gives the route and the user. With none, or where the stack's `aws:` settings
 * say who to be, the caller signs in with those AWS credentials, so that IAM and Kubernetes see one identity.
 */
export async function signIn(aws: AwsSession, api: ApiServer): Promise<KubeAccess> {
  const token = tokenSource(aws, api.name);
  const bearer = async (renew: boolean): Promise<Record<string, string>> => ({
    authorization: `Bearer ${await token(renew)}`,
  });
  const config = await kubeconfigFor(api).catch((error: unknown) => Promise.reject(kubeconfigError(error)));
  const cluster = config?.getCurrentCluster();
  if (!config || !cluster) {
    const agent = new https.Agent({ ...AGENT_LIMITS, ca: Buffer.from(api.certificateAuthority, "base64") });
    return { server: api.endpoint, options: async (renew) => ({ agent, headers: await bearer(renew) }) };
  }
  const { profile, accessKey, assumeRoles = [] } = aws.settings.aws;
  const signsWithAws = Boolean(profile || accessKey || assumeRoles.length > 0);
  if (signsWithAws) config.users = config.users.map(({ name }) => ({ name }));
  // The library's own agent opens a connection for each request, so it serves only where there is a proxy.
  const direct = cluster.proxyUrl || cluster.server.startsWith("http:") ? undefined : new https.Agent(AGENT_LIMITS);
  return {
    server: cluster.server,
    async options(renew) {
      const options: https.RequestOptions = {};
      await config.applyToHTTPSOptions(options).catch((error: unknown) => Promise.reject(kubeconfigError(error)));
      return {
        ...options,
        agent: direct ?? options.agent,
        headers: signsWithAws ? await bearer(renew) : options.headers,
      };
    },
  };
}
