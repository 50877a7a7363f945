import type { RuntimeRecord } from "../../../model/runtimes/record";
import type { Failure } from "../../launcher";
import type { KubeClient } from "../kube/client";
import { nodeObjectName, type NodeRole } from "../names";
import { podEvents } from "./nodes/events";
import { podLog } from "./logs";
import { ZONE_LABEL } from "./names";
import { readSchedulingStatus, diagnoseScheduling } from "./nodes/scheduling";
import { terminationOf, nodeLoss, setupFailure, stateOf } from "./pods/health";
import { conditionOf, type Pod, type WithConditions } from "../kube/types";

/** How far a driver's or a worker's pod has come. */
export type Diagnosis =
  | { readonly stage: "failed"; readonly failure: Failure }
  | {
      readonly stage: "scheduling" | "adding capacity" | "pulling image" | "running";
      readonly detail?: string;
      readonly zone?: string;
    };

const OUTPUT_LINES = 40;

async function diagnosePending(kube: KubeClient, runtime: RuntimeRecord, pod: Pod, role: NodeRole): Promise<Diagnosis> {
  if (conditionOf(pod, "PodScheduled")?.status !== "False") return { stage: "scheduling" };
  const instanceType = runtime.size[role]?.instanceType ?? "";
  const pending = { pod, role, instanceType, poolName: nodeObjectName(runtime.group, role) };
  const scheduling = diagnoseScheduling(pending, await readSchedulingStatus(kube, pending), Date.now());
  return scheduling.failure
    ? { stage: "failed", failure: scheduling.failure }
    : { stage: "adding capacity", ...scheduling };
}

export async function diagnose(kube: KubeClient, runtime: RuntimeRecord, pod: Pod, role: NodeRole): Promise<Diagnosis> {
  const termination = terminationOf(pod, role);
  if (termination) return { stage: "failed", failure: termination };
  if (!pod.spec.nodeName) return diagnosePending(kube, runtime, pod, role);

  const node = await kube.get<WithConditions>({ kind: "Node", name: pod.spec.nodeName });
  const isRunning = stateOf(pod, role)?.running !== undefined;
  const failure =
    nodeLoss(pod, role, node) ??
    (isRunning ? undefined : setupFailure(pod, role, await podEvents(kube, pod), Date.now()));
  if (failure) return { stage: "failed", failure };
  return { stage: isRunning ? "running" : "pulling image", zone: node?.metadata.labels?.[ZONE_LABEL] };
}

/** Adds the last output of a container that ended by itself. It goes with the pod, which is about to be deleted. */
export async function withOutput(kube: KubeClient, pod: Pod, role: NodeRole, failure: Failure): Promise<Failure> {
  const ended = stateOf(pod, role)?.terminated;
  if (!ended || pod.metadata.deletionTimestamp) return failure;
  return { ...failure, output: (await podLog(kube, pod, OUTPUT_LINES)) ?? ended.message };
}
