import type {
  V1NodeSelectorRequirement,
  V1NodeSelectorTerm,
  V1Pod,
  V1PodAffinityTerm,
  V1PodSpec,
  V1Taint,
} from "@kubernetes/client-node";

export type Labels = Record<string, string>;
export type Requirement = V1NodeSelectorRequirement;

export const ZONE = "topology.kubernetes.io/zone";
export const INSTANCE_TYPE = "node.kubernetes.io/instance-type";

export function meets(labels: Labels, { key, operator, values = [] }: Requirement): boolean {
  const value = labels[key];
  const outcomes: Record<string, boolean> = {
    In: values.includes(value),
    NotIn: !values.includes(value),
    Exists: key in labels,
    DoesNotExist: !(key in labels),
    Gt: Number(value) > Number(values[0]),
    Gte: Number(value) >= Number(values[0]),
    Lt: Number(value) < Number(values[0]),
    Lte: Number(value) <= Number(values[0]),
  };
  return outcomes[operator];
}

export function requirementsFrom(labels: Labels = {}): Requirement[] {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
}

/** The first of the pod's demands on a node that these labels fail, if any. */
export function unmetRequirement(spec: V1PodSpec, labels: Labels): Requirement | undefined {
  const firstUnmet = (requirements: Requirement[] = []) => requirements.find((each) => !meets(labels, each));
  const terms: V1NodeSelectorTerm[] =
    spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const byTerm = terms.map((term) => firstUnmet(term.matchExpressions));
  return firstUnmet(requirementsFrom(spec.nodeSelector)) ?? (byTerm.every(Boolean) ? byTerm[0] : undefined);
}

export function untoleratedTaint({ tolerations = [] }: V1PodSpec, taints: V1Taint[] = []): V1Taint | undefined {
  const isTolerated = (taint: V1Taint) =>
    tolerations.some(
      ({ key, operator, value = "", effect }) =>
        (!key || key === taint.key) &&
        (!effect || effect === taint.effect) &&
        (operator === "Exists" || value === (taint.value ?? "")),
    );
  return taints.find((taint) => taint.effect !== "PreferNoSchedule" && !isTolerated(taint));
}

export const admits = (spec: V1PodSpec, labels: Labels, taints?: V1Taint[]) =>
  !unmetRequirement(spec, labels) && !untoleratedTaint(spec, taints);

/** Does a term of this pod's affinity or anti-affinity mean the other pod? */
export function means(pod: V1Pod, { labelSelector }: V1PodAffinityTerm, { metadata }: V1Pod): boolean {
  const selector = [...requirementsFrom(labelSelector?.matchLabels), ...(labelSelector?.matchExpressions ?? [])];
  return (
    metadata?.namespace === pod.metadata?.namespace && selector.every((each) => meets(metadata?.labels ?? {}, each))
  );
}

export function shuns(pod: V1Pod, other: V1Pod): boolean {
  const terms = pod.spec?.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.some((term) => means(pod, term, other));
}

export const hasEnded = ({ status }: V1Pod) => status?.phase === "Succeeded" || status?.phase === "Failed";
