import { badValue } from "../model/errors";
import { type Field, field, type Fields, type ObjectField, type Rule, type StringField } from "./fields";
import { childPath, isObject, member, UNKNOWN } from "../model/json";
import { isS3Uri } from "../model/uris";

/** Everything that is known about a kind of resource. Types, checks, diffs, the schema and the reference come from it. */
export interface Description {
  /** The class name, such as `ComputeProfile`. */
  readonly name: string;
  /** How ids and records name the kind. */
  readonly kind: string;
  /** The first part of its error codes. */
  readonly subject: string;
  readonly doc: string;
  readonly example: string;
  readonly inputs: ObjectField;
  readonly outputs: Fields;
}

interface Parts extends Omit<Description, "inputs"> {
  readonly inputs: Fields;
  readonly rules?: readonly Rule<never>[];
  readonly warnings?: readonly Rule<never>[];
  readonly refused?: ObjectField["refused"];
  readonly onRename?: "locked";
}

function parseName(text: string): string {
  if (text.length > 0 && text.length <= 255 && text === text.trim() && !/\p{Cc}/u.test(text)) return text;
  throw badValue(
    "A name has 1 to 255 characters, with no control characters and no space at either end.",
    "Choose another name.",
  );
}

/** Adds the inputs and outputs that every resource has. */
export function describeResource({
  inputs,
  outputs,
  rules,
  warnings,
  refused,
  onRename,
  ...about
}: Parts): Description {
  const name = field.string({
    doc: "Unique among its kind. Defaults to the Pulumi name. Renaming keeps the id and everything made for it.",
    required: true,
    parse: parseName,
    onChange: onRename,
  });
  const clusterId = field.ref("cluster", { doc: "The cluster that holds it.", required: true, onChange: "replace" });
  const adopt = field.boolean({
    doc: "Takes over a record of this name that another stack, resource or program made.",
    default: false,
  });
  const drift = field.list({
    doc: "How the real objects differed from the inputs at the last refresh. If it is not empty, `up` repairs them.",
    required: true,
    items: field.string({ doc: "One difference." }),
    max: Infinity,
  });
  const fields = { name, ...(about.kind === "cluster" ? {} : { clusterId }), ...inputs, adopt };
  return {
    ...about,
    inputs: field.object({ name: about.name, doc: about.doc, fields, rules, warnings, refused }),
    outputs: { ...outputs, drift },
  };
}

/** The names of the fields that have a trait. */
export function keysWhere(fields: Fields, test: (field: Field) => unknown): string[] {
  return Object.entries(fields).flatMap(([key, entry]) => (test(entry) ? [key] : []));
}

/** The paths of the fields whose change has this effect. */
export function pathsOnChange(object: ObjectField, effect: Field["onChange"], path = ""): string[] {
  return Object.entries(object.fields).flatMap(([key, entry]) => {
    if (entry.onChange === effect) return [childPath(path, key)];
    return entry.type === "object" ? pathsOnChange(entry, effect, childPath(path, key)) : [];
  });
}

export interface Reference {
  readonly field: string;
  readonly kind: string;
  readonly id: string;
}

interface Leaf {
  readonly path: string;
  readonly entry: StringField;
  readonly text: string;
}

const SECRET_IN_TEMPLATE = field.ref("secret", { doc: "The id of a secret." });

/** Every string in a checked value, with its field. */
function leavesOf(entry: Field, value: unknown, path: string): Leaf[] {
  const inside = (fieldOf: (key: string) => Field | undefined): Leaf[] =>
    Object.entries(value as object).flatMap(([key, item]) => {
      const child = fieldOf(key);
      return child ? leavesOf(child, item, childPath(path, Array.isArray(value) ? Number(key) : key)) : [];
    });
  if (typeof value === "string") {
    const text = entry.type === "either" ? entry.text : entry;
    return text.type === "string" ? [{ path, entry: text, text: value }] : [];
  }
  if (typeof value !== "object" || value === null) return [];
  switch (entry.type) {
    case "object":
      return inside((key) => member(entry.fields, key) as Field | undefined);
    case "either":
      return leavesOf(entry.object, value, path);
    case "list":
      return inside(() => entry.items);
    case "map":
      return inside(() => entry.values);
    case "template":
      return inside(() => (isSecretReference(value) ? SECRET_IN_TEMPLATE : entry));
    default:
      return [];
  }
}

/** Every id of another record that a checked value holds. */
export function referencesIn(root: Field, value: unknown, rootPath = ""): Reference[] {
  return leavesOf(root, value, rootPath).flatMap(({ path, entry, text }) =>
    entry.refersTo ? [{ field: path, kind: entry.refersTo, id: text }] : [],
  );
}

/** Whether a value of the field can name a local file. */
export function namesFiles(entry: Field): boolean {
  if (entry.type === "list") return namesFiles(entry.items);
  if (entry.type === "object") return Object.values(entry.fields).some(namesFiles);
  return entry.type === "string" && entry.isFile === true;
}

/** Every known path on this machine that a checked value holds. */
export function localFilesIn(root: Field, value: unknown): { field: string; file: string }[] {
  return leavesOf(root, value, "")
    .filter(({ entry, text }) => entry.isFile && text !== UNKNOWN && !isS3Uri(text))
    .map(({ path, text }) => ({ field: path, file: text }));
}

/** In a template, an object whose only key is `secret`. */
export function isSecretReference(value: unknown): value is { secret: string } {
  return isObject(value) && Object.keys(value).length === 1 && typeof value.secret === "string";
}
