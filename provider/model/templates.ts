import type { Problem } from "./errors";
import { childPath, isObject, plain } from "./json";

/** Linux's limit on `NAME=VALUE` and the NUL that ends it. */
const MAX_VARIABLE_BYTES = 128 * 1024;

/** Whether a process can be started with this variable. */
export function fitsEnvironment(name: string, value: string): boolean {
  return Buffer.byteLength(`${name}=${value}`) < MAX_VARIABLE_BYTES;
}

function nonJsonName(value: unknown): string | undefined {
  if (typeof value === "number") return Number.isFinite(value) ? undefined : String(value);
  if (value instanceof Map || value instanceof Set) return `a ${value.constructor.name}`;
  return ["bigint", "function", "symbol"].includes(typeof value) ? `a ${typeof value}` : undefined;
}

function writesItself(value: object): boolean {
  return "toJSON" in value && typeof value.toJSON === "function";
}

/** The parts of a template that JSON would drop, write as `null` or `{}`, or fail on. */
function nonJsonProblems(value: unknown, field: string): Problem[] {
  const name = nonJsonName(value);
  if (name)
    return [{ field, problem: `JSON cannot hold ${name}.`, fix: "Give a string, a number, a list or a plain object." }];
  if (typeof value !== "object" || value === null || writesItself(value)) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    nonJsonProblems(item, childPath(field, Array.isArray(value) ? Number(key) : key)),
  );
}

/** In a template, an object whose only key is `secret`. */
export function isSecretReference(value: unknown): value is { secret: string } {
  return isObject(value) && Object.keys(value).length === 1 && typeof value.secret === "string";
}

/** A template as JSON text, with each secret in its place. */
export function fillTemplate(template: unknown, secretValue: (id: string) => string): string {
  return JSON.stringify(template, (_key, item: unknown) => (isSecretReference(item) ? secretValue(item.secret) : item));
}

/** What is wrong with a template, whatever its secrets hold. Their share of its size is checked when a runtime starts. */
export function templateProblems(template: unknown, field: string): Problem[] {
  const problems = nonJsonProblems(template, field);
  if (problems.length > 0) return problems;
  if (!(plain(template) instanceof Object)) {
    return [{ field, problem: "As JSON this is a single value.", fix: "Give an object or a list." }];
  }
  if (
    fitsEnvironment(
      "A",
      fillTemplate(template, () => ""),
    )
  )
    return [];
  return [{ field, problem: "As JSON this is over 128 KiB, which is Linux's limit.", fix: "Put it in a file in S3." }];
}
