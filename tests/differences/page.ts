import path from "node:path";
import { format, resolveConfig } from "prettier";
import { DEFAULT_SAIL_VERSION } from "../../provider/model/versions";
import { CHECKOUT } from "../support/pulumi";

export const PAGE = "docs/reference/spark-differences.md";

export interface Outcome {
  name: string;
  /** The digest of the case's code. */
  code: string;
  spark: string | null;
  sail: string;
  /** The index of the entry of listed.py that explains a difference. */
  listed: number | null;
  /** Sail's answer with that entry's workaround. */
  workaround: string | null;
  /** The first line of each error that Sail gave. */
  errors: string[];
}

export interface Report {
  outcomes: Outcome[];
  listed: { section: string; what: string; advice: string; hasWorkaround: boolean }[];
}

function cell(answer: string) {
  const refusal = /^refused \((.*?)\)/.exec(answer);
  if (refusal) return `refused: \`${refusal[1]}\``;
  const failure = /^error(?:, leaving (.*))?$/.exec(answer);
  if (failure) return failure[1] ? `error, leaving ${cell(failure[1])}` : "error";
  return /^(ok|no rows|nothing readable)$/.test(answer) ? answer : `\`${answer.replaceAll("|", "\\|")}\``;
}

function table({ listed, outcomes }: Report, section: string) {
  const rows = listed.flatMap((entry, index) => {
    const example = outcomes.find((outcome) => outcome.listed === index);
    if (entry.section !== section || !example) return [];
    const advice = `${entry.advice}${entry.hasWorkaround ? "" : " †"}`;
    return [`| ${entry.what} | ${cell(example.spark ?? "")} | ${cell(example.sail)} | ${advice} |`];
  });
  return [`## ${section}\n`, "| Difference | Spark | Sail | What to do |", "|-|-|-|-|", ...rows].join("\n");
}

/** The page of differences, with the answers to each one's first case as its example. */
export async function page(report: Report, sparkVersion: string) {
  const { outcomes, listed } = report;
  const same = outcomes.filter(({ sail, spark }) => sail === spark).length;
  const sections = [...new Set(listed.map(({ section }) => section))];
  const draft = `<!-- Generated from tests/differences. Do not edit. -->

# Where Sail is not Spark

The same ${outcomes.length} cases ran on Apache Spark ${sparkVersion}, with Delta Lake and Iceberg, and on a laptop's profile with Sail
${DEFAULT_SAIL_VERSION}. Both were reached through Spark Connect. ${same} gave the same answer, and this page covers the rest. The cases look for
trouble, so that share says little about a typical job. They do not cover streaming, S3, Glue or cluster mode.

The Spark and Sail columns show one case's answers, with \`;\` between rows. In most writes the target holds \`1 a; 2 b\`, the new data is
\`3 b\`, and the answer is what the target holds afterwards. The tests run each workaround and check that it gives Spark's answer, unless it
is marked †. A profile with \`allowUnsafeWrites: true\` refuses nothing.

${sections.map((section) => table(report, section)).join("\n\n")}

## What Spark Connect lacks

\`spark.sparkContext\`, \`df.rdd\` and \`.master(…)\` fail on both engines, because a profile is reached through Spark Connect. Use
DataFrames, with \`mapInPandas\` for code that works on partitions, and remove \`.master(…)\` from the session's builder.

## Running the cases

\`\`\`sh
scripts/with-tools mocha tests/differences/differences.test.ts    # compares a profile with Spark's recorded answers
scripts/with-tools scripts/record-spark                           # records Spark's answers to new cases; needs Java 17 or 21
\`\`\`

The cases are in \`tests/differences/cases\`. The test fails when a difference appears, changes or disappears. Edit \`listed.py\` to match, then
run the test with \`UPDATE_DIFFERENCES=1\` to rewrite \`sail.json\` and this page. To record all of Spark's answers again, delete \`spark.json\` first.
`;
  const filepath = path.join(CHECKOUT, PAGE);
  return format(draft, { ...(await resolveConfig(filepath)), filepath });
}
