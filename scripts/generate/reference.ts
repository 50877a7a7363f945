import { descriptions } from "../../provider/resources";
import type { Field, Fields } from "../../provider/schema/fields";
import { fullDoc, inputObjects, isInline, isNeeded, outputObjects, resources } from "./named-types";

function typeOf(field: Field): string {
  switch (field.type) {
    case "string":
      return field.choices?.map((choice) => `\`"${choice}"\``).join(" or ") ?? (field.refersTo ? "id" : "string");
    case "list":
      return `list of ${typeOf(field.items)}`;
    case "map":
      return `map of ${typeOf(field.values)}`;
    case "object":
      return `[${field.name}](#${isInline(field) ? "computeprofile" : field.name.toLowerCase()})`;
    case "either":
      return `${typeOf(field.text)} or ${typeOf(field.object)}`;
    case "template":
      return "JSON";
    default:
      return field.type;
  }
}

/** One item for each field. The page says once what "locked" means, so a field has only that word. */
function list(fields: Fields, isRequired: (field: Field) => boolean = () => false): string {
  const items = Object.entries(fields).map(([key, field]) => {
    const isLocked = field.onChange === "locked";
    const traits = [typeOf(field), isRequired(field) && "**required**", isLocked && "locked"].filter(Boolean);
    return `- \`${key}\` (${traits.join(", ")}): ${fullDoc(isLocked ? { ...field, onChange: undefined } : field)}`;
  });
  return items.join("\n");
}

const outputList = (fields: Fields): string => (Object.keys(fields).length > 0 ? `Outputs:\n\n${list(fields)}` : "");

/** These mean the same in every resource, so the page has them once. */
const COMMON = ["name", "clusterId", "adopt", "drift"];
const pick = (fields: Fields, isCommon: boolean): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([key]) => COMMON.includes(key) === isCommon));

/** The reference page. */
export function reference(): string {
  const { target } = descriptions;
  const sections = [
    "<!-- Generated from provider/resources by `npm run generate`. Do not edit. -->",
    "# Resources",
    "Every input but a secret's `value` and an inline `profile` is also an output, in normal form and with its default filled in. " +
      'A duration is a string of whole days, hours, minutes and seconds, such as `"30m"` or `"1h30m"`. ' +
      "A relative path starts at the folder of the Pulumi program.",
    "A [locked](../guides/change-and-delete.md#edit) input cannot change while a runtime is active. " +
      "An InlineProfile has the inputs of a ComputeProfile, without `clusterId`, and its `name` is optional.",
    "## Every resource",
    "Each has these inputs as well as its own, except that a Cluster has no `clusterId`. A profile's `name` is locked.",
    list(pick(target.inputs.fields, true), (field) => field === target.inputs.fields.clusterId),
    outputList(pick(target.outputs, true)),
    ...resources.flatMap(({ name, doc, example, inputs, outputs }) => [
      `## ${name}`,
      doc,
      `\`\`\`ts\n${example}\n\`\`\``,
      list(pick(inputs.fields, false), isNeeded),
      outputList(pick(outputs, false)),
    ]),
    "## Types",
    ...inputObjects
      .filter((object) => !isInline(object))
      .flatMap(({ name, fields }) => [`### ${name}`, list(fields, isNeeded)]),
    ...outputObjects.flatMap(({ name, fields }) => [`### ${name}`, list(fields)]),
  ];
  return `${sections.join("\n\n")}\n`;
}
