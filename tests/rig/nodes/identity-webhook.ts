import type { V1Container, V1Pod, V1ServiceAccount } from "@kubernetes/client-node";
import { createServer } from "node:https";
import { json as readJson } from "node:stream/consumers";
import type { PodIdentities } from "../aws/pod-identities";
import { ignoreRace, type KubeClient } from "../kube/client";
import { REGION } from "../names";
import type { Certificates } from "../support/certificates";
import { json, listen, LOOPBACK, serve } from "../support/http";

interface Injection {
  volume: string;
  audience: string;
  folder: string;
  file: string;
  tokenVariable: string;
  env: Record<string, string>;
}

const POD_IDENTITY: Injection = {
  volume: "eks-pod-identity-token",
  audience: "pods.eks.amazonaws.com",
  folder: "/var/run/secrets/pods.eks.amazonaws.com/serviceaccount",
  file: "eks-pod-identity-token",
  tokenVariable: "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
  // Only for whoever reads the spec: the kubelet double keeps this address from the process.
  env: { AWS_CONTAINER_CREDENTIALS_FULL_URI: "http://169.254.170.23/v1/credentials" },
};

const irsa = (roleArn: string): Injection => ({
  volume: "aws-iam-token",
  audience: "sts.amazonaws.com",
  folder: "/var/run/secrets/eks.amazonaws.com/serviceaccount",
  file: "token",
  tokenVariable: "AWS_WEB_IDENTITY_TOKEN_FILE",
  env: { AWS_ROLE_ARN: roleArn },
});

/** EKS's mutating webhook: a pod gets a way to AWS credentials when it is created, or never. */
export async function startIdentityWebhook(
  kube: KubeClient,
  { ca, cert, key }: Certificates,
  identities: PodIdentities,
) {
  async function injectionFor(namespace: string, account = "default"): Promise<Injection | undefined> {
    if (identities.roleOf(namespace, account)) return POD_IDENTITY;
    const found = await kube
      .get<V1ServiceAccount>(`/api/v1/namespaces/${namespace}/serviceaccounts/${account}`)
      .catch(ignoreRace);
    const roleArn = found?.metadata?.annotations?.["eks.amazonaws.com/role-arn"];
    return roleArn ? irsa(roleArn) : undefined;
  }

  const server = createServer(
    { cert, key },
    serve(async (incoming) => {
      const { request } = (await readJson(incoming)) as { request: { uid: string; namespace: string; object: V1Pod } };
      const injection = await injectionFor(request.namespace, request.object.spec?.serviceAccountName);
      const patch = injection && [{ op: "replace", path: "/spec", value: inject(request.object, injection) }];
      const change = patch && { patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
      return json({
        apiVersion: "admission.k8s.io/v1",
        kind: "AdmissionReview",
        response: { uid: request.uid, allowed: true, ...change },
      });
    }),
  );
  await kube.create("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", {
    metadata: { name: "pod-identity-webhook" },
    webhooks: [
      {
        name: "iam-for-pods.amazonaws.com",
        clientConfig: {
          url: `https://${LOOPBACK}:${await listen(server)}`,
          caBundle: Buffer.from(ca).toString("base64"),
        },
        rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
      },
    ],
  });
}

function inject({ spec }: V1Pod, { volume, audience, folder, file, tokenVariable, env }: Injection) {
  if (spec?.volumes?.some(({ name }) => name === volume)) return spec;
  const injectInto = (container: V1Container) => {
    const own = container.env ?? [];
    const hasRegion = own.some(({ name }) => /^AWS_(DEFAULT_)?REGION$/.test(name));
    const region = hasRegion ? {} : { AWS_DEFAULT_REGION: REGION, AWS_REGION: REGION };
    const added = Object.entries({
      AWS_STS_REGIONAL_ENDPOINTS: "regional",
      ...region,
      ...env,
      [tokenVariable]: `${folder}/${file}`,
    })
      .filter(([name]) => !own.some((variable) => variable.name === name))
      .map(([name, value]) => ({ name, value }));
    const mount = { name: volume, mountPath: folder, readOnly: true };
    return { ...container, env: [...own, ...added], volumeMounts: [...(container.volumeMounts ?? []), mount] };
  };
  const sources = [{ serviceAccountToken: { audience, expirationSeconds: 86_400, path: file } }];
  return {
    ...spec,
    containers: spec?.containers.map(injectInto),
    initContainers: spec?.initContainers?.map(injectInto),
    volumes: [{ name: volume, projected: { sources } }, ...(spec?.volumes ?? [])],
  };
}
