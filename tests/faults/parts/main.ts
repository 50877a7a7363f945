// The body of `npm run faults`: main.ts PATTERN. It runs each part that has not yet ended on this code.
import { setMaxListeners } from "node:events";
import fs from "node:fs";
import { SEED } from "../support/seed";
import { currentCommit, entriesOf, FOLDER, journalOf, note, type Part, resultOf } from "./journal";
import { listParts, logOf, runPart } from "./mocha";

const REPORT_EVERY_MS = 60_000;

const interruption = new AbortController();
setMaxListeners(0, interruption.signal);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());

function setting(name: string, least: number, fallback: number): number {
  if (!process.env[name]) return fallback;
  const value = Number(process.env[name]);
  if (!Number.isInteger(value) || value < least) throw new Error(`${name} must be a whole number, ${least} or more.`);
  return value;
}

function linesFor(part: Part, journal: string): string {
  const { ended, failures, notRun } = resultOf(part, journal);
  const mark = failures.length > 0 ? "✘" : notRun > 0 ? "-" : "✔";
  return [
    `  ${mark} ${part.name} (${ended ? `${ended.seconds} s, on ${ended.commit}` : "not finished"})`,
    ...failures.map((title) => `      failed: ${title}`),
    ...(mark !== "✔" && fs.existsSync(logOf(journal)) ? [`      log: ${logOf(journal)}`] : []),
  ].join("\n");
}

async function run(part: Part, journal: string, commit: string): Promise<void> {
  const [start, earlier] = [Date.now(), entriesOf(journal).length];
  console.log(`Starting ${part.name}\n      log: ${logOf(journal)}`);
  const code = await runPart(part, journal, interruption.signal);
  if (journalOf(part) !== journal) {
    fs.writeFileSync(
      journal,
      entriesOf(journal)
        .slice(0, earlier)
        .map((entry) => JSON.stringify(entry))
        .join("\n"),
    );
    return console.log(`The code has changed since the start, so this does not count: ${part.name}`);
  }
  if (interruption.signal.aborted) return;
  // With no entry, the rig did not start, and nothing was tested.
  if (entriesOf(journal).length > earlier) {
    const ended = { commit, seconds: Math.round((Date.now() - start) / 1000) };
    const isUnexplained = code !== 0 && resultOf(part, journal).failures.length === 0;
    note(journal, { ended, failed: isUnexplained ? `mocha, which exited with ${code ?? "a signal"}` : undefined });
  }
  if (code !== 0) console.log(fs.readFileSync(logOf(journal), "utf8"));
  console.log(linesFor(part, journal));
}

/** Gives the number of failures, among which are the tests that have no result. */
function summarize(journals: Map<Part, string>, commit: string): number {
  let [passed, failed, notRun] = [0, 0, 0];
  console.log(`\nThe full set on ${commit}, with seed ${SEED}:`);
  for (const [part, journal] of journals) {
    console.log(linesFor(part, journal));
    const result = resultOf(part, journal);
    passed += result.passed;
    failed += result.failures.length + result.notRun;
    notRun += result.notRun;
  }
  if (notRun > 0) console.log(`Tests with no result count as failed: ${notRun}.`);
  console.log(`${passed} passed, ${failed} failed`);
  return failed;
}

async function main(pattern: string): Promise<number> {
  const [jobs, most] = [setting("FAULTS_JOBS", 1, 3), setting("FAULTS_PARTS", 0, Infinity)];
  fs.mkdirSync(FOLDER, { recursive: true });
  const commit = currentCommit();
  const journals = new Map((await listParts(pattern)).map((part) => [part, journalOf(part)]));
  const left = () => [...journals].filter(([part, journal]) => !resultOf(part, journal).ended);
  const report = () =>
    console.log(`${journals.size - left().length} of ${journals.size} parts have ended on ${commit}`);
  report();
  setInterval(report, REPORT_EVERY_MS).unref();

  // The parts with a rig are the long ones, so the others fill the gaps at the end.
  const queue = left()
    .sort(([one], [other]) => Number(other.needsRig) - Number(one.needsRig))
    .slice(0, most)
    .values();
  async function runLane() {
    for (const [part, journal] of queue) {
      if (!interruption.signal.aborted && journalOf(part) === journal) await run(part, journal, commit);
    }
  }
  await Promise.all(Array.from({ length: jobs }, runLane));
  return summarize(journals, commit) > 0 ? 1 : 0;
}

main(process.argv[2]).then(
  (code) => (process.exitCode = code),
  (error) => {
    console.error(error.message);
    interruption.abort();
    process.exitCode = 2;
  },
);
