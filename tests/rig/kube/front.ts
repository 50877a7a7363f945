import * as http from "node:http";
import * as https from "node:https";
import { type Duplex, pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Settings } from "../settings";
import type { Certificates } from "../support/certificates";
import { endToEnd, json, listen, LOOPBACK, open, parse, type Reply, send, serve } from "../support/http";
import type { Failure, Traffic } from "../traffic";
import { type KubeClient, KubeError } from "./client";
import { signerOf } from "./eks-token";
import { resolveService, splice } from "./services";

const SERVICE_PROXY = /^\/api\/v1\/namespaces\/([^/]+)\/services\/([^/]+)\/proxy(?=$|[/?])\/?(.*)$/;
const VERBS: Record<string, string> = { POST: "create", PUT: "update", PATCH: "patch", DELETE: "delete" };
const REASONS: Record<number, string> = { 401: "Unauthorized", 403: "Forbidden", 404: "NotFound" };

/**
 * The API server's public address. It logs calls, applies faults, and doubles `services/proxy`, which the real
 * server will not point at loopback. Everything else passes through with the caller's own token.
 */
export async function startKubeFront(
  kube: KubeClient,
  certificates: Certificates,
  traffic: Traffic,
  settings: Settings,
): Promise<string> {
  async function route(request: http.IncomingMessage): Promise<{ url: string; options: https.RequestOptions }> {
    const { method, url: path = "/" } = request;
    const headers = endToEnd(request.headers);
    const [, namespace, id, rest] = SERVICE_PROXY.exec(path) ?? [];
    if (!id) return { url: kube.url, options: { method, path, headers, agent: kube.agent } };

    await authorize(kube, request, namespace, decodeURIComponent(id));
    const parts = decodeURIComponent(id).split(":");
    const [scheme, name, port = ""] = parts.length === 3 ? parts : ["", ...parts];
    const target = await resolveService(kube, namespace, name, port);
    delete headers.authorization;
    // The API server does not check a pod's certificate either.
    const options = { method, path: `/${rest}`, headers, agent: false, rejectUnauthorized: false };
    return { url: `${scheme || "http"}://${target.host}:${target.port}`, options };
  }

  async function relay(request: http.IncomingMessage, response: http.ServerResponse): Promise<Reply | undefined> {
    const { method: action = "GET", url: path = "/" } = request;
    const body = await buffer(request);
    const writes = action in VERBS && !/^\/apis\/auth\w+\.k8s\.io\/|dryRun=/.test(path);
    const { authorization } = request.headers;
    const caller = { accessKeyId: signerOf(authorization), fromPod: authorization?.startsWith("Bearer eyJ") };
    const call = { service: "kubernetes", action, writes, ...caller, path, body: body.toString("utf8", 0, 16_384) };
    // The server may give fewer items than a list's limit.
    if (settings.pageSize) request.url = path.replace(/(?<=[?&]limit=)\d+/, String(settings.pageSize));
    return traffic.pass(call, response, {
      async perform() {
        const { url, options } = await route(request);
        return open(url, options, body);
      },
      deliver(answer) {
        response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers));
        // A watch has nothing to say at first, and its client waits for the headers.
        if (!answer.headers["content-length"]) response.flushHeaders();
        pipeline(answer, response, () => answer.complete || answer.destroy());
        return undefined;
      },
      discard: (answer) => answer.destroy(),
      refuse: statusReply,
    });
  }

  async function upgrade(request: http.IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const { url, options } = await route(request);
    const headers = { ...options.headers, connection: "Upgrade" };
    await new Promise((resolve, reject) => {
      (url.startsWith("https:") ? https : http)
        .request(url, { ...options, headers })
        .on("upgrade", (answer, pod, podHead) => {
          writeRaw(client, { status: 101, headers: answer.headers, body: podHead });
          pod.setNoDelay().write(head);
          resolve(splice(client, pod));
        })
        .on("response", (answer) => {
          const reply = { status: answer.statusCode ?? 502, headers: endToEnd(answer.headers) };
          buffer(answer).then((body) => resolve(writeRaw(client, { ...reply, body }).end()), reject);
        })
        .on("error", reject)
        .end();
    });
  }

  const server = https.createServer(
    { cert: certificates.cert, key: certificates.key },
    serve((request, response) => relay(request, response).catch(errorReply)),
  );
  server.on("upgrade", (request, client, head) => {
    client.on("error", () => client.destroy());
    upgrade(request, client, head).catch((error) => writeRaw(client, errorReply(error)).end());
  });
  return `https://${LOOPBACK}:${await listen(server)}`;
}

/** A review sent with the caller's own token has the real server both authenticate and authorize. */
async function authorize(kube: KubeClient, request: http.IncomingMessage, namespace: string, name: string) {
  const verb = VERBS[request.method ?? ""] ?? "get";
  const identity = Object.entries(request.headers).filter(([header]) => /^(authorization|impersonate-)/.test(header));
  const reply = await send(
    `${kube.url}/apis/authorization.k8s.io/v1/selfsubjectaccessreviews`,
    {
      method: "POST",
      agent: kube.agent,
      headers: { ...Object.fromEntries(identity), "content-type": "application/json" },
    },
    JSON.stringify({
      spec: { resourceAttributes: { verb, namespace, name, resource: "services", subresource: "proxy" } },
    }),
  );
  if (reply.status === 401) throw new KubeError(401, "Unauthorized");
  if (!parse<{ status: { allowed?: boolean } }>(reply).status.allowed) {
    const refusal = `cannot ${verb} resource "services/proxy" in API group "" in the namespace "${namespace}"`;
    throw new KubeError(403, `services "${name}" is forbidden: User ${refusal}`);
  }
}

function errorReply(error: Error): Reply {
  const known = error instanceof KubeError;
  const status = known ? error.status : 503;
  const message = known ? error.message : `error trying to reach service: ${error.message}`;
  return statusReply({ status, code: REASONS[status] ?? "ServiceUnavailable", message });
}

function statusReply({ status, code, message }: Failure): Reply {
  return json({ apiVersion: "v1", kind: "Status", status: "Failure", code: status, reason: code, message }, status);
}

function writeRaw(socket: Duplex, { status, headers, body }: Reply): Duplex {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.write(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n${lines.join("")}\r\n`);
  socket.write(body);
  return socket;
}
