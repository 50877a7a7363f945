// An OpenTofu configuration for copies of the objects that one of our profiles really has.
import { baseNameOf, kubeObject, policiesOf, roleOf } from "../tests/support/cloud";
import { CLUSTER, REGION } from "../tests/rig/names";

/** Kubernetes' fields under the provider's names. The keys of label maps stay as they are. */
function inSnakeCase(value, key = "") {
  if (Array.isArray(value)) return value.map((item) => inSnakeCase(item));
  if (typeof value !== "object" || /labels$/i.test(key)) return value;
  const snake = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [snake(name), inSnakeCase(item, name)]));
}

async function resourcesLike(profile) {
  const name = baseNameOf(profile);
  const { Path, tags, trust } = await roleOf(profile);
  const [{ policy }] = await policiesOf(name);
  const [namespace, role] = ["@{kubernetes_namespace_v1.it[count.index].id}", "@{aws_iam_role.it[count.index]"];
  const inside = (words: string) => {
    const { metadata, ...rest } = kubeObject(`${words} -n ${name}`);
    return inSnakeCase({ ...rest, metadata: { name: metadata.name, namespace, labels: metadata.labels } });
  };
  const custom = (type: string) => {
    const { apiVersion, kind, metadata, spec } = kubeObject(`${type} ${name}-driver`);
    return { manifest: { apiVersion, kind, metadata: { name: metadata.name, labels: metadata.labels }, spec } };
  };
  const [network, rights, binding] = ["networkpolicy sail", "role gateway", "rolebinding gateway"].map(inside);
  const { labels } = kubeObject(`namespace ${name}`).metadata;
  // The server adds this one.
  delete labels["kubernetes.io/metadata.name"];
  return {
    aws_iam_role: { it: { name, path: Path, tags, assume_role_policy: JSON.stringify(trust) } },
    aws_iam_role_policy: { it: { name: "grants", role: `${role}.name}`, policy: JSON.stringify(policy) } },
    aws_eks_pod_identity_association: {
      it: { cluster_name: CLUSTER, namespace, service_account: "sail", role_arn: `${role}.arn}`, tags },
    },
    kubernetes_namespace_v1: { it: { metadata: { name, labels } } },
    kubernetes_service_account_v1: { it: { metadata: inside("serviceaccount sail").metadata } },
    kubernetes_network_policy_v1: { it: { metadata: network.metadata, spec: network.spec } },
    kubernetes_role_v1: { it: { metadata: rights.metadata, rule: rights.rules } },
    kubernetes_role_binding_v1: {
      it: { metadata: binding.metadata, role_ref: binding.role_ref, subject: binding.subjects },
    },
    kubernetes_manifest: { node_class: custom("ec2nodeclass"), node_pool: custom("nodepool") },
  };
}

/** The text of `main.tf.json`. The copies have other names and labels, so that neither tool takes the other's for its own. */
export async function tofuConfiguration(profile, count: number) {
  const resource = await resourcesLike(profile);
  for (const each of Object.values(resource).flatMap(Object.values)) each.count = count;
  const source = (name: string) => ({ source: `registry.terraform.io/hashicorp/${name}` });
  const key = baseNameOf(profile).slice("sail-".length);
  const configuration = {
    terraform: { required_providers: { aws: source("aws"), kubernetes: source("kubernetes") } },
    provider: { aws: { region: REGION, skip_metadata_api_check: true }, kubernetes: { config_path: "KUBECONFIG" } },
    resource,
  };
  // An error quotes its line, so the text must not be all one line.
  return JSON.stringify(configuration, null, 2)
    .replaceAll("${", "$$${")
    .replaceAll(`sail-${key}`, "tofu-@{count.index}")
    .replaceAll(key, "tofu-@{count.index}")
    .replaceAll("pulumi-sail", "tofu")
    .replaceAll("@{", "$${")
    .replace('"KUBECONFIG"', () => JSON.stringify(process.env.KUBECONFIG));
}
