import https from "node:https";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { messageOf, SailError } from "../../../model/errors";
import type { Id } from "../../../model/ids";
import { member } from "../../../model/json";
import type { SecretRecord } from "../../../model/records";
import type { RuntimeRecord } from "../../../model/runtimes/record";
import { TOKEN_HEADER } from "../../../model/tokens";
import { type EngineRef, TUNNEL_PROTOCOL } from "../../launcher";
import { type OutputText, textFrom } from "../../output-text";
import { retry } from "../../../io/waiting";
import { hasStatus, type KubeClient, KubeError } from "../kube/client";
import { objectPath } from "../kube/kinds";
import { KubeStore } from "../kube/store";
import { baseName } from "../names";
import { TUNNEL_PORT, TUNNEL_TARGET } from "./contract";
import { keptOutput } from "../runtimes/output";

/** Longer than the API server takes to give up on a pod, so that its own explanation arrives. */
const TIMEOUT_MS = 45_000;

type Answer = { readonly status: number; readonly body: string; readonly socket?: Duplex };

/** One request to the gateway's tunnel port, through the API server's proxy. It needs no rights on pods. */
async function send(kube: KubeClient, cluster: Id, path: string, headers: object, renew: boolean): Promise<Answer> {
  const service = objectPath({ kind: "Service", name: TUNNEL_TARGET, namespace: baseName(cluster.cluster) });
  const url = `${kube.access.server.replace(/\/$/, "")}${service}/proxy${path}`;
  const options = await kube.access.options(renew);
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void => reject(new KubeError(0, "reaching the gateway", messageOf(error)));
    const request = https.request(url, {
      ...options,
      headers: { ...options.headers, ...headers },
      timeout: TIMEOUT_MS,
    });
    request.on("upgrade", (_response, socket, head) => {
      socket.setTimeout(0).setNoDelay();
      if (head.length > 0) socket.unshift(head);
      resolve({ status: 101, body: "", socket });
    });
    request.on("response", (response) => {
      text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), fail);
    });
    request.on("timeout", () => request.destroy(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)));
    request.on("error", fail).end();
  });
}

function wordsOf({ status, body }: Answer): string {
  let message: unknown = body.trim();
  try {
    message = member(JSON.parse(body), "message");
  } catch {
    // The gateway answers in plain text, and the API server in JSON.
  }
  return (typeof message === "string" && message.slice(0, 300).replace(/\.$/, "")) || `HTTP ${status}`;
}

function refusal(answer: Answer): SailError {
  if (answer.status === 401) return new KubeError(401, "reaching the gateway", wordsOf(answer));
  if (answer.status === 403) {
    return new SailError("gateway.forbidden", {
      problem: `You may not reach the cluster's gateway: ${wordsOf(answer)}.`,
      fix: "Use an identity that is in one of the cluster's teams.",
    });
  }
  return new SailError("gateway.unreachable", {
    problem: `The Kubernetes API server cannot reach the gateway: ${wordsOf(answer)}.`,
    fix: `Check the cluster's readiness, and that the nodes' security group admits the API server on port ${TUNNEL_PORT}.`,
  });
}

function ask(kube: KubeClient, cluster: Id, path: string, headers: object, expected: number[]): Promise<Answer> {
  let attempts = 0;
  return retry(
    { attempts: 2, firstMs: 0, maxMs: 0 },
    (error) => hasStatus(error, 401),
    async () => {
      const answer = await send(kube, cluster, path, headers, attempts++ > 0);
      if (expected.includes(answer.status)) return answer;
      throw refusal(answer);
    },
  );
}

/** A plaintext connection to the gateway, for Spark Connect unless `path` says otherwise, inside the API server's TLS. */
export async function dialGateway(kube: KubeClient, cluster: Id<"cluster">, path = "/tunnel"): Promise<Duplex> {
  const answer = await ask(kube, cluster, path, { connection: "Upgrade", upgrade: TUNNEL_PROTOCOL }, [101]);
  if (answer.socket) return answer.socket;
  throw refusal(answer);
}

/** A page that the gateway serves to whoever can read the profile's token. `undefined` once its subject is gone. */
async function profilePage(kube: KubeClient, cluster: Id, profile: string, path: string): Promise<string | undefined> {
  const secretStore = await new KubeStore(kube, "Secret").get({ cluster: cluster.key, kind: "profile", key: profile });
  const token = (secretStore?.value as SecretRecord | undefined)?.token?.value;
  if (token === undefined) return undefined;
  const { status, body } = await ask(kube, cluster, path, { [TOKEN_HEADER]: token }, [200, 410]);
  return status === 200 ? body : undefined;
}

/** A runtime's logs. Once they are gone, what was kept of its runner's output, which may say that a last save failed. */
export async function engineLogs(
  kube: KubeClient,
  cluster: Id<"cluster">,
  engine: EngineRef,
  lines: number,
): Promise<string | undefined> {
  const logs = await profilePage(kube, cluster, engine.group, `/logs/${engine.key}?lines=${lines}`);
  if (logs !== undefined) return logs;
  const { text: kept } = textFrom(await keptOutput(new KubeStore(kube, "ConfigMap"), cluster.key, engine), 0);
  return kept === "" ? undefined : kept.trimEnd().split("\n").slice(-lines).join("\n");
}

/** A runner's output from the byte `from` on: through the gateway while it has a pod, and then what was kept. */
export async function runnerOutput(
  kube: KubeClient,
  cluster: Id<"cluster">,
  runtime: RuntimeRecord,
  from: number,
): Promise<OutputText> {
  const { key, group, state } = runtime;
  const live = state === "stopped" ? undefined : await profilePage(kube, cluster, group, `/output/${key}?from=${from}`);
  if (live !== undefined) return JSON.parse(live) as OutputText;
  return textFrom(await keptOutput(new KubeStore(kube, "ConfigMap"), cluster.key, runtime), from);
}
