// Mocha's spec reporter, which also shows each retry, and saves the counts for the closing line of scripts/test.
const fs = require("node:fs");
const { reporters } = require("mocha");

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    // A test that passes the second time has still found a race, in itself or in the product.
    runner.on("retry", (test, error) =>
      console.log(`  FAILED ONCE, trying again: ${test.fullTitle()}\n${error.stack}`),
    );
    runner.once("end", () => {
      const { passes, failures, pending } = runner.stats;
      fs.appendFileSync(options.reporterOptions.counts, `${passes} ${failures + pending}\n`);
    });
  }
};
