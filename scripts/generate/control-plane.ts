import type { Description } from "../../provider/schema/description";
import { keysWhere } from "../../provider/schema/inspect";
import { isHidden, isInline, resources } from "./named-types";
import { HEADER, union } from "./typescript";

function resultTypes({ name, apiName = name, kind, inputs, outputs, constants = {} }: Description): string {
  const listed = keysWhere(outputs, (field) => field.listed);
  const extra = [
    ...Object.entries(constants).map(([key, value]) => `readonly ${key}: ${JSON.stringify(value)};`),
    // An inline profile's id stands in for it.
    ...(keysWhere(inputs.fields, isInline).length > 0 ? ["readonly profileId: string;"] : []),
  ];
  const sensitive = keysWhere(inputs.fields, (field) => field.sensitive && !isHidden(field));
  const summary = [
    "Identified",
    kind !== "cluster" && "Used",
    `model.RecordedSpecs["${kind}"]`,
    listed.length > 0 && `Readonly<Pick<model.${name}Outputs, ${union(listed)}>>`,
    extra.length > 0 && `{ ${extra.join(" ")} }`,
  ];
  const details = [
    `${apiName}Summary`,
    kind === "cluster" && "Used",
    sensitive.length > 0 && `Pick<model.${name}Spec, ${union(sensitive)}>`,
    `model.${name}Outputs`,
  ];
  return `/** An entry of a list. It holds no secrets and no drift. */
export type ${apiName}Summary = ${summary.filter(Boolean).join(" & ")};
/** A resource in full: its inputs in normal form, its outputs with their secrets, and its drift. */
export type ${apiName}Details = ${details.filter(Boolean).join(" & ")};
`;
}

function methods({ name, apiName = name, kind }: Description): string {
  const [inputs, details] = [`model.${name}Inputs`, `${apiName}Details`];
  const method = (signature: string, result: string, call: string): string =>
    `${signature}: Promise<${result}> {\nreturn this.run((service) => service.${call});\n}\n`;
  return [
    kind === "cluster"
      ? "/** The clusters in one local folder, or on one EKS cluster. */\n" +
        method(`listClusters(where: Pick<${inputs}, "local" | "eks">)`, "ClusterSummary[]", "listClusters(where)")
      : method(`list${apiName}s(clusterId: string)`, `${apiName}Summary[]`, `list("${kind}", clusterId)`),
    method(`create${apiName}(inputs: ${inputs})`, details, `create("${kind}", inputs)`),
    method(`describe${apiName}(id: string)`, details, `describe("${kind}", id)`),
    "/** Also repairs drift, so `{}` repairs and changes nothing. */\n" +
      method(`update${apiName}(id: string, changes: Changes<${inputs}>)`, details, `update("${kind}", id, changes)`),
    "/** Succeeds if it is gone already. */\n" +
      method(`delete${apiName}(id: string)`, "void", `delete("${kind}", id)`),
    method(`get${apiName}References(id: string)`, "Reference[]", `references("${kind}", id)`),
  ].join("\n");
}

/** The methods of `ControlPlane` that each resource has, and their results. */
export function controlPlaneMethods(): string {
  return `${HEADER}
import type * as model from "../../model/types.generated";
import { ControlPlaneBase } from "./base";
import type { Changes, Identified, Reference, Used } from "./results";

${resources.map(resultTypes).join("\n")}
/** The part of \`ControlPlane\` that creates, reads, updates and deletes resources. */
export class ResourceOperations extends ControlPlaneBase {
${resources.map(methods).join("\n")}
}
`;
}
