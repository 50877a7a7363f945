import type { IAM, Role } from "@aws-sdk/client-iam";
import type { EksLocation, Id } from "../../../model/ids";
import { compareText, same } from "../../../model/json";
import type { ObjectRef, Observed, Wanted } from "../../../model/objects";
import { policyText } from "../../../model/policies";
import { conflict } from "../../waiting";
import type { Driver } from "../driver";
import { iamPrefix, MAX_ATTACHED, policyPath, type RoleState } from "../objects/role";
import { allPages, decodePolicy, iamOf } from "./iam";
import { createPolicy, deletePolicy, policiesUnder, readPolicy } from "./managed-policies";
import { type AwsSession, hasReason, unless, whileSpreading } from "./session";
import { retag, tagList, tagMap } from "./tags";

/** What IAM says of a role, whether it was asked about that role or about all of them. */
export interface RoleFacts {
  readonly role: Partial<Role>;
  readonly inline: Record<string, object>;
  readonly arns: readonly string[];
}

/** A profile's IAM role with all its policies, as one object. */
export class RoleDriver implements Driver {
  private readonly iam: IAM;

  constructor(
    private readonly aws: AwsSession,
    private readonly location: EksLocation,
  ) {
    this.iam = iamOf(aws);
  }

  async observe({ name: RoleName }: ObjectRef, id: Id): Promise<{ state: RoleState } | undefined> {
    const { aws, iam } = this;
    const role = (
      await unless(
        "NoSuchEntity",
        aws.call("iam:GetRole", () => iam.getRole({ RoleName })),
      )
    )?.Role;
    if (!role) return undefined;
    const [inline, arns] = await Promise.all([this.inlinePolicies(RoleName), this.attachedArns(RoleName)]);
    return this.observedFrom({ role, inline, arns }, id);
  }

  async observedFrom({ role, inline, arns }: RoleFacts, id: Id): Promise<{ state: RoleState }> {
    const prefix = this.ownPrefix(id);
    const managed = await Promise.all(
      arns
        .filter((arn) => arn.startsWith(prefix))
        .map(async (arn) => [arn.slice(prefix.length), await readPolicy(this.aws, arn)] as const),
    );
    const state = {
      path: role.Path ?? "/",
      trust: decodePolicy(role.AssumeRolePolicyDocument),
      boundary: role.PermissionsBoundary?.PermissionsBoundaryArn,
      maxSessionSeconds: role.MaxSessionDuration ?? 3600,
      tags: tagMap(role.Tags),
      inline,
      managed: Object.fromEntries(managed),
      attached: arns.filter((arn) => !arn.startsWith(prefix)).sort(compareText),
    };
    return { state };
  }

  async apply(object: Wanted, observed: Observed | undefined, id: Id): Promise<void> {
    const wanted = object.state as RoleState;
    let actual = observed?.state as RoleState | undefined;
    // The path is part of the ARN, and IAM cannot change it.
    if (actual && actual.path !== wanted.path) await this.remove(object, id);
    if (actual?.path === wanted.path) await this.updateSettings(object.name, actual, wanted);
    else actual = await this.create(object.name, wanted);
    await this.updatePolicies(object.name, id, actual, wanted);
  }

  async remove({ name: RoleName }: ObjectRef, id: Id): Promise<void> {
    const { aws, iam } = this;
    const strip = async (): Promise<void> => {
      for (const arn of await this.attachedArns(RoleName)) await this.detach(RoleName, arn);
      for (const name of await this.inlineNames(RoleName)) await this.deleteInline(RoleName, name);
      const profiles = await allPages(
        (Marker) =>
          aws.call("iam:ListInstanceProfilesForRole", () => iam.listInstanceProfilesForRole({ RoleName, Marker })),
        (page) => page.InstanceProfiles,
      );
      for (const { InstanceProfileName } of profiles) {
        await aws.call("iam:RemoveRoleFromInstanceProfile", () =>
          iam.removeRoleFromInstanceProfile({ RoleName, InstanceProfileName }),
        );
      }
      await aws.call("iam:DeleteRole", () => iam.deleteRole({ RoleName }));
    };
    await unless("NoSuchEntity", whileSpreading(["DeleteConflict"], strip));
    for (const arn of await policiesUnder(aws, policyPath(id))) await deletePolicy(aws, arn);
  }

  private async create(RoleName: string, wanted: RoleState): Promise<RoleState> {
    const input = {
      RoleName,
      Path: wanted.path,
      AssumeRolePolicyDocument: policyText(wanted.trust),
      PermissionsBoundary: wanted.boundary,
      MaxSessionDuration: wanted.maxSessionSeconds,
      Tags: tagList(wanted.tags),
    };
    try {
      await this.aws.call("iam:CreateRole", () => this.iam.createRole(input));
    } catch (error) {
      throw hasReason(error, "EntityAlreadyExists") ? conflict(`the IAM role ${RoleName}`) : error;
    }
    return { ...wanted, inline: {}, managed: {}, attached: [] };
  }

