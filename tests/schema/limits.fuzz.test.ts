// Each limit that docs/reference/limits.md states: the most that passes, and one more.
import { expect } from "expect";
import { descriptions } from "../../provider/resources";
import { checkRequirementsFile } from "../../provider/model/libraries/requirements";
import { readProjectFile } from "../support/docs";
import { check, CLUSTER } from "../support/fuzz";

const page = () => readProjectFile("docs/reference/limits.md");
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const nested = (depth) => many(depth, () => 0).reduce((inner) => [inner], "x");
const template = (json) => ({ env: { CONFIG: { json } } });
const said = (kind, inputs) => check(kind, inputs).problems.map(({ field, problem }) => `${field}: ${problem}`);

/** Every list and map among a resource's inputs, as its path and the most entries that it takes. */
function countsIn(field, path) {
  if (field.type === "either") return countsIn(field.object, path);
  if (field.type === "object") {
    return field.inline
      ? []
      : Object.entries(field.fields).flatMap(([key, each]) => countsIn(each, path ? `${path}.${key}` : key));
  }
  if (field.type !== "list" && field.type !== "map") return [];
  const inner = field.items ?? field.values;
  return inner.choices ? [] : [[path, field.max], ...countsIn(inner, `${path}[]`)];
}

describe("the limits", () => {
  for (const [what, stated, most, kind, inputsOf, refusal] of [
    ["a name", "255", 255, "profile", (size) => ({ name: "n".repeat(size) }), /^name: A name has 1 to 255/],
    ["a text", "65,536", 65_536, "secret", (size) => ({ value: "v".repeat(size) }), /^value: The text is too long/],
    [
      "a value in bytes",
      "120 KiB",
      40_960,
      "secret",
      (size) => ({ value: "€".repeat(size) }),
      /^value: .*over 120 KiB/,
    ],
    [
      "a template",
      "128 KiB",
      131_065,
      "profile",
      (size) => template(["t".repeat(size)]),
      /^env\.CONFIG\.json: .*over 128 KiB/,
    ],
    ["nesting", "256 levels", 254, "profile", (depth) => template(nested(depth)), /^env\.CONFIG\.json: .*256 levels/],
    [
      "an S3 key",
      "1,024 bytes",
      512,
      "target",
      (size) => ({ uri: `s3://acme/${"é".repeat(size)}` }),
      /^uri: .*1024 bytes/,
    ],
    [
      "a requirement",
      "1,024",
      1024,
      "profile",
      (size) => ({ libraries: { pypi: ["p".repeat(size)] } }),
      /^libraries\.pypi\[0\]: /,
    ],
    ["an image's name", "512", 512, "profile", (size) => ({ image: "i".repeat(size) }), /^image: /],
    ["an id", "4,096", 4084, "profile", (size) => ({ clusterId: `local:/${"d".repeat(size)}:main` }), /^clusterId: /],
    [
      "all inputs",
      "256 KiB",
      4,
      "profile",
      (count) => ({ env: Object.fromEntries(many(count, (index) => [`V${index}`, "v".repeat(65_000)])) }),
      /more than 256 KiB/,
    ],
  ]) {
    it(`hold ${what} to ${stated}`, () => {
      expect(said(kind, inputsOf(most))).toEqual([]);
      expect(said(kind, inputsOf(most + 1))).toEqual([expect.stringMatching(refusal)]);
      expect(page()).toContain(stated);
    });
  }

  it("on the entries of each list and map are those in the docs", () => {
    const rows = [...page().matchAll(/^\| (`.*`) +\| ([\d,]+) +\|$/gm)];
    const stated = rows.flatMap(([, paths, most]) =>
      paths.split(", ").map((path) => `${path} ${most.replace(",", "")}`),
    );
    const actual = Object.values(descriptions).flatMap(({ inputs }) => countsIn(inputs, ""));

    expect(new Set(stated)).toEqual(new Set(actual.map(([path, most]) => `\`${path}\` ${most}`)));
    expect(said("profile", { dataTargets: many(500, (index) => `${CLUSTER}/target/t${index}`) })).toEqual([]);
    expect(said("profile", { dataTargets: many(501, (index) => `${CLUSTER}/target/t${index}`) })).toEqual([
      "dataTargets: There are too many entries.",
    ]);
  });

  it("refuse a file of too many requirements, or too large, before any line of it is parsed", () => {
    expect(() => checkRequirementsFile("!\n".repeat(5000))).toThrow(/^Line 1: .*\nLine 20: [^\n]*$/s);
    expect(() => checkRequirementsFile("!\n".repeat(5001))).toThrow(/^This has more than 5000 requirements/);
    expect(checkRequirementsFile("#".repeat(8 * 2 ** 20))).toHaveLength(8 * 2 ** 20);
    expect(() => checkRequirementsFile("#".repeat(8 * 2 ** 20 + 1), "big.txt")).toThrow(/^"big.txt" has .* 8 MiB/);
  });

  it("refuse what has no end after reading only a bounded part of it", () => {
    let reads = 0;
    const doubled = many(60, () => 0).reduce(
      (inner) => new Proxy([inner, inner], { get: (list, key) => (reads++, list[key]) }),
      1,
    );
    const loop = {};
    loop.self = loop;

    expect(said("profile", template(doubled))).toEqual([expect.stringContaining("more than 256 KiB")]);
    expect(reads).toBeLessThan(10_000_000);
    expect(said("profile", template(loop))).toEqual([expect.stringMatching(/^env\.CONFIG\.json: .*holds itself/)]);
    expect(said("profile", { executionMode: loop })).toEqual([expect.stringMatching(/^executionMode.*holds itself/)]);
    expect(said("profile", template(nested(100_000)))).toHaveLength(1);
  });

  it("report the first hundred problems, and count the rest", () => {
    const problems = said("profile", Object.fromEntries(many(5000, (index) => [`stray${index}`, 1])));
    expect([problems.length, problems.at(-1)]).toEqual([101, expect.stringContaining("There are 4900 more problems")]);
  });
});

