import { randomUUID } from "node:crypto";
import { EKS, paginateListPodIdentityAssociations, type PodIdentityAssociationSummary } from "@aws-sdk/client-eks";
import { compareText, omit, same } from "../../../model/json";
import { objectName, type ObjectRef, type Observed, type WantedObject } from "../../../model/objects";
import { conflict } from "../../../io/waiting";
import type { ObjectHandler } from "../handler";
import type { PodIdentityState } from "../objects/profile";
import { type AwsSession, hasReason, unless, whilePropagating } from "./session";
import { allPages } from "./paging";
import { retag } from "./tags";

const GONE = "ResourceNotFoundException";

/** The Pod Identity associations of one namespace. The object's name is the service account that should have one. */
export class PodIdentityHandler implements ObjectHandler {
  private readonly eks: EKS;

  constructor(
    private readonly aws: AwsSession,
    private readonly clusterName: string,
  ) {
    this.eks = aws.client(EKS);
  }

  async observe(object: ObjectRef): Promise<Observed | undefined> {
    return this.observeAmong(await this.list(object), object);
  }

  /** `all` are the associations of the object's namespace. */
  async observeAmong(all: readonly PodIdentityAssociationSummary[], object: ObjectRef): Promise<Observed | undefined> {
    const { aws, eks, clusterName } = this;
    if (all.length === 0) return undefined;
    const others = all
      .map(({ serviceAccount = "" }) => serviceAccount)
      .filter((name) => name !== object.name)
      .sort(compareText);
    const associationId = all.find(({ serviceAccount }) => serviceAccount === object.name)?.associationId;
    if (!associationId) return { state: { others } };
    const { association = {} } = await aws.call("eks:DescribePodIdentityAssociation", () =>
      eks.describePodIdentityAssociation({ clusterName, associationId }),
    );
    const state: PodIdentityState = {
      roleArn: association.roleArn ?? "",
      tags: association.tags ?? {},
      disableSessionTags: association.disableSessionTags ?? false,
      targetRoleArn: association.targetRoleArn || undefined,
      policy: association.policy || undefined,
      others,
    };
    return { state };
  }

  async apply(object: WantedObject, observed: Observed | undefined): Promise<void> {
    const { aws, eks } = this;
    const wanted = object.state as PodIdentityState;
    const actual = observed?.state as Partial<PodIdentityState> | undefined;
    const all = actual ? await this.list(object) : [];
    // One with the wrong role or settings serves no pod rightly, so nothing is lost by making it anew.
    const isSound = same(omit(actual ?? {}, ["tags", "others"]), omit(wanted, ["tags", "others"]));
    const kept = isSound ? all.find(({ serviceAccount }) => serviceAccount === object.name) : undefined;
    for (const association of all) if (association !== kept) await this.delete(association);
    if (!kept) return this.create(object, wanted);
    const resourceArn = kept.associationArn;
    await retag(actual?.tags ?? {}, wanted.tags, {
      untag: (tagKeys) => aws.call("eks:UntagResource", () => eks.untagResource({ resourceArn, tagKeys })),
      tag: () => aws.call("eks:TagResource", () => eks.tagResource({ resourceArn, tags: wanted.tags })),
    });
  }

  async remove(object: ObjectRef): Promise<void> {
    for (const association of await this.list(object)) await this.delete(association);
  }

  private async create(object: WantedObject, { roleArn, tags }: PodIdentityState): Promise<void> {
    const input = {
      clusterName: this.clusterName,
      namespace: object.namespace,
      serviceAccount: object.name,
      roleArn,
      tags,
    };
    try {
      // EKS checks the role's trust policy, and may not see a role that was just made.
      await whilePropagating(["InvalidParameterException"], () =>
        this.aws.call("eks:CreatePodIdentityAssociation", () =>
          this.eks.createPodIdentityAssociation({ ...input, clientRequestToken: randomUUID() }),
        ),
      );
    } catch (error) {
      throw hasReason(error, "ResourceInUseException") ? conflict(objectName(object)) : error;
    }
  }

  /** Associations go with their EKS cluster, so a cluster that is gone has none. */
  async list({ namespace }: Pick<ObjectRef, "namespace">): Promise<PodIdentityAssociationSummary[]> {
    const { aws, eks, clusterName } = this;
    const listing = aws.call("eks:ListPodIdentityAssociations", () =>
      allPages(
        paginateListPodIdentityAssociations({ client: eks }, { clusterName, namespace }),
        (page) => page.associations,
      ),
    );
    return (await unless(GONE, listing)) ?? [];
  }

  private async delete({ associationId }: PodIdentityAssociationSummary): Promise<void> {
    const { aws, eks, clusterName } = this;
    await unless(
      GONE,
      aws.call("eks:DeletePodIdentityAssociation", () =>
        eks.deletePodIdentityAssociation({ clusterName, associationId }),
      ),
    );
  }
}
