import {
  paginateGetAccountAuthorizationDetails,
  paginateListRoles,
  type Role,
  type RoleDetail,
} from "@aws-sdk/client-iam";
import { ROLES_PATH } from "../../../model/aws/policies";
import { decodePolicy, iamOf } from "../aws/iam/client";
import type { RoleDetails } from "../aws/iam/role";
import type { AwsSession } from "../aws/session";
import { allPages } from "../aws/paging";

const MAX_ITEMS = 1000;
/** A page of details takes about as long as reading this many roles one by one. */
const ROLES_WORTH_A_PAGE = 4;
const MIN_PAGES = 5;

/** The roles of every cluster in the account. IAM leaves out their tags, boundaries and policies. */
export function listOurRoles(aws: AwsSession): Promise<Role[]> {
  return aws.call("iam:ListRoles", () =>
    allPages(
      paginateListRoles({ client: iamOf(aws) }, { PathPrefix: ROLES_PATH, MaxItems: MAX_ITEMS }),
      (page) => page.Roles,
    ),
  );
}

/** IAM cannot filter details by path. In an account with very many other roles, this stops early with what it has. */
function listDetails(aws: AwsSession, ours: number): Promise<RoleDetail[]> {
  const maxPages = Math.max(MIN_PAGES, ours / ROLES_WORTH_A_PAGE);
  return aws.call("iam:GetAccountAuthorizationDetails", () =>
    allPages(
      paginateGetAccountAuthorizationDetails({ client: iamOf(aws) }, { Filter: ["Role"], MaxItems: MAX_ITEMS }),
      (page) => page.RoleDetailList?.filter(({ Path }) => Path?.startsWith(ROLES_PATH)),
      (_details, pagesRead) => pagesRead >= maxPages,
    ),
  );
}

/** All that is known of `roles`, by name. A role that is not in it may exist all the same, and must be asked for. */
export async function detailsOf(aws: AwsSession, roles: readonly Role[]): Promise<Map<string, RoleDetails>> {
  const listed = new Map(roles.map((role) => [role.RoleId, role]));
  const details = new Map<string, RoleDetails>();
  for (const detail of roles.length > 0 ? await listDetails(aws, roles.length) : []) {
    const { RoleName = "", RoleId, RolePolicyList = [], AttachedManagedPolicies = [] } = detail;
    // Only the list has the longest session.
    const role = listed.get(RoleId);
    if (!role) continue;
    details.set(RoleName, {
      role: { ...detail, MaxSessionDuration: role.MaxSessionDuration },
      inline: Object.fromEntries(
        RolePolicyList.map(({ PolicyName = "", PolicyDocument }) => [PolicyName, decodePolicy(PolicyDocument)]),
      ),
      arns: AttachedManagedPolicies.flatMap(({ PolicyArn }) => PolicyArn ?? []),
    });
  }
  return details;
}
