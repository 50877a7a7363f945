import { randomUUID } from "node:crypto";
import type { Settings } from "../settings";
import { parse } from "../support/http";
import { type Cluster, epochSeconds, inUse, invalid, notFound, page, RequestTokens } from "./eks-shapes";
import type { Moto } from "./moto";
import type { AwsRequest } from "./request";

interface Scaling {
  minSize: number;
  desiredSize: number;
  maxSize: number;
}

export interface Nodegroup {
  nodegroupName: string;
  nodegroupArn: string;
  status: string;
  scalingConfig: Scaling;
  instanceTypes: string[];
  labels?: Record<string, string>;
  taints?: { key: string; value?: string; effect: string }[];
}

interface Update {
  id: string;
  status: "InProgress" | "Successful" | "Failed";
  type: "ConfigUpdate";
  params: { type: string; value: string }[];
  createdAt: number;
  errors: { errorCode: string; errorMessage: string }[];
}

/** Makes node group updates asynchronous, as they are on EKS. moto hears of one when it ends. */
export class Nodegroups {
  /** By ARN. */
  readonly live = new Map<string, Nodegroup>();
  private readonly updates = new Map<string, Update[]>();
  private readonly tokens = new RequestTokens<Update>();

  constructor(
    private readonly moto: Moto,
    private readonly settings: Settings,
  ) {}

  /** Notes a node group that moto has answered with, and corrects its status. */
  observe(action: string, group: Nodegroup): Nodegroup {
    if (action === "CreateNodegroup") this.live.set(group.nodegroupArn, group);
    if (action === "DeleteNodegroup") this.live.delete(group.nodegroupArn);
    return this.isUpdating(group) ? { ...group, status: "UPDATING" } : group;
  }

  async update(cluster: Cluster, request: AwsRequest) {
    const group = await this.find(cluster, request.names[1], request);
    const input = parse<{ scalingConfig?: Partial<Scaling>; clientRequestToken?: string }>(request);
    const update = this.tokens.once(group.nodegroupArn, input, () => {
      if (this.isUpdating(group)) throw inUse("Nodegroup cannot be updated as it is currently not in Active State");
      checkScaling({ ...group.scalingConfig, ...input.scalingConfig });
      const params = Object.entries(input.scalingConfig ?? {}).map(([name, value]) => ({
        type: name[0].toUpperCase() + name.slice(1),
        value: String(value),
      }));
      const started: Update = {
        id: randomUUID(),
        status: "InProgress",
        type: "ConfigUpdate",
        params,
        createdAt: epochSeconds(),
        errors: [],
      };
      this.updates.set(group.nodegroupArn, [...this.updatesOf(group), started]);
      const { nodegroupUpdateFails, nodegroupUpdateMs } = this.settings;
      const finish = () =>
        nodegroupUpdateFails ? Promise.reject(new Error("EC2 has no capacity.")) : this.apply(cluster, request);
      setTimeout(() => void settle(started, finish()), nodegroupUpdateMs);
      return started;
    });
    return { update };
  }

  async describeUpdate(cluster: Cluster, request: AwsRequest) {
    const id = request.names[1];
    const update = (await this.updatesAskedFor(cluster, request)).find((candidate) => candidate.id === id);
    if (!update) throw notFound(`No update found for ID: ${id}`);
    return { update };
  }

  async listUpdates(cluster: Cluster, request: AwsRequest) {
    const { items, nextToken } = page(await this.updatesAskedFor(cluster, request), request.url.searchParams);
    return { updateIds: items.map(({ id }) => id), nextToken };
  }

  private async apply(cluster: Cluster, request: AwsRequest): Promise<void> {
    const reply = await this.moto.request("eks", "POST", request.url.pathname, parse(request), request.caller);
    if (reply.status !== 200) throw new Error(reply.body.toString());
    const group = await this.find(cluster, request.names[1], request);
    this.live.set(group.nodegroupArn, group);
  }

  /** Without `nodegroupName`, EKS looks among the updates of the cluster itself. */
  private async updatesAskedFor(cluster: Cluster, request: AwsRequest): Promise<Update[]> {
    const name = request.url.searchParams.get("nodegroupName");
    return name ? this.updatesOf(await this.find(cluster, name, request)) : [];
  }

  private updatesOf(group: Nodegroup): Update[] {
    return this.updates.get(group.nodegroupArn) ?? [];
  }

  private isUpdating(group: Nodegroup): boolean {
    return this.updatesOf(group).some(({ status }) => status === "InProgress");
  }

  private async find(cluster: Cluster, name: string, { caller }: AwsRequest): Promise<Nodegroup> {
    const path = `/clusters/${cluster.name}/node-groups/${encodeURIComponent(name)}`;
    const reply = await this.moto.request("eks", "GET", path, undefined, caller);
    if (reply.status !== 200) throw notFound(`No node group found for name: ${name}.`);
    return parse<{ nodegroup: Nodegroup }>(reply).nodegroup;
  }
}

async function settle(update: Update, work: Promise<void>): Promise<void> {
  try {
    await work;
    update.status = "Successful";
  } catch (error) {
    update.status = "Failed";
    update.errors = [{ errorCode: "NodeCreationFailure", errorMessage: (error as Error).message }];
  }
}

function checkScaling({ minSize, desiredSize, maxSize }: Scaling): void {
  if (minSize < 0 || maxSize < 1) throw invalid("minSize must be at least 0, and maxSize at least 1");
  if (minSize > desiredSize)
    throw invalid(`Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  if (desiredSize > maxSize) throw invalid(`desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);
}
