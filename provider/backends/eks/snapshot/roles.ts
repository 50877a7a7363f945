import type { Role, RoleDetail } from "@aws-sdk/client-iam";
import { ROLES_PATH } from "../../../model/aws/policies";
import { allPages, decodePolicy, iamOf } from "../aws/iam/client";
import type { RoleFacts } from "../aws/iam/role";
import type { AwsSession } from "../aws/session";

const MAX_ITEMS = 1000;
/** A page of details takes about as long as reading this many roles one by one. */
const ROLES_WORTH_A_PAGE = 4;
const MIN_PAGES = 5;

/** The roles of every cluster in the account. IAM leaves out their tags, boundaries and policies. */
export function listOurRoles(aws: AwsSession): Promise<Role[]> {
  return allPages(
    (Marker) =>
      aws.call("iam:ListRoles", () => iamOf(aws).listRoles({ PathPrefix: ROLES_PATH, Marker, MaxItems: MAX_ITEMS })),
    (page) => page.Roles,
  );
}

/** IAM cannot filter details by path. In an account with very many other roles, this stops early with what it has. */
async function listDetails(aws: AwsSession, ours: number): Promise<RoleDetail[]> {
  let pagesLeft = Math.max(MIN_PAGES, ours / ROLES_WORTH_A_PAGE);
  return allPages(
    async (Marker) => {
      const page = await aws.call("iam:GetAccountAuthorizationDetails", () =>
        iamOf(aws).getAccountAuthorizationDetails({ Filter: ["Role"], Marker, MaxItems: MAX_ITEMS }),
      );
      return { ...page, IsTruncated: page.IsTruncated && --pagesLeft > 0 };
    },
    (page) => page.RoleDetailList?.filter(({ Path }) => Path?.startsWith(ROLES_PATH)),
  );
}

/** All that is known of `roles`, by name. A role that is not in it may exist all the same, and must be asked for. */
export async function factsOf(aws: AwsSession, roles: readonly Role[]): Promise<Map<string, RoleFacts>> {
  const listed = new Map(roles.map((role) => [role.RoleId, role]));
  const facts = new Map<string, RoleFacts>();
  for (const detail of roles.length > 0 ? await listDetails(aws, roles.length) : []) {
    const { RoleName = "", RoleId, RolePolicyList = [], AttachedManagedPolicies = [] } = detail;
    // Only the list has the longest session.
    const role = listed.get(RoleId);
    if (!role) continue;
    facts.set(RoleName, {
      role: { ...detail, MaxSessionDuration: role.MaxSessionDuration },
      inline: Object.fromEntries(
        RolePolicyList.map(({ PolicyName = "", PolicyDocument }) => [PolicyName, decodePolicy(PolicyDocument)]),
      ),
      arns: AttachedManagedPolicies.flatMap(({ PolicyArn }) => PolicyArn ?? []),
    });
  }
  return facts;
}
