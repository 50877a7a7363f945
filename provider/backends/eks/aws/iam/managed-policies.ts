import { paginateListPolicies, paginateListPolicyVersions } from "@aws-sdk/client-iam";
import { policyText } from "../../../../model/aws/policies";
import type { Tags } from "../../../../model/aws/tags";
import { decodePolicy, iamOf } from "./client";
import { type AwsSession, hasReason, unless } from "../session";
import { tagList, tagMap } from "../tags";
import { allPages } from "../paging";

export interface ManagedPolicy {
  readonly document: object;
  readonly tags: Tags;
}

export async function policyExists(aws: AwsSession, PolicyArn: string): Promise<boolean> {
  return (
    (await unless(
      "NoSuchEntity",
      aws.call("iam:GetPolicy", () => iamOf(aws).getPolicy({ PolicyArn })),
    )) !== undefined
  );
}

export async function readPolicy(aws: AwsSession, PolicyArn: string): Promise<ManagedPolicy> {
  const iam = iamOf(aws);
  const { Policy } = await aws.call("iam:GetPolicy", () => iam.getPolicy({ PolicyArn }));
  const { PolicyVersion } = await aws.call("iam:GetPolicyVersion", () =>
    iam.getPolicyVersion({ PolicyArn, VersionId: Policy?.DefaultVersionId }),
  );
  return { document: decodePolicy(PolicyVersion?.Document), tags: tagMap(Policy?.Tags) };
}

/** The ARNs of the policies under a path, attached or not. */
export async function policiesUnder(aws: AwsSession, PathPrefix: string): Promise<string[]> {
  const policies = await aws.call("iam:ListPolicies", () =>
    allPages(
      paginateListPolicies({ client: iamOf(aws) }, { Scope: "Local", PathPrefix, MaxItems: 1000 }),
      (page) => page.Policies,
    ),
  );
  return policies.flatMap(({ Arn }) => (Arn ? [Arn] : []));
}

/** A policy of this name can exist already only if the reply to this very call was lost. */
export async function createPolicy(
  aws: AwsSession,
  Path: string,
  PolicyName: string,
  { document, tags }: ManagedPolicy,
): Promise<void> {
  const input = { Path, PolicyName, PolicyDocument: policyText(document), Tags: tagList(tags) };
  await unless(
    "EntityAlreadyExists",
    aws.call("iam:CreatePolicy", () => iamOf(aws).createPolicy(input)),
  );
}

/**
 * Deletes a policy, with the older versions that hand edits leave and that block it. Only the deletion's own answer
 * counts as absence: a read may not see a new policy yet. It throws `DeleteConflict` while the policy is attached.
 */
export async function deletePolicy(aws: AwsSession, PolicyArn: string): Promise<void> {
  const iam = iamOf(aws);
  const attempt = (): Promise<unknown> =>
    unless(
      "NoSuchEntity",
      aws.call("iam:DeletePolicy", () => iam.deletePolicy({ PolicyArn })),
    );
  try {
    await attempt();
  } catch (error) {
    if (!hasReason(error, "DeleteConflict")) throw error;
    const listing = aws.call("iam:ListPolicyVersions", () =>
      allPages(paginateListPolicyVersions({ client: iam }, { PolicyArn }), (page) =>
        page.Versions?.filter(({ IsDefaultVersion }) => !IsDefaultVersion),
      ),
    );
    for (const { VersionId } of (await unless("NoSuchEntity", listing)) ?? []) {
      await unless(
        "NoSuchEntity",
        aws.call("iam:DeletePolicyVersion", () => iam.deletePolicyVersion({ PolicyArn, VersionId })),
      );
    }
    await attempt();
  }
}