  private async updateSettings(RoleName: string, actual: RoleState, wanted: RoleState): Promise<void> {
    const { aws, iam } = this;
    if (actual.boundary !== wanted.boundary) {
      const PermissionsBoundary = wanted.boundary;
      await (PermissionsBoundary
        ? aws.call("iam:PutRolePermissionsBoundary", () =>
            iam.putRolePermissionsBoundary({ RoleName, PermissionsBoundary }),
          )
        : unless(
            "NoSuchEntity",
            aws.call("iam:DeleteRolePermissionsBoundary", () => iam.deleteRolePermissionsBoundary({ RoleName })),
          ));
    }
    if (!same(actual.trust, wanted.trust)) {
      await aws.call("iam:UpdateAssumeRolePolicy", () =>
        iam.updateAssumeRolePolicy({ RoleName, PolicyDocument: policyText(wanted.trust) }),
      );
    }
    if (actual.maxSessionSeconds !== wanted.maxSessionSeconds) {
      await aws.call("iam:UpdateRole", () =>
        iam.updateRole({ RoleName, MaxSessionDuration: wanted.maxSessionSeconds }),
      );
    }
    await retag(actual.tags, wanted.tags, {
      untag: (TagKeys) => aws.call("iam:UntagRole", () => iam.untagRole({ RoleName, TagKeys })),
      tag: () => aws.call("iam:TagRole", () => iam.tagRole({ RoleName, Tags: tagList(wanted.tags) })),
    });
  }

  /** New policies go on before old ones come off wherever the quota allows, so running work keeps its access. */
  private async updatePolicies(RoleName: string, id: Id, actual: RoleState, wanted: RoleState): Promise<void> {
    const { aws, iam } = this;
    const prefix = this.ownPrefix(id);
    const arnsOf = (state: RoleState): string[] => [
      ...Object.keys(state.managed).map((name) => prefix + name),
      ...state.attached,
    ];
    const attached = new Set(arnsOf(actual));
    const detach = async (arn: string): Promise<void> => {
      if (attached.delete(arn)) await this.detach(RoleName, arn);
    };
    const outgoing = [...attached].filter((arn) => !arnsOf(wanted).includes(arn));
    // The list also finds policies that a cut-off run made and never attached.
    const existing = same(actual.managed, wanted.managed) ? [] : await policiesUnder(aws, policyPath(id));

    for (const [name, managed] of Object.entries(wanted.managed)) {
      const arn = prefix + name;
      if (same(actual.managed[name], managed)) continue;
      await detach(arn);
      if (existing.includes(arn)) await deletePolicy(aws, arn);
      await createPolicy(aws, policyPath(id), name, managed);
    }
    for (const PolicyArn of arnsOf(wanted).filter((arn) => !attached.has(arn))) {
      for (const arn of outgoing) if (attached.size >= MAX_ATTACHED) await detach(arn);
      await whileSpreading(["NoSuchEntity"], () =>
        aws.call("iam:AttachRolePolicy", () => iam.attachRolePolicy({ RoleName, PolicyArn })),
      );
      attached.add(PolicyArn);
    }
    // Strays go first, since all inline policies share one quota.
    for (const name of Object.keys(actual.inline))
      if (!Object.hasOwn(wanted.inline, name)) await this.deleteInline(RoleName, name);
    for (const [PolicyName, document] of Object.entries(wanted.inline)) {
      if (same(actual.inline[PolicyName], document)) continue;
      const input = { RoleName, PolicyName, PolicyDocument: policyText(document) };
      await whileSpreading(["NoSuchEntity"], () => aws.call("iam:PutRolePolicy", () => iam.putRolePolicy(input)));
    }
    for (const arn of outgoing) await detach(arn);
    for (const arn of existing) if (!attached.has(arn)) await deletePolicy(aws, arn);
  }

  private ownPrefix(id: Id): string {
    return `${iamPrefix(this.location)}:policy${policyPath(id)}`;
  }

  private inlineNames(RoleName: string): Promise<string[]> {
    return allPages(
      (Marker) => this.aws.call("iam:ListRolePolicies", () => this.iam.listRolePolicies({ RoleName, Marker })),
      (page) => page.PolicyNames,
    );
  }

  private async inlinePolicies(RoleName: string): Promise<Record<string, object>> {
    const entries = (await this.inlineNames(RoleName)).map(async (PolicyName) => {
      const found = await this.aws.call("iam:GetRolePolicy", () => this.iam.getRolePolicy({ RoleName, PolicyName }));
      return [PolicyName, decodePolicy(found.PolicyDocument)] as const;
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  private async attachedArns(RoleName: string): Promise<string[]> {
    const policies = await allPages(
      (Marker) =>
        this.aws.call("iam:ListAttachedRolePolicies", () => this.iam.listAttachedRolePolicies({ RoleName, Marker })),
      (page) => page.AttachedPolicies,
    );
    return policies.flatMap(({ PolicyArn }) => (PolicyArn ? [PolicyArn] : []));
  }

  private async detach(RoleName: string, PolicyArn: string): Promise<void> {
    await unless(
      "NoSuchEntity",
      this.aws.call("iam:DetachRolePolicy", () => this.iam.detachRolePolicy({ RoleName, PolicyArn })),
    );
  }

  private async deleteInline(RoleName: string, PolicyName: string): Promise<void> {
    await unless(
      "NoSuchEntity",
      this.aws.call("iam:DeleteRolePolicy", () => this.iam.deleteRolePolicy({ RoleName, PolicyName })),
    );
  }
}
