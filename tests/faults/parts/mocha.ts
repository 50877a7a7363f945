// The parts come from mocha's own list of the tests, so none can be left out.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { entriesOf, FOLDER, type Part } from "./journal";

export const logOf = (journal: string) => journal.replace(/jsonl$/, "log");

/** Gives the exit code, or `null` after a signal. */
async function mocha(wrapper: string[], args: string[], journal: string, signal?: AbortSignal) {
  // A mocha that is stopped leaves its local clusters, whose processes end once their folder has gone.
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "faults-"));
  const log = fs.openSync(logOf(journal), "a");
  const reporting = ["--reporter", path.join(__dirname, "reporter.cjs"), "--reporter-option", `journal=${journal}`];
  const [command, ...words] = [...wrapper, "mocha", ...args, ...reporting, "--forbid-pending"];
  const child = spawn(command, words, { stdio: ["ignore", log, log], env: { ...process.env, TEST_SCRATCH: scratch } });
  signal?.addEventListener("abort", () => child.kill());
  try {
    return (await once(child, "exit"))[0];
  } finally {
    fs.closeSync(log);
    fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function listParts(pattern: string): Promise<Part[]> {
  const journal = path.join(FOLDER, `list-${process.pid}.jsonl`);
  const code = await mocha([], [pattern, "--dry-run"], journal);
  const [[{ sources } = {}, ...tests], output] = [entriesOf(journal), fs.readFileSync(logOf(journal), "utf8")];
  for (const file of [journal, logOf(journal)]) fs.rmSync(file, { force: true });
  if (code !== 0 || tests.length === 0) throw new Error(`Could not list the tests.\n${output}`);
  const titles = tests.map(({ passed }) => passed);
  const twin = titles.find((title, at) => titles.indexOf(title) !== at);
  if (twin) throw new Error(`Results are kept by title, so only one test can be called "${twin}".`);

  // The fuzz tests reach no server, and are too short to be worth a process for each suite.
  const placed = tests.map(({ passed, file, part }) => ({
    title: passed,
    file,
    ...(file.endsWith(".fuzz.test.ts") ? { name: file, needsRig: false } : (part ?? { name: file, needsRig: true })),
  }));
  return [...Map.groupBy(placed, ({ file, name }) => file + name).values()].map((own) => {
    const [{ name, file, needsRig }] = own;
    return { name, file, needsRig, titles: own.map(({ title }) => title), sources: sources[file] };
  });
}

export function runPart({ file, titles, needsRig }: Part, journal: string, signal: AbortSignal) {
  const grep = `^(${titles.map((title) => title.replace(/[^\w ]/g, "\\$&")).join("|")})$`;
  return mocha(needsRig ? ["scripts/with-rig"] : [], [file, "--grep", grep], journal, signal);
}
