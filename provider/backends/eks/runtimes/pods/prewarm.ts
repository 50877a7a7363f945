import { durationMs, durationSeconds } from "../../../../model/durations";
import type { ClusterSpec } from "../../../../model/types.generated";
import type { EngineRef } from "../../../launcher";
import type { KubeClient } from "../../kube/client";
import type { KubeObject } from "../../kube/kinds";
import { PART_LABEL, RUNTIME_LABEL, runtimeRefs, ZONE_LABEL } from "../names";
import { type PodConfig, CONTAINER_SECURITY, ownedBy, runtimeLabels, commonPodSpec } from "./specs";
import { asRequests } from "../../kube/quantities";
import { PLACEHOLDER } from "../nodes/sizing";

/*
 * Prewarming is a Job of placeholders, one for each worker node. Kubernetes itself ends them after the hold, or at the
 * deadline if they are still pending, so none outlives a dead gateway. A placeholder is tiny and gets a node of its own
 * through pod anti-affinity. A worker therefore fits beside it, and Karpenter counts the two as one node.
 */

const DEADLINE = "pulumi-sail/prewarm-deadline";

export interface PrewarmJob extends KubeObject {
  readonly spec: {
    readonly suspend?: boolean;
    readonly template: { readonly spec: { readonly affinity: object } };
  };
}

function antiAffinity(runtimeKey: string): object {
  const ownPlaceholders = { matchLabels: { [RUNTIME_LABEL]: runtimeKey, [PART_LABEL]: "placeholder" } };
  // A node that another runtime uses or holds is not warm for this one.
  const otherRuntimes = {
    matchExpressions: [
      { key: RUNTIME_LABEL, operator: "Exists" },
      { key: RUNTIME_LABEL, operator: "NotIn", values: [runtimeKey] },
    ],
  };
  const terms = [ownPlaceholders, otherRuntimes].map((labelSelector) => ({
    labelSelector,
    topologyKey: "kubernetes.io/hostname",
  }));
  return { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } };
}

/** The Job, suspended until the driver's zone is known. `undefined` if this runtime has nothing to prewarm. */
export function prewarmJob(
  config: PodConfig,
  { prewarmHold, prewarmDeadline }: Pick<ClusterSpec, "prewarmHold" | "prewarmDeadline">,
  secret: KubeObject,
): KubeObject | undefined {
  const { runtime, image, worker } = config;
  const hold = durationSeconds(prewarmHold);
  const count = runtime.size.worker?.maxNodes;
  if (!worker || hold === 0) return undefined;
  const { name, namespace } = runtimeRefs(runtime).prewarm;
  const container = {
    name: "placeholder",
    // The workers' own image, which is then on the node when they come.
    image,
    command: ["python3", "-c", `import time; time.sleep(${hold})`],
    resources: { requests: asRequests(PLACEHOLDER) },
    securityContext: CONTAINER_SECURITY,
  };
  return {
    metadata: {
      name,
      namespace,
      labels: runtimeLabels(config),
      annotations: { [DEADLINE]: new Date(runtime.createdAt + durationMs(prewarmDeadline)).toISOString() },
      ownerReferences: ownedBy(secret, "Secret"),
    },
    spec: {
      suspend: true,
      completionMode: "Indexed",
      completions: count,
      parallelism: count,
      // Each node is asked for once, and one that fails leaves the others held.
      backoffLimitPerIndex: 0,
      ttlSecondsAfterFinished: 0,
      template: {
        metadata: { labels: runtimeLabels(config, "placeholder") },
        spec: {
          ...commonPodSpec(config, worker),
          affinity: antiAffinity(runtime.key),
          automountServiceAccountToken: false,
          terminationGracePeriodSeconds: 1,
          containers: [container],
        },
      },
    },
  };
}

/** The Job as it is once resumed, or `undefined` if its deadline has passed. */
export function resumed(job: PrewarmJob, zone: string | undefined, now: number): KubeObject | undefined {
  const activeDeadlineSeconds = Math.ceil((Date.parse(job.metadata.annotations?.[DEADLINE] ?? "") - now) / 1000);
  if (!(activeDeadlineSeconds > 0)) return undefined;
  const { template } = job.spec;
  const preference = { matchExpressions: [{ key: ZONE_LABEL, operator: "In", values: [zone] }] };
  const nodeAffinity = zone && { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] };
  const spec = { ...template.spec, affinity: { ...template.spec.affinity, nodeAffinity } };
  return { ...job, spec: { ...job.spec, suspend: false, activeDeadlineSeconds, template: { ...template, spec } } };
}

/** Asks for the worker nodes, unless that has been done. A Job's placement is fixed once it runs. */
export async function resumePrewarm(kube: KubeClient, engine: EngineRef, zone: string | undefined): Promise<void> {
  const ref = runtimeRefs(engine).prewarm;
  const job = await kube.get<PrewarmJob>(ref);
  if (!job?.spec.suspend) return;
  const next = resumed(job, zone, Date.now());
  await (next ? kube.replace("Job", next) : endPrewarm(kube, engine));
}

export function endPrewarm(kube: KubeClient, engine: EngineRef): Promise<void> {
  // A Job's pods outlive it by default.
  return kube.delete(runtimeRefs(engine).prewarm, { propagationPolicy: "Background" });
}
