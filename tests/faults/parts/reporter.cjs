// Mocha's spec reporter, which also adds each result to a journal at once, so that an interruption loses no failure.
const fs = require("node:fs");
const path = require("node:path");
const { reporters } = require("mocha");

const partOf = (item) => item && (item.part ?? partOf(item.parent));

/** The files under tests/ that these modules are, or import. */
function sourcesOf(...files) {
  const modules = new Set(files.map((file) => require.cache[file]));
  const isOurs = ({ filename }) => path.relative(".", filename).startsWith("tests/");
  for (const { children } of modules) for (const child of children.filter(isOurs)) modules.add(child);
  return [...modules].map(({ filename }) => path.relative(".", filename));
}

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const note = (entry) => fs.appendFileSync(options.reporterOptions.journal, `\n${JSON.stringify(entry)}`);
    const noteFailure = (test) => note({ failed: test.fullTitle() });
    const setup = path.resolve("tests/support/setup.ts");
    const files = runner.suite.suites.map(({ file }) => [path.relative(".", file), sourcesOf(file, setup)]);
    note({ sources: Object.fromEntries(files) });
    runner.on("pass", (test) =>
      note({ passed: test.fullTitle(), file: path.relative(".", test.file), part: partOf(test) }),
    );
    runner.on("fail", noteFailure);
    // `tryEach` goes on with the other cases, so its test fails only later.
    process.on("caseFailed", () => noteFailure(runner.currentRunnable));
  }
};
