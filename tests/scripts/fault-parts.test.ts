import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { CHECKOUT, run, succeed } from "../support/pulumi";
import { scratchFolder } from "../support/setup";

const TSX = require.resolve("tsx/cjs");

/** Its test notes that it ran, and then does what `MISHAP` says. */
const suite = (name: string) => `
const { tryEach } = require(${JSON.stringify(path.join(CHECKOUT, "tests/faults/support/seed.ts"))});
describe("${name}", () => it("holds", async () => {
  require("node:fs").appendFileSync(process.env.RUNS, "${name} ");
  await tryEach([{ title: "first" }, { title: "second" }], 1, async ({ title }) => {
    if (!process.env.MISHAP) return;
    if (title === "first") throw new Error("A case fails.");
    process.kill(process.ppid, "SIGTERM");
    await new Promise((resolve) => setTimeout(resolve, 600_000));
  });
}));`;

describe("the full fault set's runner", () => {
  const [cwd, cache] = [scratchFolder("checkout"), scratchFolder("cache")];

  function write(name: string, text: string) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), text);
  }

  /** The exit code, the last line, and the suites that ran. */
  async function faults(more = {}) {
    const RUNS = path.join(cache, "runs");
    fs.writeFileSync(RUNS, "");
    const env = { ...process.env, XDG_CACHE_HOME: cache, FAULTS_JOBS: "1", FAULTS_SEED: "1", RUNS, ...more };
    const args = ["--require", TSX, path.join(CHECKOUT, "tests/faults/parts/main.ts"), "tests/*.fuzz.test.ts"];
    const { code, output } = await run("node", args, { cwd, env });
    return [code, output.trim().split("\n").at(-1), fs.readFileSync(RUNS, "utf8").trim()];
  }

  before(async () => {
    write(".mocharc.json", JSON.stringify({ require: [TSX, "./tests/support/setup.ts"], timeout: 0 }));
    write("tests/support/setup.ts", "");
    for (const name of ["one", "two"]) write(`tests/${name}.fuzz.test.ts`, suite(name));
    await succeed("git", ["init", "--quiet"], { cwd });
    const author = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "commit.gpgSign=false"];
    await succeed("git", [...author, "commit", "--allow-empty", "--message=Start"], { cwd });
  });

  it("goes on after an interruption, and never takes back a failure that came before it", async () => {
    expect(await faults({ MISHAP: "yes" })).toEqual([1, "0 passed, 2 failed", "one"]);
    expect(await faults()).toEqual([1, "1 passed, 1 failed", "one two"]);
  });

  it("keeps results over a change to docs, and not over one to the test, the source or the seed", async () => {
    write("docs/page.md", "Text");
    write("tests/one.fuzz.test.ts", `${suite("one")} // Mended.`);
    expect(await faults()).toEqual([0, "2 passed, 0 failed", "one"]);

    const nothingKnown = [1, "0 passed, 2 failed", ""];
    expect(await faults({ FAULTS_PARTS: "0", FAULTS_SEED: "2" })).toEqual(nothingKnown);
    write("provider/index.ts", "");
    expect(await faults({ FAULTS_PARTS: "0" })).toEqual(nothingKnown);
  });
});
