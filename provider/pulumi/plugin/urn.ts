import { quote, SailError } from "../../model/errors";
import type { Owner } from "../../model/ids";
import { descriptions, kinds } from "../../resources";
import type { Kind } from "../../model/types.generated";

export function typeToken(name: string): string {
  return `sail:index:${name}`;
}

export interface Identity {
  readonly kind: Kind;
  /** Its Pulumi name. */
  readonly name: string;
  /** The same owner that the TypeScript SDK gives a resource in this place. */
  readonly owner: Owner;
}

/** Reads `urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME`, in which only the name may hold `::`. */
export function identify(urn: string): Identity {
  const [stack = "", project = "", qualifiedType = "", ...rest] = urn.replace(/^urn:pulumi:/, "").split("::");
  const types = qualifiedType.split("$");
  const type = types.pop();
  const kind = kinds.find((each) => typeToken(descriptions[each].name) === type);
  if (!kind) {
    throw new SailError("plugin.unknown_type", {
      problem: `There is no resource type ${quote(type)}.`,
      fix: `Choose from ${kinds.map((each) => typeToken(descriptions[each].name)).join(", ")}.`,
    });
  }
  const name = rest.join("::");
  return { kind, name, owner: { project, stack, resource: [...types, name].join("$") } };
}