describe("what fuzzing found", () => {
  const pypi = (entry) => ({ libraries: { pypi: [entry] } });
  const holed = ["a", "b", "c"];
  Reflect.deleteProperty(holed, 1);

  for (const [what, inputs, refusal] of [
    ["a hole in a list", { libraries: { pypi: holed } }, /^libraries\.pypi\[1\]: This is empty/],
    ["a bigint for a choice", { executionMode: 1n }, /^executionMode: "1" is not one of the choices/],
    ["a bigint in a template", template({ rows: [1n] }), /^env\.CONFIG\.json\.rows\[0\]: JSON cannot hold a bigint/],
    ["NaN in a template", template({ share: 0 / 0 }), /^env\.CONFIG\.json\.share: JSON cannot hold NaN/],
    ["a Map in a template", template([new Map([["a", 1]])]), /JSON cannot hold a Map/],
    ["half an emoji", { env: { A: "🚢".slice(0, 1) } }, /^env\.A: .*half of a Unicode character/],
    ["a registry with no such port", { image: "example.com:65536/sail" }, /^image: /],
    ["a comment with no space before it", pypi("httpx#pinned"), /not a Python requirement/],
    ["a version in npm's way", pypi("httpx@0.28.1"), /not a Python requirement/],
    ["a file in place of a package", pypi("requirements.txt"), /not a Python requirement/],
    ["a bad marker after a URL", pypi("a @ https://example.com/a.whl ; linux"), /not a Python requirement/],
    ["a byte order mark in place of a space", { libraries: { requirements: "a\ufeff# why" } }, /Line 1: /],
    ["a hash with a slip in it", { libraries: { requirements: "a==1 --hash=sha256:0a.0" } }, /Line 1: /],
  ]) {
    it(`is refused: ${what}`, () => expect(said("profile", inputs)).toEqual([expect.stringMatching(refusal)]));
  }

  it("is taken: arbitrary equality, in a version or a marker", () => {
    for (const entry of ["a[b]===1; python_version>'3'", "a === nightly", "a(===1.0+x,<2)", "a; os_name==='posix'"]) {
      expect(check("profile", pypi(entry))).toMatchObject({ problems: [], inputs: pypi(entry) });
    }
    for (const entry of ["a====1", "a===", "pyspark===4.1"]) expect(said("profile", pypi(entry))).toHaveLength(1);
  });

  it("is taken: a marker after a URL, a # in a URL or a marker, a path, and a date in a template", () => {
    expect(said("profile", pypi('a @ https://example.com/a.whl#sha256=0a ; sys_platform == "linux"'))).toEqual([]);
    expect(said("profile", pypi('a; "#1" in platform_version'))).toEqual([]);
    expect(said("profile", { image: "acme/sail:1", ...pypi("a @ /opt/wheels/a-1-py3-none-any.whl") })).toEqual([]);
    expect(said("profile", template({ since: new Date(0) }))).toEqual([]);
  });
});
