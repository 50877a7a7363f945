import { expect } from "expect";
import * as fc from "fast-check";
import { requirementLines } from "../../../provider/model/libraries/requirement-lines";
import {
  checkLibraryName,
  checkRequirementsFile,
  decodeText,
  parseRequirement,
  withoutHashes,
} from "../../../provider/model/libraries/requirements";
import { faultSuite } from "../../faults/support/seed";
import { anyText, askRunner, attempt, forAccepted, near, runs } from "../../support/fuzz";

const joined = (...parts) => fc.tuple(...parts).map((all) => all.join(""));
const requirement = joined(
  fc.constantFrom("httpx", "a", "Zope.Interface", "typing_extensions", "py-spark"),
  fc.constantFrom("", "[parquet]", " [a, b]"),
  fc.constantFrom(
    "",
    "==0.28.1",
    " >= 2.2, <3",
    "~=1.4",
    "===1.0",
    "==1.*",
    "(!=1!2.0rc1)",
    "==2.1+cpu",
    " @ https://example.com/a.whl ",
  ),
  fc.constantFrom("", "", '; python_version >= "3.10"', ";(os_name=='posix' or extra == 'a')"),
).map((text) => text.trim());

const HASH = `--hash=sha256:${"0a".repeat(32)}`;
const layout = fc.record({
  before: fc.constantFrom("", "\n", "# a comment, with a \\ and a ; in it\n", "  "),
  after: fc.constantFrom("", "  # via -r base.in", ` ${HASH}`, ` \\\n    ${HASH} \\\n    ${HASH}\n    # via a`),
});
const entries = fc.array(fc.tuple(requirement, layout), { minLength: 1, maxLength: 3 });
const fileOf = (all) => all.map(([text, { before, after }]) => before + text + after).join("\n");
const requirementsIn = (file) =>
  requirementLines(checkRequirementsFile(file, "r.txt")).map(({ text }) => withoutHashes(text));

faultSuite("fuzzed requirements", () => {
  it("are one line that no installer takes for an option", async () => {
    await forAccepted(
      near(requirement),
      parseRequirement,
      ({ name }, text) => {
        expect(text).toMatch(/^[\t -~]+$/);
        expect(text.replace(/\s#.*/, "")).not.toMatch(/(^|\s)--?[a-z]/);
        expect(text.trim().startsWith(name)).toBe(true);
      },
      300,
    );
  });

  it("are found in a file whatever its comments, hashes, line endings and encoding", async () => {
    const encodings = [
      (text) => Buffer.from(text),
      (text) => Buffer.from(`\ufeff${text}`),
      (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
      (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    ];
    await fc.assert(
      fc.property(
        entries,
        fc.constantFrom("\n", "\r\n", "\r"),
        fc.constantFrom(...encodings),
        (all, ending, encode) => {
          const content = encode(fileOf(all).replaceAll("\n", ending));
          expect(requirementsIn(decodeText(content))).toEqual(all.map(([text]) => text));
        },
      ),
      runs(100),
    );
  });

  it("that pass a preview are read alike by the runner, which crashes on none", async () => {
    const files = await fc.sample(
      near(entries.map(fileOf)).map((file) => file.toWellFormed()),
      runs(200),
    );
    const answers = askRunner(
      `from sail_requirements import Failure, read_requirements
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

  it("in a wheel's name, or in any text at all, never crash the check", async () => {
    const wheel = fc.constantFrom("acme-1.0-py3-none-any", "acme-1.0-1-cp310-abi3-manylinux_2_17_x86_64");
    await fc.assert(
      fc.property(fc.oneof(near(wheel), anyText), (text) => {
        attempt(() => checkLibraryName(`${text}.whl`));
        attempt(() => checkRequirementsFile(text));
      }),
      runs(200),
    );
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
      "from sail_sql_text import statements\nanswers = [[text for _, text in statements(sql)] for sql in cases]",
      scripts.map(([statements, joint]) => statements.join(joint)),
    );

    scripts.forEach(([statements], index) => expect(answers[index]).toEqual(statements));
  });
});
