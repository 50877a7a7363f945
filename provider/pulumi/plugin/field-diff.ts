import { differences, isWithin, member, pick } from "../../model/json";
import type { Description } from "../../schema/description";
import { keysWhere, localFilesIn, writeOnlyKeys } from "../../schema/inspect";
import type { Diff } from "../hooks";
import { type HiddenInputs, type Properties, topKeys } from "../wire";
import { reveal, secretPaths } from "./secrets";

export interface FieldDiff {
  readonly path: string;
  readonly change: "add" | "delete" | "update";
  readonly replaces: boolean;
  /** The state does not hold this input, so the engine is to show the old input. */
  readonly isOfInputs: boolean;
}

/** The inputs whose local file has other content now. */
function editedFiles({ inputs }: Description, olds: HiddenInputs, news: HiddenInputs): string[] {
  const isEdited = (file: string): boolean =>
    member(olds.__files?.digests, file) !== member(news.__files?.digests, file);
  return localFilesIn(inputs, news).flatMap(({ field, file }) => (isEdited(file) ? [field] : []));
}

/** Says how each path of a diff changed. `olds` and `news` have their secret marks. */
export function fieldDiffs(description: Description, diff: Diff, olds: Properties, news: Properties): FieldDiff[] {
  const { fields } = description.inputs;
  const writeOnly = writeOnlyKeys(description.inputs);
  const echoed = keysWhere(fields, (field) => !field.writeOnly);
  const [wereSecret, areSecret] = [secretPaths(olds), secretPaths(pick(news, echoed))];
  const [plainOlds, plainNews] = [reveal(olds), reveal(news)];
  const values = new Map(differences(plainNews, plainOlds).map((one) => [one.path, one]));

  const files = diff.changed.includes("__files") ? editedFiles(description, plainOlds, plainNews) : [];
  // With no update, the state would go on holding a value in the clear.
  const newlySecret = areSecret.filter((path) => !wereSecret.some((old) => isWithin(path, old)));
  const changed = [
    ...diff.changed.filter((path) => path !== "__files" || files.length === 0),
    ...[...files, ...newlySecret].filter((path) => !diff.changed.some((other) => isWithin(path, other))),
  ];

  // A path into a secret would give away its keys.
  const outermost = [...wereSecret, ...areSecret].sort((one, other) => one.length - other.length);
  const paths = new Set(changed.map((path) => outermost.find((outer) => isWithin(path, outer)) ?? path));
  return [...paths].map((path) => {
    const isOfInputs = writeOnly.includes(topKeys([path])[0] ?? "");
    const difference = isOfInputs ? undefined : values.get(path);
    // No input is called drift, so the engine shows its lines as what the update removes.
    const isDeleted = path === "drift" || (difference && difference.wanted === undefined);
    const change = isDeleted ? "delete" : difference && difference.actual === undefined ? "add" : "update";
    return { path, change, replaces: diff.replacing.some((other) => isWithin(other, path)), isOfInputs };
  });
}
