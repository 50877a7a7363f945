import { member } from "../../../../model/json";
import type { Failure } from "../../../launcher";
import { excerpt, tryParseJson } from "../../../text";
import type { NodeRole } from "../../names";
import { ageMs, conditionOf, type KubeEvent, type Pod, type Termination, type WithConditions } from "../../kube/types";

/** An exit code of bootstrap.py. */
const INSTALL_FAILED = 97;
/** Exit codes above this stand for signals. */
const SIGNALLED = 128;
const KILLED = SIGNALLED + 9;

/** Registries throttle and time out, and the kubelet tries again. */
const PULL_TIMEOUT_MS = 90_000;
const SETUP_TIMEOUT_MS = 180_000;
const PERMANENT_PULL_ERROR = /not found|manifest unknown|no match for platform|denied|unauthorized|forbidden/i;
const PERMANENT_START_ERROR = /^(InvalidImageName|CreateContainerConfigError|RunContainerError)$/;

export function stateOf(pod: Pod, role: NodeRole) {
  return pod.status?.containerStatuses?.find(({ name }) => name === role)?.state;
}

function lost(problem: string, fix = "Start the session, run or notebook again."): Failure {
  return { code: "runtime.lost", problem, fix };
}

/** The installer's own report, which the bootstrap leaves as the container's last message. */
function installFailure(role: NodeRole, message: string | undefined): Failure {
  const report = tryParseJson(message);
  const [code, problem, fix] = ["code", "problem", "fix"].map((name) => member(report, name));
  if (typeof code === "string" && typeof problem === "string" && typeof fix === "string") return { code, problem, fix };
  // Without a report, the message is the end of the log.
  return {
    code: "runtime.install_failed",
    problem: `Its libraries could not be installed on the ${role}.`,
    fix: "Check the profile's libraries and sailVersion, and the cluster's pipIndexUrl.",
  };
}

function moreMemory(role: NodeRole): string {
  return `Choose a ${role}.instanceType with more memory, or work on less data at once.`;
}

function outOfMemory(pod: Pod, role: NodeRole, aftermath = ""): Failure {
  const limit = pod.spec.containers.find(({ name }) => name === role)?.resources?.limits?.memory;
  return {
    code: "runtime.out_of_memory",
    problem: `Its ${role} ran out of memory, with ${limit} to use${aftermath}.`,
    fix: moreMemory(role),
  };
}

function eviction(pod: Pod, role: NodeRole, message: string | undefined): Failure {
  const evicted = `was evicted from ${pod.spec.nodeName}: ${excerpt(message)}`;
  // A pod has nearly all of its node's memory, so the node may run short before the pod reaches its limit.
  if (/low on resource: memory/.test(evicted)) return outOfMemory(pod, role, `, and ${evicted}`);
  return lost(`Its ${role} ${evicted}.`, /ephemeral|disk/i.test(evicted) ? `Raise ${role}.volume.sizeGiB.` : undefined);
}

function exitFailure(pod: Pod, role: NodeRole, { exitCode, reason, message }: Termination): Failure {
  if (reason === "OOMKilled") return outOfMemory(pod, role);
  // The container's runtime can miss the kernel's notice, and then reports only the signal.
  if (exitCode === KILLED) {
    return lost(`Its ${role} was killed, with exit code ${KILLED}, most likely for lack of memory.`, moreMemory(role));
  }
  if (reason === "StartError" || reason === "ContainerCannotRun") return cannotStart(role, message);
  if (exitCode === INSTALL_FAILED) return installFailure(role, message);
  return lost(
    `Sail ended on its ${role}, with exit code ${exitCode}.`,
    "If it happens again, check the profile's env and catalogs.",
  );
}

function cannotStart(role: NodeRole, message: string | undefined): Failure {
  return {
    code: "runtime.start_failed",
    problem: `The ${role}'s container cannot start: ${excerpt(message)}.`,
    fix: "Check that the profile's image has python3 on its PATH.",
  };
}

/** Why a pod has ended or is being ended, if it is. A clean exit counts too. */
export function terminationOf(pod: Pod, role: NodeRole): Failure | undefined {
  const { phase, reason, message } = pod.status ?? {};
  const ended = stateOf(pod, role)?.terminated;
  const disruption = conditionOf(pod, "DisruptionTarget");
  if (reason === "DeadlineExceeded") return lost(`Kubernetes ended its ${role}, which had outlived maxDuration.`);
  if (reason === "Evicted" || disruption?.status === "True") return eviction(pod, role, message ?? disruption?.message);
  if (pod.metadata.deletionTimestamp) return lost(`Its ${role}'s pod was deleted.`);
  // Whoever killed it is named only with the pod's last phase, which the kubelet writes a moment later.
  const awaitsCause = phase === "Running" && ended?.reason === "Error" && ended.exitCode > SIGNALLED;
  if (ended && !awaitsCause) return exitFailure(pod, role, ended);
  return phase === "Failed" ? lost(`Its ${role}'s pod failed: ${excerpt(message ?? reason)}.`) : undefined;
}

/** A pod's status goes stale with its node, since the kubelet there is what writes it. */
export function nodeLoss(pod: Pod, role: NodeRole, node: WithConditions | undefined): Failure | undefined {
  if (node && conditionOf(node, "Ready")?.status !== "Unknown") return undefined;
  return lost(`Its ${role}'s node ${pod.spec.nodeName} ${node ? "has stopped answering" : "is gone"}.`);
}

/** Why a pod that has a node will not get a running container, once that is clear. `events` are newest first. */
export function setupFailure(pod: Pod, role: NodeRole, events: readonly KubeEvent[], now: number): Failure | undefined {
  const { reason = "", message } = stateOf(pod, role)?.waiting ?? {};
  const waited = ageMs(conditionOf(pod, "PodScheduled")?.lastTransitionTime, now);
  if (PERMANENT_START_ERROR.test(reason)) return cannotStart(role, message);
  if (reason === "ErrImagePull" || reason === "ImagePullBackOff") {
    // While it backs off, an older kubelet leaves the cause out of the status.
    const cause = events.find((event) => event.message?.startsWith("Failed to pull"))?.message ?? message;
    if (!PERMANENT_PULL_ERROR.test(cause ?? "") && waited < PULL_TIMEOUT_MS) return undefined;
    return {
      code: "runtime.image_pull_failed",
      problem: `The ${role}'s image cannot be pulled: ${excerpt(cause, 600)}.`,
      fix: "Check that the nodes may read its registry. If the image has gone, run `pulumi up --refresh`.",
    };
  }
  const [latest] = events;
  const isStuck =
    latest?.type === "Warning" && /^Failed(CreatePodSandBox|Mount)?$|^NetworkNotReady$/.test(latest.reason ?? "");
  if (!isStuck || waited < SETUP_TIMEOUT_MS) return undefined;
  return {
    code: "runtime.start_failed",
    problem: `The ${role}'s pod cannot be set up on ${pod.spec.nodeName}: ${excerpt(latest.message)}.`,
    fix: "Check the node's network plugin, and that its subnet has free addresses.",
  };
}
