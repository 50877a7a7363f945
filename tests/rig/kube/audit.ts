import { readFileSync } from "node:fs";
import { join } from "node:path";

export const AUDIT_LOG = "audit.log";

export interface KubeWrite {
  user: string;
  verb: string;
  /** With its subresource, as in `pods/status`. */
  resource: string;
  namespace?: string;
  name?: string;
  dryRun: boolean;
  /** Absent until the request has been answered. */
  status?: number;
}

export function auditPolicy(ignoredUsers: string[]) {
  return {
    apiVersion: "audit.k8s.io/v1",
    kind: "Policy",
    rules: [
      { level: "None", users: ignoredUsers },
      // A review is sent as a create, but changes nothing.
      { level: "None", resources: [{ group: "authorization.k8s.io" }, { group: "authentication.k8s.io" }] },
      { level: "Metadata", verbs: ["create", "update", "patch", "delete", "deletecollection"] },
    ],
  };
}

export class AuditLog {
  private seen = new Set<string>();

  constructor(private readonly dir: string) {}

  writes(): KubeWrite[] {
    return [...this.read()].filter(([id]) => !this.seen.has(id)).map(([, write]) => write);
  }

  reset(): void {
    this.seen = new Set(this.read().keys());
  }

  /** A request is logged before it is served, so none is missed. A second line adds its outcome. */
  private read(): Map<string, KubeWrite> {
    const lines = readFileSync(join(this.dir, AUDIT_LOG), "utf8").split("\n").slice(0, -1);
    return new Map(
      lines.map((line) => {
        const { auditID, user, verb, objectRef = {}, requestURI, responseStatus } = JSON.parse(line);
        const { namespace, name } = objectRef;
        const resource = [objectRef.resource, objectRef.subresource].filter(Boolean).join("/");
        const dryRun = requestURI.includes("dryRun=");
        return [
          auditID,
          { user: user.username, verb, resource, namespace, name, dryRun, status: responseStatus?.code },
        ];
      }),
    );
  }
}
