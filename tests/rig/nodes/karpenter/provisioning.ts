import type { V1Pod, V1PodSpec } from "@kubernetes/client-node";
import type { Stored } from "../../kube/informer";
import type { Fleet, Machine } from "../fleet";
import {
  admits,
  INSTANCE_TYPE,
  means,
  meets,
  type Requirement,
  requirementsFrom,
  shuns,
  unmetRequirement,
  untoleratedTaint,
  ZONE,
} from "../placement";
import { fits, minus, requestsOf, sum, toQuantities } from "../resources";
import { offeringsOf } from "./offerings";
import { CLAIM_FINALIZER, type Karpenter, type NodePool, readyCondition } from "./state";

interface Option {
  pool: Stored<NodePool>;
  machines: Machine[];
}

/** A node that exists or is on its way, with the pods that it has or awaits. */
interface Bin {
  claim: string;
  machine: Machine;
  pods: V1Pod[];
}

/** Finds each unschedulable pod a claim, old or new. Returns the names of the claims that a pod awaits. */
export async function provision(karpenter: Karpenter): Promise<Set<string>> {
  const { fleet, events } = karpenter;
  const awaited = new Set<string>();
  if (karpenter.settings.outOfCapacity.length === 0) karpenter.failedTypes.clear();
  const pending = fleet.pods.all().filter(isUnschedulable);
  if (pending.length === 0) return awaited;

  const bins = openBins(karpenter);
  const options = await usableOptions(karpenter);
  for (const pod of pending) {
    // Karpenter takes a preference as a requirement first, and drops it if nothing fits.
    const bin =
      (await place(karpenter, pod, preferencesOf(fleet, pod), bins, options ?? [])) ??
      (await place(karpenter, pod, [], bins, options ?? []));
    if (bin) {
      bin.pods.push(pod);
      awaited.add(bin.claim);
      const message = `Pod should schedule on: nodeclaim/${bin.claim}`;
      await events.record("Pod", pod, { type: "Normal", reason: "Nominated", message });
    } else if (options) {
      const message = `Failed to schedule pod, ${explain(fleet, pod.spec!, options)}`;
      await events.record("Pod", pod, { reason: "FailedScheduling", message });
    }
  }
  return awaited;
}

function isUnschedulable({ metadata, spec, status }: V1Pod): boolean {
  return (
    !spec?.nodeName &&
    !metadata?.deletionTimestamp &&
    !!status?.conditions?.some(({ reason }) => reason === "Unschedulable")
  );
}

function openBins({ claims, launches, fleet }: Karpenter): Bin[] {
  return claims.all().flatMap(({ metadata, status }) => {
    const machine = launches.get(metadata.name)?.machine;
    if (!machine || metadata.deletionTimestamp || fleet.nodes.named(status?.nodeName)?.spec?.unschedulable) return [];
    return [{ claim: metadata.name, machine, pods: fleet.podsOn(status?.nodeName) }];
  });
}

/** Nothing if no pool is ready: then Karpenter only logs. A pool with nothing to offer gets an event, and is left out. */
async function usableOptions(karpenter: Karpenter): Promise<Option[] | undefined> {
  const pools = karpenter.pools
    .all()
    .filter((pool) => readyCondition(pool)?.status === "True" && !pool.metadata.deletionTimestamp);
  const options: Option[] = [];
  for (const pool of pools.sort((a, b) => (b.spec.weight ?? 0) - (a.spec.weight ?? 0))) {
    const machines = await offeringsOf(karpenter, pool);
    const message = "NodePool requirements filtered out all compatible available instance types";
    if (machines.length > 0) options.push({ pool, machines });
    else await karpenter.events.record("NodePool", pool, { reason: "NoCompatibleInstanceTypes", message });
  }
  return pools.length > 0 ? options : undefined;
}

