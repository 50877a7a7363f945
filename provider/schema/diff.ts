import { differences, isWithin, pick } from "../model/json";
import { withDefaults } from "./defaults";
import type { Description } from "./description";
import { pathsOnChange } from "./inspect";

export interface InputDiff {
  /** The paths of the inputs that differ. An unknown value differs from everything. */
  readonly changed: string[];
  /** Those that need a new resource. */
  readonly replacing: string[];
  /** Those that need the runtimes to have ended. */
  readonly locked: string[];
}

/** Compares two sets of checked inputs. */
export function diffInputs({ inputs }: Description, olds: object, news: object): InputDiff {
  const whole = (value: object): unknown => withDefaults(inputs, pick(value, Object.keys(inputs.fields)));
  const changed = differences(whole(news), whole(olds)).map(({ path }) => path);
  const touching = (paths: string[]): string[] =>
    changed.filter((change) => paths.some((path) => isWithin(change, path) || isWithin(path, change)));
  return {
    changed,
    replacing: touching(pathsOnChange(inputs, "replace")),
    locked: touching(pathsOnChange(inputs, "locked")),
  };
}
