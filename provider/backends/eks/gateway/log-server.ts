import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "../../../model/errors";
import { profileKeyOf, TOKEN_HEADER } from "../../../model/tokens";
import type { DocumentStore } from "../../backend";
import type { KubeClient } from "../kube/client";
import { runtimeLogs } from "../runtimes/logs";
import type { Runners } from "../runtimes/runners";
import { GONE, parseRequest, profileToken } from "./log-api";

const MAX_LINES = 100_000;

const digest = (text: string): Buffer => hash("sha256", text, "buffer");

/**
 * Answers `GET /logs/RUNTIME?lines=N` with the pods' logs, and `GET /output/RUNTIME?from=N` with the runner's output.
 * The token says whose runtime it is, so it opens no other profile's.
 */
export function logServer(kube: KubeClient, runners: Runners, secretStore: DocumentStore, cluster: string) {
  async function answer({ method, url = "", headers }: IncomingMessage): Promise<[status: number, body: string]> {
    const request = parseRequest(url);
    if (method !== "GET" || !request) return [404, "There is no such page."];
    const { page, runtimeKey: key, count } = request;
    const token = String(headers[TOKEN_HEADER] ?? "");
    const group = profileKeyOf(token);
    const expected = group === undefined ? undefined : await profileToken(secretStore, cluster, group);
    if (group === undefined || expected === undefined || !timingSafeEqual(digest(token), digest(expected))) {
      return [403, "The token is not that of a profile."];
    }
    if (page === "output") {
      const output = await runners.output({ key, group }, count);
      return output ? [200, JSON.stringify(output)] : [GONE, "The runtime has no runner."];
    }
    const logs = await runtimeLogs(kube, { key, group }, Math.min(count, MAX_LINES));
    return logs === undefined ? [GONE, "The runtime has no pods."] : [200, logs];
  }

  return (request: IncomingMessage, response: ServerResponse): void => {
    const reply = ([status, body]: [number, string]): void => {
      response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(body);
    };
    answer(request).then(reply, (error: unknown) => reply([502, messageOf(error)]));
  };
}
