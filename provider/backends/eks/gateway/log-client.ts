import type { Id } from "../../../model/ids";
import type { RuntimeRecord } from "../../../model/runtimes/record";
import { TOKEN_HEADER } from "../../../model/tokens";
import type { EngineRef } from "../../launcher";
import type { OutputText } from "../../runner-output";
import { tail } from "../../text";
import type { KubeClient } from "../kube/client";
import { kubeStores } from "../kube/store";
import { readOutput } from "../runtimes/runner-output";
import { formatRequest, GONE, type LogRequest, profileToken } from "./log-api";
import { askGateway } from "./tunnel";

/** `undefined` once the profile, or what was asked for, is gone. */
async function fetchPage(
  kube: KubeClient,
  cluster: Id<"cluster">,
  { key, group }: EngineRef,
  page: LogRequest["page"],
  count: number,
): Promise<string | undefined> {
  const token = await profileToken(kubeStores(kube).secretStore, cluster.key, group);
  if (token === undefined) return undefined;
  const path = formatRequest({ page, runtimeKey: key, count });
  const { status, body } = await askGateway(kube, cluster, path, { [TOKEN_HEADER]: token }, [200, GONE]);
  return status === GONE ? undefined : body;
}

/** A runtime's logs. Once they are gone, its runner's saved output, which may say that a notebook's last save failed. */
export async function engineLogs(
  kube: KubeClient,
  cluster: Id<"cluster">,
  engine: EngineRef,
  lines: number,
): Promise<string | undefined> {
  const logs = await fetchPage(kube, cluster, engine, "logs", lines);
  if (logs !== undefined) return logs;
  const { text } = await readOutput(kubeStores(kube).records, cluster.key, engine, 0);
  return text === "" ? undefined : tail(text, lines);
}

/** A runner's output from the byte `from` on: through the gateway while it has a pod, and then what was saved. */
export async function runnerOutput(
  kube: KubeClient,
  cluster: Id<"cluster">,
  runtime: RuntimeRecord,
  from: number,
): Promise<OutputText> {
  const live = runtime.state === "stopped" ? undefined : await fetchPage(kube, cluster, runtime, "output", from);
  if (live !== undefined) return JSON.parse(live) as OutputText;
  return readOutput(kubeStores(kube).records, cluster.key, runtime, from);
}
