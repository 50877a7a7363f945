import { policyText } from "../../../model/policies";
import { allPages, decodePolicy, iamOf } from "./iam";
import { type AwsSession, unless, whileSpreading } from "./session";
import { tagList, tagMap, type Tags } from "./tags";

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
  const policies = await allPages(
    (Marker) =>
      aws.call("iam:ListPolicies", () =>
        iamOf(aws).listPolicies({ Scope: "Local", PathPrefix, Marker, MaxItems: 1000 }),
      ),
    (page) => page.Policies,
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

/** Deletes a policy with the older versions that hand edits leave, which would block it. */
export async function deletePolicy(aws: AwsSession, PolicyArn: string): Promise<void> {
  const iam = iamOf(aws);
  const work = async (): Promise<void> => {
    const { Versions = [] } = await aws.call("iam:ListPolicyVersions", () => iam.listPolicyVersions({ PolicyArn }));
    for (const { VersionId } of Versions.filter(({ IsDefaultVersion }) => !IsDefaultVersion)) {
      await unless(
        "NoSuchEntity",
        aws.call("iam:DeletePolicyVersion", () => iam.deletePolicyVersion({ PolicyArn, VersionId })),
      );
    }
    await whileSpreading(["DeleteConflict"], () => aws.call("iam:DeletePolicy", () => iam.deletePolicy({ PolicyArn })));
  };
  await unless("NoSuchEntity", work());
}
