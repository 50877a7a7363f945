import { execFileSync } from "node:child_process";
import { expect } from "expect";
import * as fc from "fast-check";
import { checkInputs } from "../../provider/schema/check";
import { SailError } from "../../provider/model/errors";
import { descriptions } from "../../provider/resources";
import { FULL, SEED } from "../faults/support/seed";
import { CHECKOUT } from "./pulumi";

export const CLUSTER = "eks:123456789012:us-east-1:data:main-0123456789";
export const CONTEXT = { baseDir: "/project", homeDir: "/home/me" };

/** `quick` runs, or a hundred times as many in the full set. */
export const runs = (quick = 500) => ({ seed: SEED, numRuns: FULL ? quick * 100 : quick });

export function check(kind, inputs) {
  return checkInputs(descriptions[kind], { name: "one", clusterId: CLUSTER, ...inputs }, CONTEXT);
}

/** What a parser makes of a text, or `undefined` if it refuses it. A refusal must be ours, and short enough to read. */
export function attempt(parse) {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof SailError)) throw error;
    for (const { problem, fix } of error.problems) expect(`${problem} ${fix}`).toMatch(/^.{10,700}$/s);
    return undefined;
  }
}

/**
 * Checks a property of every text that `parse` takes. Random text is nearly all refused, which proves little, so this
 * also fails unless both outcomes were common.
 */
export async function forAccepted(texts, parse, property, quick?) {
  const counts = { accepted: 0, refused: 0 };
  await fc.assert(
    fc.property(texts, (text) => {
      const parsed = attempt(() => parse(text));
      counts[parsed === undefined ? "refused" : "accepted"]++;
      if (parsed !== undefined) property(parsed, text);
    }),
    runs(quick),
  );
  expect(Math.min(counts.accepted, counts.refused)).toBeGreaterThan(runs(quick).numRuns / 20);
}

const AWKWARD = [
  ..."\0\t\n\r \"#$%&'()*+,-./:;<=>?@[\\]_`{}~09aZ",
  "..",
  "//",
  "%2F",
  "\u00a0",
  "\u2028",
  "\ufeff",
  "é",
  "🚢",
  "\ud83d",
];

/** Any text at all, but mostly the characters that mean something to a parser. */
export const anyText = fc.oneof(
  fc.string({ unit: fc.constantFrom(...AWKWARD) }),
  fc.string({ unit: "binary" }),
  fc.constantFrom("", "__proto__", "constructor", "null"),
);

/** Texts from `valid`, most of them with a slip or two: a piece cut out, put in or repeated. */
export function near(valid) {
  const slip = fc.tuple(
    fc.noBias(fc.nat(999)),
    fc.nat(3),
    fc.constantFrom("", ...AWKWARD),
    fc.constantFrom(1, 1, 1, 2, 300),
  );
  return fc.tuple(valid, fc.array(slip, { maxLength: 2 })).map(([text, slips]) =>
    slips.reduce((result, [place, cut, piece, times]) => {
      const at = place % (result.length + 1);
      return result.slice(0, at) + piece.repeat(times) + result.slice(at + cut);
    }, text),
  );
}

/** Runs `code`, which sees the runner's modules and sets `answers` from `cases`. */
export function askRunner(code: string, cases: unknown[]) {
  const program = `import json, sys\nsys.path.insert(0, sys.argv[1])\ncases = json.load(sys.stdin)\n${code}\nprint(json.dumps(answers))`;
  const args = ["-I", "-B", "-X", "utf8", "-c", program, `${CHECKOUT}/provider/runner/python`];
  return JSON.parse(execFileSync("python", args, { input: JSON.stringify(cases), maxBuffer: 2 ** 30 }).toString());
}
