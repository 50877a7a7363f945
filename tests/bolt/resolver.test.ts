import path from "node:path";
import { expect } from "expect";
import * as fc from "fast-check";
import { BoltProject } from "../../provider/cli/commands/bolt/project";
import { succeed } from "../support/pulumi";
import { folderWith } from "../support/jobs";

const SEED = Number(process.env.SEED ?? 6);
const LAYOUTS = 1500;

/** Asks bolt itself about each layout, and whether it could import the session that it chose. */
const ASK_BOLT = `
import importlib.util, json, os
from bolt_pipeliner.config import load_config
from bolt_pipeliner.sessions.profiles import resolve_spark_profile

def ask(config, variable=None):
    os.environ.pop("BOLT_SPARK_PROFILE", None)
    if variable is not None:
        os.environ["BOLT_SPARK_PROFILE"] = variable
    try:
        found = resolve_spark_profile(config, load_config(config))
    except Exception:
        return "unreadable"
    try:
        starts = importlib.util.find_spec(f"bolt_pipeliner.sessions.{found.profile}") is not None
    except ImportError:
        starts = False
    file = found.path and os.path.normpath(found.path)
    return {"file": file, "target": found.profile, "sparkConfig": found.spark_config, "starts": starts}

print(json.dumps([ask(**layout) for layout in json.load(open("layouts.json"))]))
`;

const oneOf = (...values) => fc.constantFrom(...values);
const mostly = (common, rare) => fc.oneof({ weight: 12, arbitrary: common }, { weight: 1, arbitrary: rare });
const onWindows = (text) =>
  fc.tuple(text, fc.boolean()).map(([each, crlf]) => (crlf ? each.replaceAll("\n", "\r\n") : each));
const withMark = (text) =>
  mostly(
    text,
    text.map((each) => `\uFEFF${each}`),
  );

const NAMES = [
  "local",
  "etl",
  "prod",
  "databricks",
  "a.b",
  "y",
  "1.1",
  "1.10",
  "8",
  "True",
  ".hidden",
  "é x",
  "sub/etl",
];
const SETTINGS = [
  '"spark.sql.shuffle.partitions" = 1_000',
  "'spark.sql.ansi.enabled' = true # a comment",
  '"spark.memory.fraction" = 1.0',
  "spark.executor.memory = '2g'",
  "spark.executor.cores = 2",
  '"spark.app.name" = """a\n# b\n[runtime]\n"""',
  '"spark.jars" = [\n  "a", "it\'s", 1.5e-7, false,\n]',
  "big = 9007199254740993",
  "since = 2026-01-02",
  "at = 2026-01-02T03:04:05Z",
  "huge = 1e16",
];

const target = oneOf('"local"', "'local'", '"databricks"', '"k8s"', '"Local"', '""', "false", "true", "0", "7", "[]");
const runtime = fc.oneof(
  oneOf("", "[runtime]\n", 'runtime = "local"\n', '[[runtime]]\ntarget = "local"\n', 'target = "local"\n'),
  target.chain((value) =>
    oneOf(`[runtime]\ntarget = ${value}\n`, `runtime.target = ${value}\n`, `runtime = { target = ${value} }\n`),
  ),
  fc.constant('[runtime]\ntarget = "local"\n'),
);
const spark = fc.subarray(SETTINGS).map((lines) => (lines.length > 0 ? `[spark]\n${lines.join("\n")}\n` : ""));
const toml = withMark(
  onWindows(
    mostly(
      fc.tuple(runtime, spark).map((parts) => parts.join("")),
      oneOf("[runtime\n", "a = 1\na = 2\n", "a = local\n"),
    ),
  ),
);

const entry = fc.tuple(
  fc.oneof(oneOf("local", "etl"), oneOf(...NAMES)),
  mostly(oneOf(".toml"), oneOf(".TOML", ".toml/", ".toml.bak")),
  toml,
);
const value = fc.oneof(
  oneOf(...NAMES),
  oneOf(
    '"1.10"',
    "!!str no",
    "no",
    "yes",
    "off",
    "010",
    "0x8",
    "0",
    "0.0",
    "~",
    "",
    '""',
    "[]",
    "[etl]",
    "etl.toml",
    "../spark/etl",
  ),
);
const config = withMark(
  onWindows(
    fc.oneof(
      mostly(
        oneOf("", "# nothing\n", "configs: {}\n", "configs:\n  schema: a\n", "spark_profile: etl\n"),
        oneOf("configs:\n", "- a\n", "configs: [\n", "a: *b\n"),
      ),
      value.chain((text) =>
        oneOf(
          `configs:\n  spark_profile: ${text}\n`,
          `configs:\n  spark_profile: prod\n  spark_profile: ${text}\n`,
          `a: &a\n  spark_profile: ${text}\nb: &b\n  spark_profile: prod\nconfigs:\n  <<: [*a, *b]\n`,
          `a: &a\n  spark_profile: prod\nconfigs:\n  spark_profile: ${text}\n  <<: *a\n`,
        ),
      ),
    ),
  ),
);
const layout = fc.record({
  config,
  entries: fc.uniqueArray(entry, { maxLength: 4, selector: ([name]) => name }),
  variable: fc.oneof(oneOf(undefined), oneOf(undefined, ""), oneOf("etl", "local", ...NAMES)),
});

const NO_SESSION = /^bolt\.(missing_file|missing_target|placeholder_target|unknown_target)$/;

function askOurs({ config, variable }, rules: Set<string>) {
  try {
    const { file = null, target, sparkConfig, findings, rule } = new BoltProject(config).review(variable);
    if (findings.some(({ code }) => code === "bolt.encoding")) return "unreadable";
    rules.add(rule);
    return {
      file,
      target,
      sparkConfig,
      starts: !findings.some(({ code, level }) => level === "error" && NO_SESSION.test(code)),
    };
  } catch (error) {
    if (error.code === "bolt.invalid") return "unreadable";
    throw error;
  }
}

describe("the resolver of bolt's profiles", () => {
  it(`agrees with bolt's own on ${LAYOUTS} layouts, with the seed ${SEED}`, async () => {
    const samples = await fc.sample(layout, { seed: SEED, numRuns: LAYOUTS });
    const layouts = samples.map(({ config, entries, variable }) => {
      const files = Object.fromEntries(entries.map(([name, ending, text]) => [`configs/spark/${name}${ending}`, text]));
      return {
        config: path.join(folderWith({ ...files, "configs/etl_config.yaml": config }), "configs/etl_config.yaml"),
        variable,
      };
    });
    const cwd = folderWith({ "layouts.json": JSON.stringify(layouts) });
    const bolts = JSON.parse((await succeed("python", ["-c", ASK_BOLT], { cwd })).stdout);

    const rules = new Set<string>();
    for (const [index, sample] of samples.entries()) {
      expect({ sample, answer: askOurs(layouts[index], rules) }).toEqual({ sample, answer: bolts[index] });
    }
    expect([...rules].sort()).toEqual(["config", "default", "environment", "local", "only"]);
    expect(bolts.filter(({ file }) => file).length).toBeGreaterThan(LAYOUTS / 5);
  });
});