async function place(karpenter: Karpenter, pod: V1Pod, preferences: Requirement[], bins: Bin[], options: Option[]) {
  const spec = pod.spec!;
  const suits = (machine: Machine, others: V1Pod[] = []) =>
    admits(spec, machine.labels, machine.taints) &&
    preferences.every((preference) => meets(machine.labels, preference)) &&
    !others.some((other) => shuns(pod, other) || shuns(other, pod)) &&
    fits(requestsOf(spec), minus(karpenter.fleet.roomOn(machine), ...others.map((other) => requestsOf(other.spec!))));

  const open = bins.find(({ machine, pods }) => suits(machine, pods));
  if (open) return open;
  for (const { pool, machines } of options) {
    const machine = machines.find((candidate) => suits(candidate));
    if (!machine) continue;
    bins.push({ claim: await createClaim(karpenter, pool, machine), machine, pods: [] });
    return bins.at(-1);
  }
  return undefined;
}

/** The weightiest node preference, and the zones of the pods that this one wants to be near. */
function preferencesOf(fleet: Fleet, pod: V1Pod): Requirement[] {
  const { nodeAffinity, podAffinity } = pod.spec?.affinity ?? {};
  const [first] = (nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).toSorted(
    (a, b) => b.weight - a.weight,
  );
  const terms = [
    ...(podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(podAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((term) => term.podAffinityTerm),
  ];
  const nearness = terms.map((term) => {
    const key = term.topologyKey;
    const others = fleet.pods.all().filter((other) => means(pod, term, other));
    const values = others.flatMap(({ spec }) => fleet.nodes.named(spec?.nodeName)?.metadata.labels?.[key] ?? []);
    return { key, operator: "In", values };
  });
  return [...(first?.preference.matchExpressions ?? []), ...nearness];
}

async function createClaim({ claims, launches }: Karpenter, pool: Stored<NodePool>, machine: Machine): Promise<string> {
  const { name, uid } = pool.metadata;
  const { labels } = machine;
  const apiVersion = "karpenter.sh/v1";
  const ownerReferences = [{ apiVersion, kind: "NodePool", name, uid, blockOwnerDeletion: true }];
  const requirements = requirementsFrom({ [INSTANCE_TYPE]: labels[INSTANCE_TYPE], [ZONE]: labels[ZONE] });
  const { metadata } = await claims.create({
    apiVersion,
    kind: "NodeClaim",
    metadata: { generateName: `${name}-`, labels, ownerReferences, finalizers: [CLAIM_FINALIZER] },
    spec: { ...pool.spec.template.spec, requirements },
  });
  launches.set(metadata.name, { since: Date.now(), machine });
  return metadata.name;
}

/** Karpenter's wording, with one reason for each pool. */
function explain(fleet: Fleet, spec: V1PodSpec, options: Option[]): string {
  if (options.length === 0) return "nodepool requirements filtered out all available instance types";
  const reasons = options.map(({ machines }) => {
    const taint = untoleratedTaint(spec, machines[0].taints);
    if (taint)
      return `did not tolerate taint (taint=${taint.key}${taint.value ? `=${taint.value}` : ""}:${taint.effect})`;

    const compatible = machines.find(({ labels }) => !unmetRequirement(spec, labels));
    if (compatible) {
      const resources = JSON.stringify(toQuantities(sum(requestsOf(spec), fleet.daemonRequests(compatible))));
      const types = valuesOf(machines, INSTANCE_TYPE);
      return `no instance type has enough resources, requirements=${INSTANCE_TYPE} In [${types}], resources=${resources}`;
    }

    const { key, operator, values = [] } = unmetRequirement(spec, machines[0].labels)!;
    const known = valuesOf(machines, key);
    return known
      ? `incompatible requirements, key ${key}, ${key} ${operator} [${values.join(" ")}] not in ${key} In [${known}]`
      : `incompatible requirements, label "${key}" does not have known values`;
  });
  return reasons.join("; ");
}

function valuesOf(machines: Machine[], key: string): string {
  return [...new Set(machines.flatMap(({ labels }) => labels[key] ?? []))].join(" ");
}
