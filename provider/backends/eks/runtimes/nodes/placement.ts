import type { Failure } from "../../../launcher";
import { hasStatus, type KubeClient } from "../../kube/client";
import type { NodeRole } from "../../names";
import { isFromKarpenter, lastSeen, podEvents, poolOmissions, refusedLaunches } from "./events";
import { ZONE_LABEL } from "../names";
import { ageMs, conditionOf, excerpt, type KubeEvent, type Pod, type WithConditions } from "../../kube/shapes";

/** A pod that has no node yet. */
export interface Unplaced {
  readonly pod: Pod;
  readonly role: NodeRole;
  readonly instanceType: string;
  readonly poolName: string;
}

/** What Kubernetes and Karpenter have to say about it. Events are newest first. */
export interface Evidence {
  readonly pool: WithConditions | undefined;
  readonly claims: readonly WithConditions[];
  readonly events: readonly KubeEvent[];
  readonly refusals: readonly KubeEvent[];
  readonly omissions: readonly KubeEvent[];
}

export type Placement =
  { readonly failure: Failure } | { readonly failure?: undefined; readonly detail: string; readonly zone?: string };

/** A node pool that is seconds old is not ready, and a new instance profile is refused, with nothing wrong. */
const SETTLING_MS = 60_000;
/** Karpenter repeats a nomination every two minutes, and avoids what AWS refused for three. */
const MEMORY_MS = 200_000;
/** It looks at pending pods every ten seconds, and then gathers them for up to ten more. */
const NEXT_TRY_MS = 30_000;

export async function gatherEvidence(kube: KubeClient, { pod, poolName }: Unplaced): Promise<Evidence> {
  const noKarpenter = (error: unknown): WithConditions[] => {
    if (hasStatus(error, 404)) return [];
    throw error;
  };
  // Events are read before claims: a claim made in between then only makes us wait, and never fail.
  const [events, refusals, omissions] = await Promise.all([
    podEvents(kube, pod),
    refusedLaunches(kube, poolName),
    poolOmissions(kube, poolName),
  ]);
  const [pool, claims] = await Promise.all([
    kube.get<WithConditions>({ kind: "NodePool", name: poolName }),
    kube
      .list<WithConditions>("NodeClaim", undefined, { labelSelector: `karpenter.sh/nodepool=${poolName}` })
      .catch(noKarpenter),
  ]);
  return { pool, claims, events, refusals, omissions };
}

function noCapacity({ role, instanceType }: Unplaced, words: string | undefined): Failure {
  const said = excerpt(words);
  const blocked = (code: string, cause: string, fix: string): Failure => ({
    code,
    problem: `${cause}, so the ${role} has no node: ${said}.`,
    fix,
  });
  if (/LimitExceeded|CountExceeded|Quota/i.test(said)) {
    const fix = "Raise it in Service Quotas, or stop other instances.";
    return blocked("runtime.quota_exceeded", `An AWS quota allows no further ${instanceType}`, fix);
  }
  if (/InsufficientFreeAddresses/.test(said)) {
    return blocked("runtime.no_capacity", "The subnets have no free addresses", "Give the node class larger subnets.");
  }
  const fix = `Try again in a few minutes, or choose another ${role}.instanceType.`;
  return blocked("runtime.no_capacity", `AWS has no capacity for ${instanceType} in the cluster's zones`, fix);
}

function unplaceable({ role, instanceType }: Unplaced, why: string, fix: string): { failure: Failure } {
  const problem = `The ${role}'s pod cannot be placed on any ${instanceType} node: ${why}.`;
  return { failure: { code: "runtime.unschedulable", problem, fix } };
}

/** A claim whose node takes no pods yet, or began to so lately that the scheduler may not have tried again. */
function isArriving(claim: WithConditions, now: number): boolean {
  const initialized = conditionOf(claim, "Initialized");
  if (claim.metadata.deletionTimestamp) return false;
  return initialized?.status !== "True" || ageMs(initialized.lastTransitionTime, now) < 15_000;
}

function launchError(claim: WithConditions): string | undefined {
  const launched = conditionOf(claim, "Launched");
  if (!launched || launched.status === "True" || launched.reason === "AwaitingReconciliation") return undefined;
  return `${launched.reason}: ${launched.message}`;
}

