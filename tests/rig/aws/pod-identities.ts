import { randomBytes } from "node:crypto";
import type { Settings } from "../settings";
import { parse } from "../support/http";
import { type Cluster, epochSeconds, inUse, invalid, notFound, page, RequestTokens } from "./eks-shapes";
import { type Moto, xmlText } from "./moto";
import { AwsError, type AwsRequest } from "./request";

interface Input {
  namespace: string;
  serviceAccount: string;
  roleArn: string;
  tags?: Record<string, string>;
  disableSessionTags?: boolean;
  targetRoleArn?: string;
  policy?: string;
  clientRequestToken?: string;
}

interface Association extends Omit<Input, "clientRequestToken"> {
  clusterName: string;
  associationId: string;
  associationArn: string;
  tags: Record<string, string>;
  createdAt: number;
  modifiedAt: number;
}

export class PodIdentities {
  /** By the association's ARN. */
  private readonly entries = new Map<string, { clusterArn: string; delayMs: number; association: Association }>();
  private readonly tokens = new RequestTokens<Association>();

  constructor(
    private readonly moto: Moto,
    private readonly settings: Settings,
  ) {}

  /** The role of a service account, once its association has had the time to spread. */
  roleOf(namespace: string, serviceAccount: string): string | undefined {
    const entry = [...this.entries.values()].find(({ association }) =>
      binds(association, { namespace, serviceAccount }),
    );
    if (!entry) return undefined;
    const { createdAt, roleArn } = entry.association;
    const delayMs = Math.min(entry.delayMs, this.settings.podIdentityDelayMs);
    return epochSeconds() >= createdAt + delayMs / 1000 ? roleArn : undefined;
  }

  async create(cluster: Cluster, request: AwsRequest) {
    const { clientRequestToken, ...input } = parse<Input>(request);
    if (!input.namespace || !input.serviceAccount) throw invalid("namespace and serviceAccount are required.");
    await this.checkRole(input.roleArn, request);
    const association = this.tokens.once(cluster.arn, { ...input, clientRequestToken }, () => {
      const existing = this.of(cluster).find((other) => binds(other, input));
      if (existing) throw inUse(`Association already exists: ${existing.associationId}`);
      const associationId = `a-${randomBytes(9).toString("hex").slice(1)}`;
      const created: Association = {
        tags: {},
        disableSessionTags: false,
        ...input,
        clusterName: cluster.name,
        associationId,
        associationArn: arnOf(cluster, associationId),
        createdAt: epochSeconds(),
        modifiedAt: epochSeconds(),
      };
      const delayMs = this.settings.podIdentityDelayMs;
      this.entries.set(created.associationArn, { clusterArn: cluster.arn, delayMs, association: created });
      return created;
    });
    return { association };
  }

  describe(cluster: Cluster, { names: [, id] }: AwsRequest) {
    const association = this.entries.get(arnOf(cluster, id))?.association;
    if (!association) throw notFound(`The requested association ${id} does not exist.`);
    return { association };
  }

  /** As on EKS, a summary leaves out the role and the tags. */
  list(cluster: Cluster, { url: { searchParams: query } }: AwsRequest) {
    const matching = this.of(cluster).filter((association) =>
      (["namespace", "serviceAccount"] as const).every((key) => !query.has(key) || query.get(key) === association[key]),
    );
    const { items, nextToken } = page(matching, query);
    const associations = items.map(({ clusterName, namespace, serviceAccount, associationArn, associationId }) => {
      return { clusterName, namespace, serviceAccount, associationArn, associationId };
    });
    return { associations, nextToken };
  }

  async update(cluster: Cluster, request: AwsRequest) {
    const { association } = this.describe(cluster, request);
    const changes = parse<Partial<Input>>(request);
    delete changes.clientRequestToken;
    if (changes.roleArn) await this.checkRole(changes.roleArn, request);
    Object.assign(association, changes, { modifiedAt: epochSeconds() });
    // An empty string is how a caller clears these.
    for (const key of ["targetRoleArn", "policy"] as const) association[key] ||= undefined;
    return { association };
  }

  delete(cluster: Cluster, request: AwsRequest) {
    const { association } = this.describe(cluster, request);
    this.entries.delete(association.associationArn);
    return { association };
  }

  removeAll(cluster: Cluster): void {
    for (const { associationArn } of this.of(cluster)) this.entries.delete(associationArn);
  }

  /** TagResource, UntagResource and ListTagsForResource. */
  tags(request: AwsRequest) {
    const association = this.entries.get(request.names[0])?.association;
    if (!association) throw new AwsError(404, "NotFoundException", "Resource was not found");
    const removed = request.url.searchParams.getAll("tagKeys");
    const tags = Object.entries({ ...association.tags, ...parse<Partial<Input>>(request).tags });
    association.tags = Object.fromEntries(tags.filter(([key]) => !removed.includes(key)));
    return request.call.writes ? {} : { tags: association.tags };
  }

  private of(cluster: Cluster): Association[] {
    return [...this.entries.values()]
      .filter((entry) => entry.clusterArn === cluster.arn)
      .map((entry) => entry.association);
  }

  private async checkRole(roleArn: string | undefined, { caller }: AwsRequest): Promise<void> {
    const role = await this.moto.query(
      "iam",
      { Action: "GetRole", RoleName: roleArn?.split("/").at(-1) ?? "" },
      caller,
    );
    if (!role || !role.includes(`<Arn>${roleArn}</Arn>`)) throw invalid("Role provided in the request does not exist.");
    if (!xmlText(role, "AssumeRolePolicyDocument").includes("pods.eks.amazonaws.com")) {
      throw invalid("Trust policy of the role provided is invalid.");
    }
  }
}

type Subject = Pick<Input, "namespace" | "serviceAccount">;

function binds(association: Subject, { namespace, serviceAccount }: Subject): boolean {
  return association.namespace === namespace && association.serviceAccount === serviceAccount;
}

function arnOf(cluster: Cluster, id: string): string {
  return `${cluster.arn.replace(":cluster/", ":podidentityassociation/")}/${id}`;
}
