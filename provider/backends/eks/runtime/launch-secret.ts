import type { LaunchPlan } from "../../../model/launch-plan";
import type { KubeObject } from "../kube/kinds";
import { SAIL_ACCOUNT } from "../names";
import { ENGINE_PORT, runtimeRefs } from "./names";
import { type Blueprint, LAUNCH_FILES, runtimeLabels, workerTemplate } from "./pod-specs";

/** By default Sail goes on sending tasks to a lost worker, and so failing queries, for two minutes. */
const HEARTBEATS = {
  SAIL_CLUSTER__WORKER_HEARTBEAT_INTERVAL_SECS: "5",
  SAIL_CLUSTER__WORKER_HEARTBEAT_TIMEOUT_SECS: "45",
};

function driverEnv(blueprint: Blueprint): Record<string, string> {
  const { runtime, image, worker } = blueprint;
  if (!worker) return { SAIL_MODE: "local" };
  const { driver } = runtimeRefs(runtime);
  return {
    SAIL_MODE: "kubernetes-cluster",
    SAIL_KUBERNETES__IMAGE: image,
    SAIL_KUBERNETES__NAMESPACE: driver.namespace,
    SAIL_KUBERNETES__DRIVER_POD_NAME: driver.name,
    SAIL_KUBERNETES__WORKER_POD_NAME_PREFIX: `${runtime.key}-worker-`,
    SAIL_KUBERNETES__WORKER_SERVICE_ACCOUNT_NAME: SAIL_ACCOUNT,
    SAIL_KUBERNETES__WORKER_POD_TEMPLATE: JSON.stringify(workerTemplate(blueprint, worker)),
  };
}

/** What bootstrap.py reads. */
function launchSettings(blueprint: Blueprint, plan: LaunchPlan, region: string): object {
  const { provided, requirements, hashed, indexUrl, secrets } = plan;
  const defaults = { AWS_REGION: region, AWS_DEFAULT_REGION: region, ...(blueprint.worker && HEARTBEATS) };
  return {
    port: ENGINE_PORT,
    provided,
    requirements,
    hashed,
    indexUrl: indexUrl ?? null,
    secrets,
    // The metadata service would hand out the node's role.
    env: { ...defaults, ...plan.env, AWS_EC2_METADATA_DISABLED: "true" },
    roleEnv: { driver: driverEnv(blueprint), worker: {} },
  };
}

/**
 * Holds the script that a runtime's pods run, and its settings. As a file they stay out of pod specs, where anyone
 * who can read pods would see them and Kubernetes would rewrite `$$` and `$(NAME)`. It owns the runtime's other objects.
 */
export function launchSecret(blueprint: Blueprint, plan: LaunchPlan, region: string, script: string): KubeObject {
  const { name, namespace } = runtimeRefs(blueprint.runtime).secret;
  const encoded = (text: string): string => Buffer.from(text).toString("base64");
  return {
    metadata: { name, namespace, labels: runtimeLabels(blueprint) },
    immutable: true,
    data: {
      [LAUNCH_FILES.script]: encoded(script),
      [LAUNCH_FILES.settings]: encoded(JSON.stringify(launchSettings(blueprint, plan, region))),
    },
  };
}
