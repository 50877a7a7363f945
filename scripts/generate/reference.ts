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
      return `[${field.name}](#${field.name.toLowerCase()})`;
    case "either":
      return `${typeOf(field.text)} or ${typeOf(field.object)}`;
    case "template":
      return "JSON";
    default:
      return field.type;
  }
}

function table(heading: string, fields: Fields, isMarked: (field: Field) => boolean = () => false): string {
  const rows = Object.entries(fields).map(
    ([key, field]) => `| \`${key}\` | ${typeOf(field)} | ${isMarked(field) ? "**Required.** " : ""}${fullDoc(field)} |`,
  );
  if (rows.length === 0) return "";
  return [`| ${heading} | Type | Meaning |`, "| --- | --- | --- |", ...rows].join("\n");
}

/** These mean the same in every resource, so the page has them once. */
const COMMON = ["name", "clusterId", "adopt", "drift"];
const pick = (fields: Fields, isCommon: boolean): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([key]) => COMMON.includes(key) === isCommon));

/** The reference page. */
export function reference(): string {
  const sections = [
    "<!-- Generated from provider/resources by `npm run generate`. Do not edit. -->",
    "# Resources",
    "Every input but a secret's `value` and an inline `profile` is also an output, in normal form and with its default filled in. " +
      'A duration is a string of whole days, hours, minutes and seconds, such as `"30m"` or `"1h30m"`. ' +
      "A relative path starts at the folder of the Pulumi program. The inputs of one resource may take 256 KiB.",
    "## Every resource",
    "Each has these as well as its own, except that a Cluster has no `clusterId`. A profile's `name` is locked while a runtime is active.",
    table(
      "Input",
      pick(descriptions.target.inputs.fields, true),
      (field) => field === descriptions.target.inputs.fields.clusterId,
    ),
    table("Output", pick(descriptions.target.outputs, true)),
    ...resources.flatMap(({ name, doc, example, inputs, outputs }) => [
      `## ${name}`,
      doc,
      `\`\`\`ts\n${example}\n\`\`\``,
      table("Input", pick(inputs.fields, false), isNeeded),
      table("Output", pick(outputs, false)),
    ]),
    "## Types",
    ...inputObjects.flatMap((object) => [
      `### ${object.name}`,
      isInline(object)
        ? "The inputs of a [ComputeProfile](#computeprofile), without `clusterId`. `name` is optional."
        : table("Field", object.fields, isNeeded),
    ]),
    ...outputObjects.flatMap(({ name, fields }) => [`### ${name}`, table("Field", fields)]),
  ];
  return `${sections.join("\n\n")}\n`;
}
