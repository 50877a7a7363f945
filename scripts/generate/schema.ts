import { omit } from "../../provider/model/json";
import { CONFIG, inPluginTerms } from "../../provider/pulumi/plugin/config";
import { typeToken as token } from "../../provider/pulumi/plugin/urn";
import type { Description } from "../../provider/schema/description";
import type { Field, Fields } from "../../provider/schema/fields";
import { keysWhere } from "../../provider/schema/inspect";
import {
  fullDoc,
  inputObjects,
  isHidden,
  isNeeded,
  isPresent,
  objectsUnder,
  outputObjects,
  resources,
} from "./named-types";

function typeOf(field: Field): object {
  switch (field.type) {
    case "list":
      return { type: "array", items: typeOf(field.items) };
    case "map":
      return { type: "object", additionalProperties: typeOf(field.values) };
    case "object":
      return { $ref: `#/types/${token(field.name)}` };
    case "either":
      return { oneOf: [typeOf(field.text), typeOf(field.object)] };
    case "template":
      return { $ref: "pulumi.json#/Any" };
    default:
      return { type: field.type };
  }
}

/** Defaults are told, not declared: an SDK would bake a declared one in, and the provider alone applies them. */
function propertiesOf(fields: Fields, asInputs = false): object {
  const entries = Object.entries(fields).map(([key, field]) => {
    const choices = field.type === "string" && field.choices ? ` One of \`${field.choices.join("`, `")}\`.` : "";
    const willReplaceOnChanges = (asInputs && field.onChange === "replace") || undefined;
    return [
      key,
      {
        ...typeOf(field),
        description: inPluginTerms(fullDoc(field)) + choices,
        secret: field.secret ?? field.writeOnly,
        willReplaceOnChanges,
      },
    ];
  });
  return Object.fromEntries(entries) as object;
}

function resourceOf({ name, doc, inputs, outputs }: Description): object {
  const all = { ...(omit(inputs.fields, keysWhere(inputs.fields, isHidden)) as Fields), ...outputs };
  return {
    description: doc,
    inputProperties: propertiesOf(inputs.fields, true),
    requiredInputs: keysWhere(inputs.fields, isNeeded).filter((key) => key !== "name"),
    properties: propertiesOf(all),
    // An inline profile's id stands in for it.
    required: keysWhere(all, (field) => isPresent(field) || field === inputs.fields.profileId),
    aliases: [{ type: `pulumi-nodejs:dynamic/sail:${name}` }],
  };
}

/** The Pulumi package schema. */
export function packageSchema(about: { version: string; description: string; license: string }): string {
  const types = [...inputObjects, ...outputObjects, ...objectsUnder(CONFIG)].map(({ name, doc, fields }) => [
    token(name),
    { type: "object", description: doc, properties: propertiesOf(fields), required: keysWhere(fields, isNeeded) },
  ]);
  const schema = {
    name: "sail",
    displayName: "Sail",
    version: about.version,
    description: about.description,
    license: about.license,
    language: { python: { respectSchemaVersion: true, pyproject: { enabled: true } } },
    config: { variables: propertiesOf(CONFIG) },
    provider: { description: "The settings of the sail plugin.", inputProperties: propertiesOf(CONFIG) },
    resources: Object.fromEntries(resources.map((resource) => [token(resource.name), resourceOf(resource)])),
    types: Object.fromEntries(types) as object,
  };
  return JSON.stringify(schema, null, 2);
}
