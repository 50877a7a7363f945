import type { Failure, Inspection } from "../../../launcher";
import type { KubeClient } from "../../kube/client";
import { SAIL_ACCOUNT } from "../../names";
import { dryRunPod } from "./dry-run";
import { ageMs, type Pod } from "../../kube/types";

/** EKS puts one of these in a pod as it is created: the first for Pod Identity, the second for IRSA. */
const CREDENTIAL_VARIABLES = ["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_WEB_IDENTITY_TOKEN_FILE"];

/** A new association takes a few seconds to reach EKS's webhook. */
const PROPAGATION_MS = 90_000;

export const NO_CREDENTIALS: Failure = {
  code: "runtime.no_credentials",
  problem: "EKS gives the profile's pods no AWS credentials.",
  fix: "Run `pulumi up --refresh` to restore its Pod Identity association, or its service account's role.",
};

export function hasCredentials({ spec }: Pod): boolean {
  return spec.containers.some(({ env = [] }) => env.some(({ name }) => CREDENTIAL_VARIABLES.includes(name)));
}

async function wouldGetCredentials(kube: KubeClient, { metadata, spec }: Pod): Promise<boolean> {
  const probe = {
    metadata: { labels: metadata.labels },
    spec: {
      serviceAccountName: SAIL_ACCOUNT,
      nodeSelector: spec.nodeSelector,
      containers: spec.containers.map(({ name, image, resources }) => ({ name, image, resources })),
    },
  };
  return hasCredentials(await dryRunPod(kube, metadata.namespace, probe));
}

/**
 * Deals with a driver that was created without credentials, which it will never get. It is kept until a new one
 * would get them, because meanwhile it has Karpenter launch the node. No client is ever sent to it.
 */
export async function awaitIdentity(kube: KubeClient, driver: Pod, now: number): Promise<Inspection> {
  const { name, namespace, uid, creationTimestamp } = driver.metadata;
  if (await wouldGetCredentials(kube, driver)) {
    await kube.delete({ kind: "Pod", name, namespace }, { gracePeriodSeconds: 0, preconditions: { uid } });
    return { status: "gone" };
  }
  if (ageMs(creationTimestamp, now) < PROPAGATION_MS) {
    return { status: "starting", step: "scheduling", detail: "EKS is linking the profile's IAM role to its pods" };
  }
  return { status: "failed", failure: NO_CREDENTIALS };
}
