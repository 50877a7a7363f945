// Tells a policy that was only written another way from one that was changed.
import { canonical, isObject, member, omit, same } from "../json";
import { listOf } from "./policy-subset";

/** IAM reads `true` as `"true"`, and one value as a list of one. */
function setOf(value: unknown, fold = (text: string) => text): string[] {
  return [...new Set(listOf(value).map((item) => fold(String(item))))].sort();
}

const lowerCase = (text: string): string => text.toLowerCase();

function testsOf(condition: unknown): string[] {
  const entriesOf = (value: unknown): [string, unknown][] => Object.entries(isObject(value) ? value : {});
  return entriesOf(condition)
    .flatMap(([operator, tests]) =>
      entriesOf(tests).map(([key, values]) => canonical([operator, lowerCase(key), setOf(values)])),
    )
    .sort();
}

/** A text for each action on each resource. IAM ignores a `Sid`, and the case of actions and of condition keys. */
function meaningOf(statement: unknown): string[] {
  const { Action, Resource, Condition, ...rest } = omit(isObject(statement) ? statement : { statement }, ["Sid"]);
  const terms = canonical([rest, testsOf(Condition)]);
  const orNone = (items: string[]): string[] => (items.length > 0 ? items : [""]);
  return orNone(setOf(Action, lowerCase)).flatMap((action) =>
    orNone(setOf(Resource)).map((resource) => JSON.stringify([action, resource, terms])),
  );
}

function meanTheSame(one: readonly unknown[], other: readonly unknown[]): boolean {
  return same(setOf(one.flatMap(meaningOf)), setOf(other.flatMap(meaningOf)));
}

/**
 * `actual`, written as `wanted` is wherever the two mean the same, so that comparing them shows only real changes.
 * Both are in the form of `normalPolicy`, which cannot sort statements itself: managed policies are named after it.
 */
export function writtenLike(wanted: object | undefined, actual: object): object {
  if (!wanted || same(wanted, actual)) return actual;
  const [ours, theirs] = [listOf(member(wanted, "Statement")), listOf(member(actual, "Statement"))];
  const rest = omit(actual, ["Id"]);
  if (meanTheSame(ours, theirs)) return { ...rest, Statement: ours };
  const keyOf = (statement: unknown): string => meaningOf(statement).join();
  const [ourKeys, theirKeys] = [ours.map(keyOf), theirs.map(keyOf)];
  // A statement that was edited takes the place of one that is missing, where it is most likely from.
  const changed = theirs.filter((_statement, index) => !ourKeys.includes(theirKeys[index] ?? ""));
  const placed = ours.flatMap((statement, index) =>
    theirKeys.includes(ourKeys[index] ?? "") ? [statement] : changed.splice(0, 1),
  );
  return { ...rest, Statement: [...placed, ...changed] };
}
