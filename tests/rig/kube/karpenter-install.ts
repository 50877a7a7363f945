import type { KubernetesObject } from "@kubernetes/client-node";
import { CLUSTER, NODE_ROLE } from "../names";
import { waitFor } from "../support/wait";
import { ignoreRace, type KubeClient } from "./client";
import type { Crd } from "./crds";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const NODE_CLASSES = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses";

const pathOf = ({ spec }: Crd) => `/apis/${spec.group}/v1/${spec.names.plural}`;

/** Installs the CRDs and the EC2NodeClass `default`. */
export async function installKarpenter(kube: KubeClient, crds: Crd[]): Promise<void> {
  await Promise.all(
    crds.map(async (crd) => {
      await kube.create(CRDS, crd).catch(ignoreRace);
      await waitFor(crd.metadata.name, () => kube.get(pathOf(crd)));
    }),
  );
  const discovery = [{ tags: { "karpenter.sh/discovery": CLUSTER } }];
  const spec = {
    role: NODE_ROLE,
    amiSelectorTerms: [{ alias: "al2023@latest" }],
    subnetSelectorTerms: discovery,
    securityGroupSelectorTerms: discovery,
  };
  await kube
    .create(NODE_CLASSES, {
      apiVersion: "karpenter.k8s.aws/v1",
      kind: "EC2NodeClass",
      metadata: { name: "default" },
      spec,
    })
    .catch(ignoreRace);
  const lastTransitionTime = new Date().toISOString();
  const conditions = [{ type: "Ready", status: "True", reason: "Ready", message: "", lastTransitionTime }];
  await kube.patch(`${NODE_CLASSES}/default/status`, { status: { conditions } });
}

/** Removes the CRDs with all their objects, whatever finalizers hold them. */
export async function removeKarpenter(kube: KubeClient, crds: Crd[]): Promise<void> {
  await Promise.all(
    crds.map(async (crd) => {
      await kube.delete(`${CRDS}/${crd.metadata.name}`).catch(ignoreRace);
      await waitFor(`${crd.metadata.name} to go`, async () => {
        const objects = await kube.list<KubernetesObject>(pathOf(crd)).catch(ignoreRace);
        for (const { metadata } of objects ?? []) {
          await kube.patch(`${pathOf(crd)}/${metadata?.name}`, { metadata: { finalizers: null } });
        }
        return !objects && !(await kube.get(`${CRDS}/${crd.metadata.name}`).catch(ignoreRace));
      });
    }),
  );
}
