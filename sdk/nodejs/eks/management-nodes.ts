import * as aws from "@pulumi/aws";
import type { Kubernetes } from "./kubernetes";
import type { Network } from "./network";
import { createNodeRole } from "./iam";
import { named, namePrefix, type Scope } from "./scope";

export function createManagementNodes(scope: Scope, network: Network, cluster: Kubernetes): aws.eks.NodeGroup {
  const { name, parent, settings, tags } = scope;
  const { instanceType, min, desired, max } = settings.managementNodes;
  const { role, rights } = createNodeRole(scope, "management");
  const template = new aws.ec2.LaunchTemplate(
    `${name}-management`,
    {
      // One hop keeps pods from the instance metadata service, and so from the node's own role.
      metadataOptions: { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit: 1 },
      blockDeviceMappings: [
        {
          deviceName: "/dev/xvda",
          ebs: { volumeType: "gp3", volumeSize: 40, encrypted: "true", deleteOnTermination: "true" },
        },
      ],
      tagSpecifications: ["instance", "volume"].map((resourceType) => ({
        resourceType,
        tags: named(scope, "management"),
      })),
      tags,
    },
    { parent },
  );
  const { supportedArchitectures } = aws.ec2.getInstanceTypeOutput({ instanceType }, { parent });
  return new aws.eks.NodeGroup(
    `${name}-management`,
    {
      clusterName: cluster.name,
      // A new type replaces the group. With a name of its own, the new one is ready before the old one goes.
      nodeGroupNamePrefix: namePrefix(instanceType.replace(".", "-"), "management", 63),
      instanceTypes: [instanceType],
      amiType: supportedArchitectures.apply((all) => `AL2023_${all.includes("arm64") ? "ARM_64" : "x86_64"}_STANDARD`),
      // The live version, so that nodes are upgraded after the control plane.
      version: cluster.resource.eksCluster.version,
      nodeRoleArn: role.arn,
      subnetIds: network.privateSubnetIds,
      launchTemplate: { id: template.id, version: template.latestVersion.apply(String) },
      scalingConfig: { minSize: min, desiredSize: desired, maxSize: max },
      tags,
    },
    {
      parent,
      // The whole of `resource`, so that the first node starts with network policies on.
      dependsOn: [cluster.resource, ...network.routing, ...rights],
      // From then on the counts are the sail.Cluster's, which keeps an autoscaler's count across other edits.
      ignoreChanges: ["scalingConfig"],
    },
  );
}
