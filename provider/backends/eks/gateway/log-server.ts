import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "../../../model/errors";
import { isKey } from "../../../model/ids";
import type { SecretRecord } from "../../../model/records";
import { profileKeyOf, TOKEN_HEADER } from "../../../model/tokens";
import type { DocumentStore } from "../../backend";
import type { KubeClient } from "../kube/client";
import { runtimeLogs } from "../runtimes/logs";
import type { Runners } from "../runtimes/runners";

const REQUEST = /^\/(logs|output)\/([^/?]+)\?(?:lines|from)=(\d{1,16})$/;
const MAX_LINES = 100_000;

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/**
 * Answers `GET /logs/RUNTIME?lines=N` with the pods' logs, and `GET /output/RUNTIME?from=N` with the runner's output.
 * The token says whose runtime it is, so it opens no other profile's.
 */
export function logServer(kube: KubeClient, runners: Runners, secretStore: DocumentStore, cluster: string) {
  async function answer({ method, url = "", headers }: IncomingMessage): Promise<[status: number, body: string]> {
    const [, page, key = "", count] = REQUEST.exec(url) ?? [];
    if (method !== "GET" || !isKey(key)) return [404, "There is no such page."];
    const token = String(headers[TOKEN_HEADER] ?? "");
    const group = profileKeyOf(token);
    const entry = group === undefined ? undefined : await secretStore.get({ cluster, kind: "profile", key: group });
    const expected = (entry?.value as SecretRecord | undefined)?.token?.value;
    if (group === undefined || expected === undefined || !timingSafeEqual(digest(token), digest(expected))) {
      return [403, "The token is not that of a profile."];
    }
    if (page === "output") {
      const output = await runners.output({ key, group }, Number(count));
      return output ? [200, JSON.stringify(output)] : [410, "The runtime has no runner."];
    }
    const logs = await runtimeLogs(kube, { key, group }, Math.min(Number(count), MAX_LINES));
    return logs === undefined ? [410, "The runtime has no pods."] : [200, logs];
  }

  return (request: IncomingMessage, response: ServerResponse): void => {
    const reply = ([status, body]: [number, string]): void => {
      response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(body);
    };
    answer(request).then(reply, (error: unknown) => reply([502, messageOf(error)]));
  };
}
