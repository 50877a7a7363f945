// How a suite says where the full set may be divided. Tests outside such a suite are in the part of their file.
import type { Suite } from "mocha";

export interface Placement {
  name: string;
  needsRig: boolean;
}

let suiteTitle: string;
let current: Placement;

/** Makes a part of the tests and suites that `suite` is about to get. */
export function beginParts(suite: Suite): void {
  suiteTitle = suite.fullTitle();
  current = { name: suiteTitle, needsRig: true };
  for (const event of ["test", "suite"]) suite.on(event, (item) => (item.part = current));
}

/** What the suite declares from here on is another part, which must pass without what came before. */
export function nextPart(words: string): void {
  current = { ...current, name: `${suiteTitle} [${words}]` };
}

/** Spares the suite's parts the start of a stand-in for AWS. */
export function withoutRig(): void {
  current.needsRig = false;
}
