// Mocha's spec reporter, which also saves the counts for the closing line of scripts/test.
const fs = require("node:fs");
const { reporters } = require("mocha");

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once("end", () => {
      const { passes, failures, pending } = runner.stats;
      fs.appendFileSync(options.reporterOptions.counts, `${passes} ${failures + pending}\n`);
    });
  }
};
