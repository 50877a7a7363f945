import type { Nodegroup } from "../aws/nodegroups";
import { ZONES } from "../names";
import { type Fleet, machineLabels } from "./fleet";
import { sizeOf } from "./instance-types";

const TAINT_EFFECTS: Record<string, string> = {
  NO_SCHEDULE: "NoSchedule",
  NO_EXECUTE: "NoExecute",
  PREFER_NO_SCHEDULE: "PreferNoSchedule",
};

/** Keeps as many Nodes as each EKS node group desires. */
export class ManagedNodes {
  /** The ARN of each node's group, by the node's name. */
  private readonly groupOf = new Map<string, string>();

  constructor(
    private readonly fleet: Fleet,
    private readonly groups: Map<string, Nodegroup>,
  ) {}

  async reconcile(): Promise<void> {
    for (const arn of new Set([...this.groups.keys(), ...this.groupOf.values()])) {
      const group = this.groups.get(arn);
      const desired = group?.scalingConfig.desiredSize ?? 0;
      const nodes = this.fleet.nodes.all().filter(({ metadata }) => this.groupOf.get(metadata.name) === arn);
      // Idle nodes go first, so that a test which scales down does not lose its gateway by chance.
      const load = (node: (typeof nodes)[number]) => this.fleet.podsOn(node.metadata.name).length;
      for (const node of nodes.sort((a, b) => load(b) - load(a)).slice(desired)) await this.fleet.nodes.delete(node);
      for (let index = nodes.length; group && index < desired; index++) await this.launch(group, index);
    }
  }

  private async launch(group: Nodegroup, index: number): Promise<void> {
    const type = await this.fleet.instanceTypes.find(group.instanceTypes[0]);
    if (!type) return;
    const node = await this.fleet.addNode({
      ...sizeOf(type),
      labels: {
        ...machineLabels(type, ZONES[index % ZONES.length]),
        ...group.labels,
        "eks.amazonaws.com/nodegroup": group.nodegroupName,
        "eks.amazonaws.com/capacityType": "ON_DEMAND",
      },
      taints: group.taints?.map((taint) => ({ ...taint, effect: TAINT_EFFECTS[taint.effect] })),
    });
    this.groupOf.set(node.metadata.name, group.nodegroupArn);
  }
}
