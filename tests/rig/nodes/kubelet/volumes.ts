import type { V1KeyToPath, V1Volume, V1VolumeProjection } from "@kubernetes/client-node";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PodContext } from "./context";
import { entriesOf, fieldOf } from "./sources";

interface File {
  path: string;
  content: Buffer | string;
  mode?: number;
}

export const volumePath = ({ dir }: PodContext, name: string) => join(dir, "files", "volumes", name);

/** Fills each volume's folder, once: a later change to a ConfigMap or Secret does not reach a running pod. */
export async function writeVolumes(context: PodContext): Promise<void> {
  for (const volume of context.pod.spec.volumes ?? []) {
    const folder = volumePath(context, volume.name);
    const { defaultMode } = volume.projected ?? volume.configMap ?? volume.secret ?? volume.downwardAPI ?? {};
    mkdirSync(folder, { recursive: true });
    try {
      const files = await Promise.all(sourcesOf(volume).map((source) => filesOf(context, source)));
      for (const { path, content, mode = defaultMode } of files.flat()) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content, { mode: (mode ?? 0) | 0o600 });
      }
    } catch (cause) {
      throw new Error(`MountVolume.SetUp failed for volume "${volume.name}" : ${(cause as Error).message}`, { cause });
    }
  }
}

function sourcesOf({ emptyDir, projected, configMap, secret, downwardAPI }: V1Volume): V1VolumeProjection[] {
  if (emptyDir) return [];
  if (projected) return projected.sources ?? [];
  if (secret) return [{ secret: { ...secret, name: secret.secretName } }];
  if (configMap ?? downwardAPI) return [{ configMap, downwardAPI }];
  throw new Error("the rig has no volumes of this kind");
}

async function filesOf(context: PodContext, source: V1VolumeProjection): Promise<File[]> {
  const { configMap, secret, downwardAPI, serviceAccountToken } = source;
  if (configMap) return select(await entriesOf(context, "configmap", configMap), configMap);
  if (secret) return select(await entriesOf(context, "secret", secret), secret);
  if (serviceAccountToken) {
    return [{ path: serviceAccountToken.path, content: await tokenFor(context, serviceAccountToken.audience) }];
  }
  return (downwardAPI?.items ?? []).map(({ path, mode, fieldRef }) => ({
    path,
    mode,
    content: fieldOf(context, fieldRef?.fieldPath ?? ""),
  }));
}

function select(
  entries: Map<string, Buffer>,
  { items, optional }: { items?: V1KeyToPath[]; optional?: boolean },
): File[] {
  if (!items) return [...entries].map(([path, content]) => ({ path, content }));
  return items.flatMap(({ key, path, mode }) => {
    const content = entries.get(key);
    if (!content && !optional) throw new Error(`references non-existent key: ${key}`);
    return content ? [{ path, mode, content }] : [];
  });
}

/** Bound to the pod, so it stops working when the pod is gone. It is never renewed, and so lasts a day. */
async function tokenFor({ host, pod }: PodContext, audience?: string): Promise<string> {
  const { name, namespace, uid } = pod.metadata;
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${pod.spec.serviceAccountName}/token`;
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name, uid };
  const spec = { audiences: audience ? [audience] : [], expirationSeconds: 86_400, boundObjectRef };
  return (await host.kube.create<{ status: { token: string } }>(path, { spec })).status.token;
}
