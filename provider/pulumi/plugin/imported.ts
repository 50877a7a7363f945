// `pulumi import` prints a resource's inputs as code, secret or not.
import type { Problem } from "../../model/errors";
import { tryParseId } from "../../model/ids";
import { isObject, mapValues, pick } from "../../model/json";
import type { Description } from "../../schema/description";
import { writeOnlyKeys } from "../../schema/inspect";
import { isSecret, type Properties } from "../wire";

/** Stands for a write-only input. Were it left out, Pulumi would print "", and the next `up` would store that. */
const WITHHELD = "(not shown: give the current value here)";

/** A secret's id gives nothing away, and Pulumi cannot print a reference to another resource inside a secret. */
function withIdsOpen(value: unknown): unknown {
  if (isSecret(value)) return typeof value.value === "string" && tryParseId(value.value) ? value.value : value;
  return isObject(value) ? mapValues(value, withIdsOpen) : value;
}

export function printable(description: Description, inputs: Properties): Properties {
  return mapValues(inputs, (value, key) =>
    writeOnlyKeys(description.inputs).includes(key) ? WITHHELD : withIdsOpen(value),
  );
}

/** The inputs that still hold what an import printed in their place. */
export function withheldIn(description: Description, inputs: Properties): string[] {
  return Object.keys(pick(inputs, writeOnlyKeys(description.inputs))).filter((key) => inputs[key] === WITHHELD);
}

export function withheldProblems(description: Description, inputs: Properties): Problem[] {
  return withheldIn(description, inputs).map((field) => ({
    field,
    problem: "An import does not print this value.",
    fix: "Give the current value, or a new one to rotate it.",
  }));
}
