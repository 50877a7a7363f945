import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Eks } from "../aws/eks";
import type { Certificates } from "../support/certificates";
import { waitFor } from "../support/wait";
import { Events } from "./events";
import { Fleet, seedDaemonSets } from "./fleet";
import { startIdentityWebhook } from "./identity-webhook";
import { InstanceTypes } from "./instance-types";
import { ClaimLifecycle } from "./karpenter/lifecycle";
import { provision } from "./karpenter/provisioning";
import { reconcileReadiness } from "./karpenter/readiness";
import { Karpenter, readyCondition } from "./karpenter/state";
import type { Host } from "./kubelet/context";
import { Kubelet } from "./kubelet/kubelet";
import { ManagedNodes } from "./managed-nodes";

const MIN_PAUSE_MS = 20;
const IDLE_PASS_MS = 200;

/** Starts the doubles for nodes: EKS's node groups, Karpenter, and the kubelet. Their errors go to nodes.log. */
export async function startNodes(
  rig: Omit<Host, "events" | "identities">,
  eks: Eks,
  certificates: Certificates,
): Promise<Kubelet> {
  const { dir, kube, moto, settings } = rig;
  const report = (error: unknown) => appendFileSync(join(dir, "nodes.log"), `${(error as Error).stack}\n`);
  const fleet = new Fleet(kube, new InstanceTypes(moto));
  const managedNodes = new ManagedNodes(fleet, eks.nodegroups.live);
  const karpenter = new Karpenter(kube.as("karpenter"), fleet, settings);
  const lifecycle = new ClaimLifecycle(karpenter);
  const host = { ...rig, kube: kube.as("kubelet"), events: new Events(kube, "kubelet"), identities: eks.podIdentities };
  const kubelet = new Kubelet(host, fleet, report);

  await Promise.all([
    kubelet.listen(certificates),
    seedDaemonSets(kube),
    startIdentityWebhook(kube, certificates, eks.podIdentities),
  ]);
  const waiting = new Set<() => void>();
  const informers = [fleet.nodes, fleet.pods, fleet.daemonSets, karpenter.classes, karpenter.pools, karpenter.claims];
  await Promise.all(informers.map((informer) => informer.start(() => waiting.forEach((wake) => wake()))));

  /** Repeats a pass for as long as the rig runs: soon after any change, and otherwise often enough for timers. */
  async function keepUp(pass: () => unknown): Promise<never> {
    for (;;) {
      const changed = Promise.withResolvers<void>();
      waiting.add(changed.resolve);
      try {
        await pass();
      } catch (error) {
        report(error);
      }
      const timer = setTimeout(changed.resolve, IDLE_PASS_MS);
      await Promise.all([changed.promise, sleep(MIN_PAUSE_MS)]);
      clearTimeout(timer);
      waiting.delete(changed.resolve);
    }
  }
  void keepUp(() => managedNodes.reconcile());
  void keepUp(() => kubelet.reconcile());
  void keepUp(() => settings.karpenterPaused || reconcileReadiness(karpenter));
  void keepUp(async () => settings.karpenterPaused || lifecycle.reconcile(await provision(karpenter)));

  await waitFor("the management node", () => fleet.nodes.all().length > 0);
  await waitFor(
    "the node class",
    () => settings.karpenterPaused || readyCondition(karpenter.classes.all()[0])?.observedGeneration,
  );
  return kubelet;
}
