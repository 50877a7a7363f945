import { settingsFrom } from "../../../../provider/model/settings";
import { ResourceService } from "../../../../provider/control-plane/resources/service";
import { closeSession } from "../../../../provider/control-plane/sessions";
import { DEFAULT_SAIL_VERSION, PYSPARK_CLIENT_VERSION } from "../../../../provider/model/versions";
import { ControlPlane } from "../../../../sdk/nodejs";
import { reset } from "../../../rig/control";
import { NODE_GROUP } from "../../../rig/names";
import { pushImage } from "../../../rig/registry";
import { waitFor } from "../../../rig/support/wait";
import { baseNameOf, kubectl, kubeObject } from "../../../support/cloud";
import { deleteAll, eksCluster, uniqueName } from "../../../support/clusters";
import { killSparkClients } from "../../../support/spark";
import { finishDeleting } from "./deletion";

const options = { waitTimeout: "90s" };
export const plane = new ControlPlane(options);
const library = new ResourceService(settingsFrom(options, "waitTimeout"));

/** What `kubectl get` lists. */
export const listed = (words: string) => kubeObject(words)?.items ?? [];

/** An image that has Sail, so that its pods start without an install. */
export async function sailImage(repository = "acme/sail", content = "", libraries: string[] = []) {
  const pypi = [`pysail==${DEFAULT_SAIL_VERSION}`, `pyspark-client==${PYSPARK_CLIENT_VERSION}`, "boto3", ...libraries];
  const digest = await pushImage({ repository, tag: "1", pypi, content });
  return { name: `${process.env.RIG_REGISTRY}/${repository}:1`, digest };
}

export const withWorkers = (maxNodes = 2) => ({
  executionMode: "cluster",
  worker: { instanceType: "r8g.large", maxNodes },
});

/** A cluster for the tests of one `describe`. After each test the rig's settings are reset. */
export function useCluster(inputs = {}) {
  const fixture = {
    cluster: undefined,
    async profile(more = {}) {
      const image = (await sailImage()).name;
      const defaults = { name: uniqueName("p"), clusterId: fixture.cluster.id, image };
      return plane.createWorkloadConfig({ ...defaults, driver: { instanceType: "c8g.large" }, ...more });
    },
    /** Ends every client and runtime. */
    async clear() {
      await killSparkClients();
      const cluster = await library.open("cluster", fixture.cluster.id);
      await Promise.all(recordsOf(fixture.cluster).map(({ key }) => closeSession(...cluster, key)));
    },
  };
  before(async () => {
    const managementNodes = { nodeGroup: NODE_GROUP, min: 1, desired: 1, max: 2 };
    fixture.cluster = await plane.createCluster(eksCluster({ managementNodes, ...inputs }));
  });
  afterEach(() => reset());
  after(async function () {
    if (!fixture.cluster) return;
    await fixture.clear();
    await finishDeleting(this, deleteAll(plane, fixture.cluster.id));
  });
  return fixture;
}

/** A profile's pods, or only its `driver`, `worker` or `placeholder` pods. */
export function podsOf(profile, part?) {
  return listed(`pods -n ${baseNameOf(profile)}${part ? ` -l pulumi-sail/part=${part}` : ""}`);
}

export function nodesOf(profile, role) {
  const key = baseNameOf(profile).slice("sail-".length);
  return listed(`nodes -l pulumi-sail/profile=${key},pulumi-sail/role=${role}`);
}

export const zoneOf = (node) => node.metadata.labels["topology.kubernetes.io/zone"];

export const isReady = ({ status }) => status.conditions?.some((one) => one.type === "Ready" && one.status === "True");

/** Waits until a profile has `count` ready pods of this part, and returns them. */
export function readyPods(profile, part, count) {
  const found = () => {
    const pods = podsOf(profile, part).filter(isReady);
    return pods.length === count && pods;
  };
  return waitFor(`${count} ready ${part} pods`, found);
}

export function nothingLeftOf(profile) {
  const left = () => kubectl(`get pods,jobs,secrets -n ${baseNameOf(profile)} -o name`);
  return waitFor("the profile's pods, jobs and secrets to go", () => left() === "");
}

/** The records of a cluster's runtimes: those of the kind `runtime` are active, and `history` has the rest. */
export function recordsOf(cluster, kind = "runtime") {
  const items = listed(`configmaps -n ${baseNameOf(cluster)} -l pulumi-sail/record=${kind}`);
  return items.map(({ data }) => JSON.parse(data["record.json"]));
}
