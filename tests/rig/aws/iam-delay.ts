import type { Settings } from "../settings";
import { parse, type Reply } from "../support/http";
import { invalid } from "./eks-shapes";
import { AwsError, type AwsRequest } from "./request";

/** The role or policy that a call is about. */
function entityIn(form: URLSearchParams): string | undefined {
  return form.get("RoleName") ?? (form.get("PolicyArn") ?? form.get("PolicyName"))?.split("/").at(-1);
}

/**
 * IAM's eventual consistency. For `iamDelayMs` after a write to a role or a policy, a read of it gets the answer that
 * it got last, and a new one is not found. Writes see the truth.
 */
export class IamDelay {
  private readonly spreadAt = new Map<string, { created: number; changed: number }>();
  private readonly lastAnswers = new Map<string, Reply>();

  constructor(private readonly settings: Settings) {}

  async answer(request: AwsRequest, ask: () => Promise<Reply>): Promise<Reply> {
    const { service, action, writes, body } = request.call;
    if (!this.settings.iamDelayMs) {
      this.lastAnswers.clear();
      return ask();
    }
    if (action === "CreatePodIdentityAssociation") {
      const role = parse<{ roleArn: string }>(request).roleArn.split("/").at(-1);
      if (this.isSpreading(role, "created")) throw invalid("Role provided in the request does not exist.");
    }
    const entity = service === "iam" && entityIn(new URLSearchParams(request.body.toString()));
    if (!entity) return ask();
    if (writes) return this.noted(entity, action, await ask());
    if (this.isSpreading(entity, "created")) throw new AwsError(404, "NoSuchEntity", `${entity} cannot be found.`);
    const reply = (this.isSpreading(entity, "changed") && this.lastAnswers.get(body)) || (await ask());
    this.lastAnswers.set(body, reply);
    return reply;
  }

  private isSpreading(entity: string, event: "created" | "changed"): boolean {
    return Date.now() < (this.spreadAt.get(entity)?.[event] ?? 0);
  }

  private noted(entity: string, action: string, reply: Reply): Reply {
    if (reply.status !== 200) return reply;
    const changed = Date.now() + this.settings.iamDelayMs;
    const isNew = action === "CreateRole" || action === "CreatePolicy";
    this.spreadAt.set(entity, { changed, created: isNew ? changed : (this.spreadAt.get(entity)?.created ?? 0) });
    return reply;
  }
}
