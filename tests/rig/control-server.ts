import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { join } from "node:path";
import { json as readJson } from "node:stream/consumers";
import { AuditLog } from "./kube/audit";
import type { KubeClient } from "./kube/client";
import type { Crd } from "./kube/crds";
import { installKarpenter, removeKarpenter } from "./kube/karpenter-install";
import { writeKubeconfig } from "./kube/kubeconfig";
import { readyPodOf } from "./kube/services";
import type { TokenWebhook } from "./kube/token-webhook";
import type { Settings } from "./settings";
import { json, listen, LOOPBACK, serve } from "./support/http";
import type { Fault, Traffic } from "./traffic";

export interface ControlledParts {
  dir: string;
  settings: Settings;
  traffic: Traffic;
  kube: KubeClient;
  apiServer: { url: string; ca: string };
  tokens: TokenWebhook;
  crds: Crd[];
}

function operationsOn({ dir, settings, traffic, kube, apiServer, tokens, crds }: ControlledParts) {
  const audit = new AuditLog(dir);
  const initialSettings = structuredClone(settings);
  return {
    /** The calls to AWS since the last `resetLogs`. */
    awsCalls: () => traffic.calls.filter(({ service }) => service !== "kubernetes"),

    /** The requests to Kubernetes since the last `resetLogs`, reads too, from commands and pods. */
    kubeCalls: () => traffic.calls.filter(({ service }) => service === "kubernetes"),

    /** The API server's audit log since the last `resetLogs`, without the writes of its controllers and of the doubles. */
    kubeWrites: () => audit.writes(),

    resetLogs() {
      traffic.calls = [];
      audit.reset();
    },

    injectFault: (fault: Fault) => traffic.inject(fault),

    clearFaults: () => traffic.clearFaults(),

    configure: (changes: Partial<Settings>) => void Object.assign(settings, changes),

    /** Clears the logs and the faults, and restores the settings. Objects stay. */
    reset() {
      this.resetLogs();
      this.clearFaults();
      this.configure(initialSettings);
    },

    /** The path of a kubeconfig for a user who has only the rights that RBAC gives to that name and those groups. */
    kubeconfigFor(username: string, groups: string[] = []) {
      const token = tokens.issue({ username, groups });
      return writeKubeconfig(join(dir, `${randomUUID()}.kubeconfig`), { ...apiServer, token });
    },

    /** Brings back the CRDs and the EC2NodeClass `default`. */
    installKarpenter: () => installKarpenter(kube, crds),

    /** Removes the CRDs, and so every node pool, node class and node of Karpenter's. */
    removeKarpenter: () => removeKarpenter(kube, crds),

    /** The IP address of a ready pod of the Service. Fails if it has none. */
    serviceAddress: async (namespace: string, name: string) => (await readyPodOf(kube, namespace, name)).host,
  };
}

export type Operations = ReturnType<typeof operationsOn>;

/** Serves each operation at `POST /name`, with its arguments as a JSON array. control.ts is the client. */
export async function startControlServer(parts: ControlledParts): Promise<string> {
  const operations = operationsOn(parts);
  const server = createServer(
    serve(async (request) => {
      const name = request.url?.slice(1) as keyof Operations;
      if (!Object.hasOwn(operations, name)) return json({ message: `The rig has no operation ${name}.` }, 404);
      return json({
        result: await Reflect.apply(operations[name], operations, (await readJson(request)) as unknown[]),
      });
    }),
  );
  return `http://${LOOPBACK}:${await listen(server)}`;
}
