import type { PodIdentityAssociationSummary } from "@aws-sdk/client-eks";
import type { Role } from "@aws-sdk/client-iam";
import { PodIdentityHandler } from "../aws/pod-identity";
import type { RoleDetails } from "../aws/iam/role";
import type { Connection } from "../connection";
import { ListingClient } from "./kube";
import { memoize } from "./cache";
import { detailsOf, listOurRoles } from "./roles";

/** The bulk reads of one snapshot. Each is made when it is first needed. */
export interface Lists {
  /** `undefined` once the EKS cluster is gone. */
  readonly kube: ListingClient | undefined;
  readonly roles: () => Promise<Role[]>;
  readonly roleDetails: () => Promise<Map<string, RoleDetails>>;
  /** By namespace. */
  readonly associations: () => Promise<Map<string, PodIdentityAssociationSummary[]>>;
}

export function listsOf({ aws, location, live }: Connection): Lists {
  const roles = memoize(() => listOurRoles(aws));
  return {
    kube: live && new ListingClient(live.kube.access),
    roles,
    roleDetails: memoize(async () => detailsOf(aws, await roles())),
    associations: memoize(async () => {
      const byNamespace = new Map<string, PodIdentityAssociationSummary[]>();
      for (const association of await new PodIdentityHandler(aws, location.clusterName).list({})) {
        const { namespace = "" } = association;
        byNamespace.set(namespace, [...(byNamespace.get(namespace) ?? []), association]);
      }
      return byNamespace;
    }),
  };
}
