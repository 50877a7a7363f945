import type { Field } from "./fields";
import { isObject, mapValues, member } from "../model/json";

/**
 * Adds the defaults that a checked value lacks. What an earlier release stored has none for the inputs that were
 * added since, and must mean the same as a program that leaves those out.
 */
export function withDefaults(field: Field, value: unknown): unknown {
  if (field.type === "list" && Array.isArray(value)) return value.map((item) => withDefaults(field.items, item));
  if (!isObject(value)) return value;
  if (field.type === "either") return withDefaults(field.object, value);
  if (field.type === "map") return mapValues(value, (item) => withDefaults(field.values, item));
  if (field.type !== "object") return value;
  const known = Object.entries(field.fields).flatMap(([key, entry]) => {
    const item = member(value, key) ?? entry.default;
    return item === undefined ? [] : [[key, withDefaults(entry, item)] as const];
  });
  return { ...value, ...Object.fromEntries(known) };
}
