import { ACCOUNT, BUCKET, CLUSTER, NODE_GROUP, NODE_ROLE } from "../names";
import { parse } from "../support/http";
import type { Cluster } from "./eks-shapes";
import type { Moto } from "./moto";
import type { Nodegroup } from "./nodegroups";

/** Creates what an account has before anyone runs our provider in it. */
export async function seedAws(moto: Moto): Promise<{ cluster: Cluster; nodegroup: Nodegroup }> {
  async function create<T>(service: string, method: string, path: string, body?: object) {
    const reply = await moto.request(service, method, path, body);
    if (reply.status !== 200) throw new Error(`moto refused ${method} ${path}: ${reply.body}`);
    return (body ? parse(reply) : undefined) as T;
  }
  async function iam(parameters: Record<string, string>) {
    if (!(await moto.query("iam", parameters))) throw new Error(`moto refused ${parameters.Action}.`);
  }

  const subnets = ["subnet-0a", "subnet-0b", "subnet-0c"];
  const { cluster } = await create<{ cluster: Cluster }>("eks", "POST", "/clusters", {
    name: CLUSTER,
    version: "1.34",
    roleArn: `arn:aws:iam::${ACCOUNT}:role/eks-cluster`,
    resourcesVpcConfig: { subnetIds: subnets },
  });

  const { nodegroup } = await create<{ nodegroup: Nodegroup }>("eks", "POST", `/clusters/${CLUSTER}/node-groups`, {
    nodegroupName: NODE_GROUP,
    nodeRole: `arn:aws:iam::${ACCOUNT}:role/${NODE_ROLE}`,
    subnets,
    instanceTypes: ["m7i.large"],
    amiType: "AL2023_x86_64_STANDARD",
    scalingConfig: { minSize: 1, desiredSize: 1, maxSize: 2 },
  });

  await iam({
    Action: "CreateOpenIDConnectProvider",
    Url: cluster.identity.oidc.issuer,
    "ClientIDList.member.1": "sts.amazonaws.com",
    "ThumbprintList.member.1": "0".repeat(40),
  });
  await create("s3", "PUT", `/${BUCKET}`);
  return { cluster, nodegroup };
}
