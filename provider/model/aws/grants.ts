import { isKind, type ResourceRecord, type Resource } from "../records";
import type { DataTargetSpec } from "../types.generated";

export type Access = DataTargetSpec["access"][number];

export interface Grant {
  readonly target: ResourceRecord<"target">;
  /** What the profile's entry asks for. */
  readonly asked: readonly Access[];
  /** The part of that which the target offers. It is less if the target was narrowed afterwards. */
  readonly access: readonly Access[];
}

export function grantsOf({ record, referenced }: Resource<"profile">): Grant[] {
  const targets = referenced.filter((other) => isKind(other, "target"));
  return record.spec.dataTargets.flatMap((entry) => {
    const { id, access } = typeof entry === "string" ? { id: entry, access: undefined } : entry;
    const target: ResourceRecord<"target"> | undefined = targets.find(({ key }) => id.endsWith(`/${key}`));
    if (!target) return [];
    const asked = access ?? target.spec.access;
    return [{ target, asked, access: asked.filter((kind) => target.spec.access.includes(kind)) }];
  });
}
