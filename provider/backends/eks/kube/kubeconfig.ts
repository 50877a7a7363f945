// The library's KubeConfig loads a client for every Kubernetes API, which takes longer than most of our commands.
// So its small modules read the files and run credential plugins, and the whole is loaded only for a rare entry.
import fs from "node:fs";
import type https from "node:https";
import os from "node:os";
import path from "node:path";
import type { Cluster, Context, User } from "@kubernetes/client-node/dist/config_types.js";
import { member } from "../../../model/json";

/** How a kubeconfig says to reach one cluster. */
export interface KubeconfigEntry {
  readonly cluster: Cluster;
  readonly user: User;
}

interface Kubeconfig {
  readonly clusters: Cluster[];
  readonly users: User[];
  readonly contexts: Context[];
  readonly current: unknown;
}

async function parseKubeconfig(file: string, text: string): Promise<Kubeconfig> {
  const { newClusters, newContexts, newUsers } = await import("@kubernetes/client-node/dist/config_types.js");
  const document: unknown = (await import("yaml")).parse(text, { merge: true, logLevel: "error" });
  const beside = (name: string | undefined): string | undefined => name && path.resolve(path.dirname(file), name);
  return {
    clusters: newClusters(member(document, "clusters")).map((each) => ({ ...each, caFile: beside(each.caFile) })),
    users: newUsers(member(document, "users")).map((each) => ({
      ...each,
      certFile: beside(each.certFile),
      keyFile: beside(each.keyFile),
    })),
    contexts: newContexts(member(document, "contexts")),
    current: member(document, "current-context"),
  };
}

/** The entry for this very cluster. The current context counts for nothing by itself. */
export async function findEntry(arn: string, endpoint: string): Promise<KubeconfigEntry | undefined> {
  const files = (process.env.KUBECONFIG || path.join(os.homedir(), ".kube", "config"))
    .split(path.delimiter)
    .filter((file) => fs.existsSync(file))
    .map((file) => ({ file, text: fs.readFileSync(file, "utf8") }));
  // A damaged kubeconfig for other clusters is none of our business.
  const mentions = (name: string): boolean => files.some(({ text }) => text.toLowerCase().includes(name.toLowerCase()));
  if (!mentions(arn) && !mentions(endpoint)) return undefined;
  const all = await Promise.all(files.map(({ file, text }) => parseKubeconfig(file, text)));
  // As for kubectl, the first file to define a name wins.
  const matches = all
    .flatMap(({ contexts }) => contexts)
    .flatMap((context) => {
      const cluster = all.flatMap(({ clusters }) => clusters).find(({ name }) => name === context.cluster);
      // Under our ARN, another EKS address is that of an earlier cluster of this name. Any other is a tunnel.
      const isOurs =
        cluster?.server.toLowerCase() === endpoint.toLowerCase() ||
        (cluster?.name === arn && !/\.(eks\.amazonaws\.com|api\.aws)/.test(cluster.server));
      const user = all.flatMap(({ users }) => users).find(({ name }) => name === context.user) ?? { name: "nobody" };
      return isOurs ? [{ name: context.name, cluster, user }] : [];
    });
  const current = all.find((each) => each.current)?.current;
  return matches.find(({ name }) => name === current) ?? matches[0];
}

function pem(file: string | undefined, data: string | undefined): Buffer | undefined {
  if (file) return fs.readFileSync(file);
  return data ? Buffer.from(data, "base64") : undefined;
}

/** Gives the options of each request. They hold an agent only where the route needs a special one. */
export async function optionsFrom({ cluster, user }: KubeconfigEntry): Promise<() => Promise<https.RequestOptions>> {
  if (cluster.proxyUrl || cluster.server.startsWith("http:") || user.authProvider || user.username) {
    const config = new (await import("@kubernetes/client-node/dist/config.js")).KubeConfig();
    config.loadFromClusterAndUser(cluster, user);
    return async () => {
      const options: https.RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      return options;
    };
  }
  const plugin = user.exec ? new (await import("@kubernetes/client-node/dist/exec_auth.js")).ExecAuth() : undefined;
  return async () => {
    const options: https.RequestOptions = {
      ca: pem(cluster.caFile, cluster.caData),
      cert: pem(user.certFile, user.certData),
      key: pem(user.keyFile, user.keyData),
      ...(cluster.skipTLSVerify ? { rejectUnauthorized: false } : {}),
      ...(cluster.tlsServerName ? { servername: cluster.tlsServerName } : {}),
      headers: user.impersonateUser ? { "Impersonate-User": user.impersonateUser } : {},
    };
    await plugin?.applyAuthentication(user, options);
    return user.token
      ? { ...options, headers: { ...options.headers, Authorization: `Bearer ${user.token}` } }
      : options;
  };
}
