import type { CoreV1Event, V1Container, V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { kubectl } from "./kubectl";
import { waitFor } from "./wait";

export const pythonImage = () => `${process.env.RIG_REGISTRY}/library/python:3.14-slim`;
export const nodeImage = () => `${process.env.RIG_REGISTRY}/library/node:24-slim`;

/** A namespace that lasts for the enclosing `describe`, with short ways to run pods in it. */
export function useNamespace(name: string) {
  const run = (words: string, input?: object) => kubectl(`--namespace=${name} ${words}`, input);
  const pod = (podName: string): V1Pod => JSON.parse(run(`get pod ${podName} --output=json`));

  before(async () => {
    kubectl(`create namespace ${name}`);
    await waitFor("the default service account", () => run("get serviceaccount default"));
  });
  afterEach(() => run("delete pods --all --force"));
  after(() => kubectl(`delete namespace ${name} --wait=false`));

  return {
    name,
    run,
    pod,
    create: (object: object) => run("create --validate=false --filename=-", object),

    start(podName: string, container: Partial<V1Container>, more: Partial<V1PodSpec> = {}) {
      const spec = {
        restartPolicy: "Never",
        containers: [{ name: "main", image: pythonImage(), ...container }],
        ...more,
      };
      this.create({ apiVersion: "v1", kind: "Pod", metadata: { name: podName, labels: { app: podName } }, spec });
    },

    until: (podName: string, holds: (pod: V1Pod) => unknown, timeoutMs?: number) =>
      waitFor(`pod ${podName}`, () => [pod(podName)].find(holds), timeoutMs),

    /** The output of a pod, once it has ended. */
    async outputOf(podName: string, timeoutMs?: number) {
      await this.until(podName, ({ status }) => /Succeeded|Failed/.test(status?.phase ?? ""), timeoutMs);
      return run(`logs ${podName}`);
    },
  };
}

export const isReady = ({ status }: V1Pod) =>
  status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

export function eventWith(text: string): Promise<CoreV1Event> {
  const events = (): CoreV1Event[] => JSON.parse(kubectl("get events --all-namespaces --output=json")).items;
  return waitFor(`an event with "${text}"`, () => events().find(({ message }) => message?.includes(text)));
}
