import { text } from "node:stream/consumers";
import { compareText } from "../../../model/json";
import { mapBounded } from "../../../io/waiting";
import type { EngineRef } from "../../launcher";
import { KubeError, type KubeClient } from "../kube/client";
import { objectPath } from "../kube/kinds";
import { baseName } from "../names";
import { PART_LABEL, runtimeSelector } from "./names";
import type { Pod } from "../kube/types";

const MAX_POD_BYTES = 1 << 20;
const MAX_WORKERS_SHOWN = 20;
/** The kubelet of a lost node never answers. */
const TIMEOUT_MS = 5000;

/** A pod's last lines, or `undefined` if they cannot be had: it has not started, or it or its node is gone. */
export async function podLog(kube: KubeClient, { metadata }: Pod, lines: number): Promise<string | undefined> {
  const query = new URLSearchParams({
    container: metadata.labels?.[PART_LABEL] ?? "",
    tailLines: String(lines),
    limitBytes: String(MAX_POD_BYTES),
  });
  const path = `${objectPath({ kind: "Pod", ...metadata })}/log?${query.toString()}`;
  try {
    const response = await kube.open("GET", path, { timeoutMs: TIMEOUT_MS });
    return (await text(response).catch(() => undefined))?.trimEnd();
  } catch (error) {
    if (error instanceof KubeError) return undefined;
    throw error;
  }
}

/** The last lines of a runtime's driver and of each of its workers, or `undefined` once it has no pod. */
export async function runtimeLogs(kube: KubeClient, engine: EngineRef, lines: number): Promise<string | undefined> {
  const pods = await kube.list<Pod>("Pod", baseName(engine.group), runtimeSelector(engine));
  const [drivers, workers] = ["driver", "worker"].map((part) =>
    pods
      .filter(({ metadata }) => metadata.labels?.[PART_LABEL] === part)
      .sort((one, other) => compareText(one.metadata.name, other.metadata.name)),
  ) as [Pod[], Pod[]];
  const shown = [...drivers, ...workers.slice(0, MAX_WORKERS_SHOWN)];
  if (shown.length === 0) return undefined;
  const sections = await mapBounded(shown, 8, async (pod) => {
    const log = (await podLog(kube, pod, lines)) ?? "";
    return workers.length > 0 ? `==> ${pod.metadata.name} <==\n${log}` : log;
  });
  const omitted = workers.length - MAX_WORKERS_SHOWN;
  return [...sections, ...(omitted > 0 ? [`==> and ${omitted} more workers <==`] : [])].join("\n\n");
}
