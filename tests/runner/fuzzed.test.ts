// These need Python, so they are not among the *.fuzz.test.ts files, which need only Node.
import { expect } from "expect";
import * as fc from "fast-check";
import { faultSuite } from "../faults/support/seed";
import { entries, fileOf, requirementsIn } from "../model/libraries/requirements-files";
import { askRunner, attempt, near, runs } from "../support/fuzz";

faultSuite("fuzzed requirements files", () => {
  it("that pass a preview are read alike by the runner, which crashes on none", async () => {
    const files = await fc.sample(
      near(entries.map(fileOf)).map((file) => file.toWellFormed()),
      runs(200),
    );
    const answers = askRunner(
      `from pulumi_sail_runner.libraries.requirements import Failure, read_requirements
def read(file):
    try:
        return [each.text for each in read_requirements(file.encode(), "s3://acme-lake/r.txt")]
    except Failure:
        return None
answers = list(map(read, cases))`,
      files,
    );
    const spaced = (texts) => texts?.map((text) => text.replace(/\s+/g, " "));
    const compared = files
      .map((file, index) => ({
        file,
        preview: spaced(attempt(() => requirementsIn(file))),
        runner: spaced(answers[index]),
      }))
      .filter(({ preview }) => preview);

    expect(compared.length).toBeGreaterThan(files.length / 10);
    expect(
      compared.filter(({ preview, runner }) => JSON.stringify(preview) !== JSON.stringify(runner)).slice(0, 12),
    ).toEqual([]);
  });
});

faultSuite("fuzzed SQL", () => {
  it("is split at the semicolons between statements, and at none inside them", async () => {
    const inner = fc.string({ unit: fc.constantFrom(";", " ", "a", "\n", "--", "é", "`") });
    const piece = fc.oneof(
      inner.map((text) => `'${text}\\';"'`),
      inner.map((text) => `"${text}'/*"`),
      inner.map((text) => `r'${text}\\'`),
      inner.map((text) => `\`${text.replaceAll("`", "``")}\``),
      inner.map((text) => `/* ' /* ${text} */ ; */ 1`),
      inner.map((text) => `-- ' ${text.replaceAll("\n", "")}\n1`),
    );
    const statement = fc.array(piece, { maxLength: 3 }).map((pieces) => ["select", ...pieces].join(" "));
    const scripts = await fc.sample(
      fc.tuple(fc.array(statement, { maxLength: 3 }), fc.constantFrom(";", ";\n", " ; -- x;\n;")),
      runs(),
    );
    const answers = askRunner(
      "from pulumi_sail_runner.job.sql_text import statements\nanswers = [[text for _, text in statements(sql)] for sql in cases]",
      scripts.map(([statements, joint]) => statements.join(joint)),
    );

    scripts.forEach(([statements], index) => expect(answers[index]).toEqual(statements));
  });
});
