import type { KubernetesObject } from "@kubernetes/client-node";
import { createHash } from "node:crypto";
import type { Stored } from "../../kube/informer";
import { CLUSTER, ZONES } from "../../names";
import { condition, type Karpenter, type NodeClass, type NodePool, readyCondition } from "./state";

const CLASS_FINALIZER = "karpenter.k8s.aws/termination";
const CLASS_HASH = "karpenter.k8s.aws/ec2nodeclass-hash";
const POOL_HASH = "karpenter.sh/nodepool-hash";
const CLASS_CONDITIONS = [
  "AMIsReady",
  "SubnetsReady",
  "SecurityGroupsReady",
  "InstanceProfileReady",
  "ValidationSucceeded",
  "Ready",
];

/** Gives node classes and pools the finalizer, annotations and status that Karpenter does. One write each per pass. */
export async function reconcileReadiness(karpenter: Karpenter): Promise<void> {
  const classes = new Map(karpenter.classes.all().map((nodeClass) => [nodeClass.metadata.name, nodeClass]));
  for (const nodeClass of classes.values()) await reconcileClass(karpenter, nodeClass);
  for (const pool of karpenter.pools.all()) {
    await reconcilePool(karpenter, pool, classes.get(pool.spec.template.spec.nodeClassRef.name));
  }
}

async function reconcileClass({ classes, claims, events }: Karpenter, nodeClass: Stored<NodeClass>): Promise<void> {
  const { name, finalizers = [], annotations, deletionTimestamp, generation } = nodeClass.metadata;
  const others = finalizers.filter((finalizer) => finalizer !== CLASS_FINALIZER);
  const isHeld = others.length < finalizers.length;

  if (deletionTimestamp) {
    const users = claims.all().filter(({ spec }) => spec.nodeClassRef.name === name);
    if (users.length > 0) {
      const message = `Waiting on NodeClaim termination for ${users.map(({ metadata }) => metadata.name).join(", ")}`;
      await events.record("EC2NodeClass", nodeClass, {
        type: "Normal",
        reason: "WaitingOnNodeClaimTermination",
        message,
      });
    } else if (isHeld) {
      await classes.patch(nodeClass, { metadata: { finalizers: others } });
    }
  } else if (!isHeld || annotations?.[CLASS_HASH] !== hashOf(nodeClass.spec)) {
    const hash = { [CLASS_HASH]: hashOf(nodeClass.spec), [`${CLASS_HASH}-version`]: "v6" };
    await classes.patch(nodeClass, { metadata: { finalizers: [...others, CLASS_FINALIZER], annotations: hash } });
  } else if (readyCondition(nodeClass)?.observedGeneration !== generation) {
    await classes.patch(nodeClass, { status: classStatus(nodeClass) });
  }
}

function classStatus(nodeClass: KubernetesObject) {
  return {
    conditions: CLASS_CONDITIONS.map((type) => condition(nodeClass, type)),
    subnets: ZONES.map((zone) => ({ id: `subnet-0${zone.at(-1)}`, zone })),
    securityGroups: [{ id: "sg-0a" }],
    instanceProfile: `${CLUSTER}_${hashOf({ name: nodeClass.metadata?.name })}`,
    amis: ["amd64", "arm64"].map((architecture) => ({
      id: `ami-0${architecture}`,
      requirements: [{ key: "kubernetes.io/arch", operator: "In", values: [architecture] }],
    })),
  };
}

async function reconcilePool({ pools }: Karpenter, pool: Stored<NodePool>, nodeClass?: NodeClass): Promise<void> {
  const hash = hashOf(pool.spec.template);
  if (pool.metadata.annotations?.[POOL_HASH] !== hash) {
    return pools.patch(pool, { metadata: { annotations: { [POOL_HASH]: hash, [`${POOL_HASH}-version`]: "v3" } } });
  }
  const problem = classProblem(nodeClass);
  const ready = readyCondition(pool);
  if (ready?.observedGeneration === pool.metadata.generation && (ready?.status === "True") === !problem) return;
  const conditions = [
    condition(pool, "ValidationSucceeded"),
    condition(pool, "NodeClassReady", problem),
    condition(pool, "Ready", problem && { reason: "UnhealthyDependents", message: "NodeClassReady=False" }),
  ];
  await pools.patch(pool, { status: { conditions } });
}

function classProblem(nodeClass?: NodeClass) {
  if (!nodeClass) return { reason: "NodeClassNotFound", message: "NodeClass not found on cluster" };
  if (nodeClass.metadata?.deletionTimestamp)
    return { reason: "NodeClassTerminating", message: "NodeClass is Terminating" };
  const ready = readyCondition(nodeClass);
  return ready?.status === "False" ? { reason: ready.reason, message: ready.message } : undefined;
}

const hashes = new WeakMap<object, string>();

function hashOf(value: object): string {
  const hash =
    hashes.get(value) ?? String(createHash("sha256").update(JSON.stringify(value)).digest().readBigUInt64BE());
  hashes.set(value, hash);
  return hash;
}
