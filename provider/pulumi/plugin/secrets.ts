// The hooks work on plain values. These functions take Pulumi's secret marks off, and put them back where they were.
import { quote } from "../../model/errors";
import { childPath, isObject, mapValues, member, same } from "../../model/json";
import { masked } from "../../model/redaction";
import { isSecret, secret } from "../wire";

export function reveal<T>(value: T): T {
  if (isSecret(value)) return reveal(value.value) as T;
  if (Array.isArray(value)) return value.map(reveal) as T;
  return isObject(value) ? (mapValues(value, reveal) as T) : value;
}

function childrenOf(value: unknown): [string | number, unknown][] {
  return Array.isArray(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
}

/** The paths of the outermost secrets. */
export function secretPaths(value: unknown, path = ""): string[] {
  if (isSecret(value)) return [path];
  return childrenOf(value).flatMap(([key, item]) => secretPaths(item, childPath(path, key)));
}

/** `value`, with a mark wherever `marked` has one. Where the two cannot be lined up, the mark covers more, never less. */
export function markLike<T>(marked: unknown, value: T): T {
  if (value === undefined || isSecret(value) || secretPaths(marked).length === 0) return value;
  if (isObject(marked) && !isSecret(marked) && isObject(value)) {
    return mapValues(value, (item, key) => markLike(member(marked, key), item)) as T;
  }
  // A check sorts some lists, so an index means the same item only if nothing has changed.
  if (Array.isArray(marked) && Array.isArray(value) && same(reveal(marked), reveal(value))) {
    return value.map((item: unknown, index) => markLike(marked[index], item)) as T;
  }
  return secret(reveal(value)) as T;
}

/** A member that stays secret if what holds it is. */
export function markedMember(value: unknown, key: string): unknown {
  if (!isSecret(value)) return member(value, key);
  const item = member(reveal(value), key);
  return item === undefined ? undefined : secret(item);
}

function secretTexts(value: unknown, isInside: boolean): string[] {
  if (isSecret(value)) return secretTexts(value.value, true);
  if (typeof value === "string") return isInside && value !== "" ? [value] : [];
  return childrenOf(value).flatMap(([, item]) => secretTexts(item, isInside));
}

/** A message without the secrets of `marked` that it quotes. The quotes set them apart, so even short ones are hidden. */
export function redact(message: string, marked: unknown): string {
  return masked(message, secretTexts(marked, false).map(quote), "[secret]");
}