function fromClaims(unplaced: Unplaced, claims: readonly WithConditions[], now: number): Placement {
  const detail = `Karpenter is launching a ${unplaced.instanceType} node`;
  const [first] = claims;
  const error = first && claims.every(launchError) ? launchError(first) : undefined;
  if (error === undefined) {
    // A claim's zone is only a wish until AWS has launched it. With several on their way, there is no telling which
    // one the pod will get.
    const zoneOf = (claim: WithConditions): string | undefined =>
      conditionOf(claim, "Launched")?.status === "True" ? claim.metadata.labels?.[ZONE_LABEL] : undefined;
    const [zone, ...others] = new Set(claims.map(zoneOf));
    return { detail, zone: others.length === 0 ? zone : undefined };
  }
  if (/^\w*(Quota|VCPULimit)/i.test(error)) return { failure: noCapacity(unplaced, error) };
  if (claims.some(({ metadata }) => ageMs(metadata.creationTimestamp, now) < SETTLING_MS)) return { detail };
  return unplaceable(
    unplaced,
    `AWS refuses to launch one (${excerpt(error)})`,
    "See Karpenter's log, and its IAM rights.",
  );
}

/** Karpenter gives a reason for each pool in the cluster. Those of other pools only say that the pod is not theirs. */
function ownReason(message = ""): string {
  const reasons = message.replace(/^Failed to schedule pod, /, "").split("; ");
  return reasons.find((reason) => /no instance type|limits/.test(reason)) ?? reasons.join("; ");
}

/** Tells a pod that Karpenter is about to serve from one that nothing will. */
export function judgePlacement(
  unplaced: Unplaced,
  { pool, claims, events, refusals, omissions }: Evidence,
  now: number,
): Placement {
  const { pod, poolName, instanceType } = unplaced;
  const arriving = claims.filter((claim) => isArriving(claim, now));
  if (arriving.length > 0) return fromClaims(unplaced, arriving, now);
  if (!pool || pool.metadata.deletionTimestamp) {
    return unplaceable(unplaced, `its NodePool ${poolName} is missing`, "Run `pulumi up --refresh` to restore it.");
  }

  const isRecent = (event: KubeEvent): boolean => now - lastSeen(event) < MEMORY_MS;
  const waited = ageMs(pod.metadata.creationTimestamp, now);
  const latest = events.find(isFromKarpenter);
  const reason = latest?.reason === "FailedScheduling" ? ownReason(latest.message) : undefined;
  // One zone's refusal is followed by a try in the next. It is final once Karpenter gives up on the pod, or, since it
  // says so only once in five minutes, once it has let the time for another try pass.
  const refusal = refusals.find(isRecent);
  if (refusal && (reason !== undefined || Math.min(waited, now - lastSeen(refusal)) > NEXT_TRY_MS)) {
    return { failure: noCapacity(unplaced, refusal.message) };
  }
  const waiting = { detail: `Waiting for Karpenter to add a ${instanceType} node` };
  if (latest?.reason === "Nominated" && isRecent(latest)) return waiting;
  if (reason?.includes("no instance type")) {
    if (!/has the required offering|had a required offering/.test(reason) || /enough resources or/.test(reason)) {
      return unplaceable(unplaced, excerpt(reason), `Choose another ${unplaced.role}.instanceType.`);
    }
    return { failure: noCapacity(unplaced, reason.replace(/, requirements=.*/, "")) };
  }

  if (waited < SETTLING_MS * (reason === undefined ? 2 : 1)) return waiting;
  const ready = conditionOf(pool, "Ready");
  if (ready && ready.status !== "True") {
    const why = `its NodePool is not ready (${excerpt(ready.message ?? ready.reason)})`;
    return unplaceable(unplaced, why, `See \`kubectl describe ec2nodeclass ${poolName}\`.`);
  }
  // The pod's own event then speaks only of the other pools.
  const omission = omissions.find(isRecent);
  if (omission) return { failure: noCapacity(unplaced, omission.message) };
  if (reason !== undefined)
    return unplaceable(unplaced, excerpt(reason), `See \`kubectl describe nodepool ${poolName}\`.`);
  const scheduler = excerpt(conditionOf(pod, "PodScheduled")?.message);
  return unplaceable(
    unplaced,
    `Karpenter adds none (the scheduler says: ${scheduler})`,
    "Check that Karpenter is running.",
  );
}
