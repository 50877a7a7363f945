// What is known of a part. It is kept by what was tested, so any checkout of the same code shares it.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { SEED } from "../support/seed";
import type { Placement } from "./declare";

export const FOLDER = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "pulumi-sail/faults");

export interface Part extends Placement {
  file: string;
  /** The full titles of its tests. */
  titles: string[];
  /** The files under tests/ that it loads. */
  sources: string[];
}

/** One line of a journal. */
export interface Entry {
  sources?: Record<string, string[]>;
  passed?: string;
  file?: string;
  part?: Placement;
  failed?: string;
  ended?: { commit: string; seconds: number };
}

const git = (...args: string[]) => execFileSync("git", args, { encoding: "utf8" });

export const currentCommit = () =>
  git("rev-parse", "--short", "HEAD").trim() + (git("status", "--porcelain") && " with changes");

/** The files on which a part's result depends, as they are now, committed or not. */
function filesFor({ file, sources }: Part): string[] {
  const text = fs.readFileSync(file, "utf8");
  function counts(name: string) {
    if (sources.includes(name) || text.includes(`"${name}"`)) return true;
    if (/^(docs|examples|bench|\.ci)\/|^scripts\/test$|\.md$|\.test\.ts$/.test(name)) return false;
    return !name.startsWith("tests/") || name.startsWith("tests/rig/");
  }
  const names = new Set(git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"));
  return [...names].filter((name) => counts(name) && fs.statSync(name, { throwIfNoEntry: false })?.isFile()).sort();
}

/** The path of the part's journal, which differs as soon as anything that it tests does. */
export function journalOf(part: Part): string {
  const hash = createHash("sha256").update(JSON.stringify([SEED, part.name, part.titles]));
  for (const name of filesFor(part)) hash.update(`\0${name}\0`).update(fs.readFileSync(name));
  const crds = process.env.KARPENTER_CRDS;
  if (crds)
    for (const name of fs.globSync("*.yaml", { cwd: crds }).sort()) hash.update(fs.readFileSync(path.join(crds, name)));
  return path.join(FOLDER, `${hash.digest("hex").slice(0, 20)}.jsonl`);
}

export function note(journal: string, entry: Entry): void {
  fs.appendFileSync(journal, `\n${JSON.stringify(entry)}`, { flush: true });
}

export function entriesOf(journal: string): Entry[] {
  const lines = fs.existsSync(journal) ? fs.readFileSync(journal, "utf8").split("\n") : [];
  return lines.flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      // A crash of the machine may leave half a line.
      return [];
    }
  });
}

/** A test that has ever failed on this code has failed. Passes count once the part has ended, with its clean-up. */
export function resultOf({ titles }: Part, journal: string) {
  const entries = entriesOf(journal);
  const ended = entries.findLast((entry) => entry.ended)?.ended;
  const failures = [...new Set(entries.flatMap(({ failed }) => failed ?? []))];
  const others = titles.filter((title) => !failures.includes(title));
  const passed = ended ? others.filter((title) => entries.some((entry) => entry.passed === title)).length : 0;
  return { ended, failures, passed, notRun: others.length - passed };
}
