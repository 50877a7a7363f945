import { randomUUID } from "node:crypto";
import { EKS, type Nodegroup } from "@aws-sdk/client-eks";
import { quote, SailError } from "../../../model/errors";
import type { ObjectRef, Observed, WantedObject } from "../../../model/objects";
import { waitUntil } from "../../../io/waiting";
import type { ObjectHandler } from "../handler";
import type { NodeGroupState } from "../objects/cluster";
import { type AwsSession, unless } from "./session";

const LATER = "Check the node group in EKS, then run the command again.";

/** The counts of a managed node group that belongs to someone else. */
export class NodeGroupHandler implements ObjectHandler {
  private readonly eks: EKS;

  constructor(
    private readonly aws: AwsSession,
    private readonly clusterName: string,
  ) {
    this.eks = aws.client(EKS);
  }

  async observe({ name, state }: ObjectRef & Partial<WantedObject>): Promise<Observed | undefined> {
    const group = await this.describe(name);
    if (!group) return undefined;
    const { minSize, maxSize, desiredSize } = group.scalingConfig ?? {};
    return { state: { min: minSize, max: maxSize, desired: state && "desired" in state ? desiredSize : undefined } };
  }

  async apply({ name, state }: WantedObject): Promise<void> {
    const { aws, eks, clusterName } = this;
    const { min, max, desired } = state as NodeGroupState;
    const group = { clusterName, nodegroupName: name };
    let updateId: string | undefined;
    await waitUntil(aws.settings, LATER, async () => {
      const busy = `another update of the node group ${name} to end`;
      const { status, scalingConfig } = await this.require(name);
      if (status === "UPDATING" || status === "CREATING") return busy;
      // EKS checks each request as a whole, so the three counts go together.
      const desiredSize = desired ?? Math.min(Math.max(scalingConfig?.desiredSize ?? min, min), max);
      const input = {
        ...group,
        scalingConfig: { minSize: min, maxSize: max, desiredSize },
        clientRequestToken: randomUUID(),
      };
      const started = await unless(
        "ResourceInUseException",
        aws.call("eks:UpdateNodegroupConfig", () => eks.updateNodegroupConfig(input)),
      );
      updateId = started?.update?.id;
      return started ? undefined : busy;
    });
    await waitUntil(aws.settings, LATER, async () => {
      const { update } = await aws.call("eks:DescribeUpdate", () =>
        eks.describeUpdate({ name: clusterName, nodegroupName: name, updateId }),
      );
      if (update?.status === "Successful") return undefined;
      if (update?.status === "InProgress") return `the node group ${name} to scale`;
      const errors = (update?.errors ?? []).map(({ errorCode, errorMessage }) => `${errorCode}: ${errorMessage}`);
      throw new SailError("cluster.scaling_failed", {
        field: "managementNodes",
        problem: `The update of the node group ${name} ended as ${update?.status}. ${errors.join("; ")}`,
        fix: LATER,
      });
    });
  }

  async require(name: string): Promise<Nodegroup> {
    const group = await this.describe(name);
    if (group) return group;
    throw new SailError("cluster.invalid", {
      field: "managementNodes.nodeGroup",
      problem: `The EKS cluster ${quote(this.clusterName)} has no managed node group ${quote(name)}.`,
      fix: `Choose one of those that \`aws eks list-nodegroups --cluster-name ${this.clusterName}\` shows.`,
    });
  }

  private async describe(nodegroupName: string): Promise<Nodegroup | undefined> {
    const { aws, eks, clusterName } = this;
    const call = aws.call("eks:DescribeNodegroup", () => eks.describeNodegroup({ clusterName, nodegroupName }));
    return (await unless("ResourceNotFoundException", call))?.nodegroup;
  }
}
