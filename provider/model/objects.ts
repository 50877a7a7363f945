import { quote } from "./errors";
import { withoutPasswords } from "./redaction";
import { type Difference, differences, isObject, mapValues } from "./json";

/** Names one real object, such as a node pool or an IAM role. */
export interface ObjectRef {
  /** As a person would say it: `NodePool`, `IAM role`. */
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

/** An object that should exist, in the form in which its backend observes it. */
export interface WantedObject extends ObjectRef {
  /** `undefined` leaves the object as it is, because what it is made from is missing for now. */
  readonly state: object | undefined;
}

export interface Observed {
  readonly state: object;
  /** It was deleted, and only a finalizer or the like still holds it. */
  readonly terminating?: boolean;
}

export interface ObjectDrift {
  readonly object: ObjectRef;
  readonly status: "missing" | "terminating" | "unwanted" | "changed";
  readonly differences: readonly Difference[];
}

export function objectName({ kind, name, namespace }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** The one comparison behind create, update, drift and repair. */
export function compare(
  object: ObjectRef,
  wanted: object | undefined,
  observed: Observed | undefined,
): ObjectDrift | undefined {
  const { kind, name, namespace } = object;
  const drift = (status: ObjectDrift["status"], found: Difference[] = []): ObjectDrift => ({
    object: { kind, name, namespace },
    status,
    differences: found,
  });
  if (!wanted) return observed && !observed.terminating ? drift("unwanted") : undefined;
  if (!observed) return drift("missing");
  if (observed.terminating) return drift("terminating");
  const found = differences(wanted, observed.state);
  return found.length > 0 ? drift("changed", found) : undefined;
}

/** Where a hand edit may have put a secret, or a copied setting may hold one. Their values are never shown. */
const PRIVATE_PATH = /(^|\.)(userData|data|binaryData|stringData|env|args|command)\b/;
const SHOWN_DIFFERENCES = 5;

const HIDDEN = "(hidden)";

function concealed(value: unknown, path: string): unknown {
  if (value !== undefined && PRIVATE_PATH.test(path)) return HIDDEN;
  if (Array.isArray(value)) return value.map((item) => concealed(item, ""));
  if (isObject(value)) return mapValues(value, concealed);
  return typeof value === "string" ? withoutPasswords(value) : value;
}

/** A difference with both its values, less whatever in them may be a secret. */
export function shownDifference({ path, wanted, actual }: Difference): Difference {
  return { path, wanted: concealed(wanted, path), actual: concealed(actual, path) };
}

export const STATUS_WORDS: Readonly<Record<ObjectDrift["status"], string>> = {
  missing: "is missing",
  terminating: "is being deleted",
  unwanted: "should not exist",
  changed: "was changed",
};

function describeDifference({ path, wanted, actual }: Difference): string {
  if (wanted === undefined) return `${path} was added`;
  if (actual === undefined) return `${path} was removed`;
  const isSimple = [wanted, actual].flat().every((value) => typeof value !== "object");
  return isSimple && !PRIVATE_PATH.test(path) ? `${path} is ${quote(actual)}, not ${quote(wanted)}` : `${path} differs`;
}

export function describeDrift({ object, status, differences: found }: ObjectDrift): string {
  if (status !== "changed") return `${objectName(object)} ${STATUS_WORDS[status]}`;
  const more = found.length > SHOWN_DIFFERENCES ? [`and ${found.length - SHOWN_DIFFERENCES} more`] : [];
  return `${objectName(object)}: ${[...found.slice(0, SHOWN_DIFFERENCES).map(describeDifference), ...more].join("; ")}`;
}
