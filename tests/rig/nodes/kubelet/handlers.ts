import type { V1Container, V1LifecycleHandler, V1Probe } from "@kubernetes/client-node";
import { once } from "node:events";
import * as http2 from "node:http2";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "../../support/http";
import { signalGroup, spawnTethered } from "../../support/process";
import type { Sandbox } from "./sandbox";

export interface Target {
  ip: string;
  container: V1Container;
  sandbox: Sandbox;
}

/** Runs a probe or a hook, and tells whether it passed. A `host` in it is ignored: only the pod is ever dialled. */
export async function passes(
  handler: V1Probe & V1LifecycleHandler,
  target: Target,
  signal: AbortSignal,
): Promise<boolean> {
  const { exec, httpGet, tcpSocket, grpc } = handler;
  const portOf = (port: number | string) =>
    target.container.ports?.find(({ name }) => name === port)?.containerPort ?? Number(port);
  try {
    if (exec) return await execSucceeds(target.sandbox.exec(exec.command ?? []), signal);
    if (tcpSocket) return await accepts(target.ip, portOf(tcpSocket.port), signal);
    if (grpc) return await isServing(`http://${target.ip}:${grpc.port}`, grpc.service ?? "", signal);
    if (!httpGet) return await sleep((handler.sleep?.seconds ?? 0) * 1000, true, { signal });

    const headers = Object.fromEntries((httpGet.httpHeaders ?? []).map(({ name, value }) => [name, value]));
    const url = `${httpGet.scheme?.toLowerCase() ?? "http"}://${target.ip}:${portOf(httpGet.port)}`;
    const { status } = await send(url, {
      path: httpGet.path,
      headers,
      signal,
      agent: false,
      rejectUnauthorized: false,
    });
    return status >= 200 && status < 400;
  } catch {
    return false;
  }
}

async function execSucceeds(command: string[], signal: AbortSignal): Promise<boolean> {
  const { child, exited } = spawnTethered(command, "/dev/null", { env: { PATH: process.env.PATH } });
  signal.addEventListener("abort", () => signalGroup(child, "SIGKILL"));
  return (await exited) === 0;
}

async function accepts(host: string, port: number, signal: AbortSignal): Promise<boolean> {
  const socket = connect({ host, port });
  await once(socket, "connect", { signal }).finally(() => socket.destroy());
  return true;
}

/** A framed HealthCheckResponse whose status is SERVING. */
const SERVING = Buffer.from([0, 0, 0, 0, 2, 0x08, 1]);

async function isServing(url: string, service: string, signal: AbortSignal): Promise<boolean> {
  const session = http2.connect(url).on("error", () => undefined);
  const headers = {
    ":method": "POST",
    ":path": "/grpc.health.v1.Health/Check",
    "content-type": "application/grpc",
    te: "trailers",
  };
  const call = session.request(headers, { signal });
  call.end(Buffer.from([0, 0, 0, 0, service.length + 2, 0x0a, service.length, ...Buffer.from(service)]));
  return (await buffer(call).finally(() => session.destroy())).equals(SERVING);
}

const EAGER_PERIOD_MS = 200;

/**
 * Yields each result that reaches its threshold. Until the first pass it tries more often than the probe asks,
 * so that pods start quickly, but it counts no more failures than a kubelet would.
 */
export async function* probeResults(probe: V1Probe, target: Target, ended: AbortSignal): AsyncIterable<boolean> {
  const { initialDelaySeconds = 0, periodSeconds = 10, timeoutSeconds = 1, failureThreshold = 3 } = probe;
  const pause = (ms: number) => sleep(ms, true, { signal: ended }).catch(() => false);
  let hasPassed = false;
  let failingSince: number | undefined;
  let delay = initialDelaySeconds * 1000;
  while (await pause(delay)) {
    const passed = await passes(probe, target, AbortSignal.timeout(timeoutSeconds * 1000));
    if (ended.aborted) return;
    hasPassed ||= passed;
    failingSince = passed ? undefined : (failingSince ?? Date.now());
    if (!failingSince || Date.now() - failingSince >= (failureThreshold - 1) * periodSeconds * 1000) yield passed;
    delay = hasPassed ? periodSeconds * 1000 : EAGER_PERIOD_MS;
  }
}
