// Rewrites the lock of the packages that every runtime has, with the newest versions that work together:
//
//     scripts/with-tools tsx scripts/lock-stock.ts
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { DEFAULT_SAIL_VERSION, providedPackages } from "../provider/model/versions";
import { MARIMO_REQUIREMENT, STOCK_LOCK } from "../provider/runner/contract";

const LOCK = path.join(__dirname, "..", "provider", "runner", "python", STOCK_LOCK);
const HEADER = "# The versions of a runtime's own packages. scripts/lock-stock.ts writes this file.\n";

/** The runner's libraries/stock.py names the newest of these too. */
const PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"] as const;
const PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-apple-darwin", "aarch64-apple-darwin"];

/** The client is published only as source. No other package may need a compiler. */
const WHEELS_ONLY = ["--only-binary", ":all:", "--no-binary", "pyspark-client"];

function resolve(requirements: string[], ...options: string[]): string {
  return execFileSync("uv", ["pip", "compile", "-", "-q", "--no-header", "--no-annotate", ...WHEELS_ONLY, ...options], {
    input: requirements.join("\n"),
    encoding: "utf8",
    env: { ...process.env, MACOSX_DEPLOYMENT_TARGET: "14.0" },
  });
}

const universal = ["--universal", "--python-version", PYTHONS[0]];
// s3fs needs aiobotocore, which takes only a few versions of botocore, and seldom the newest.
const boto3 = /^boto3==\S+/m.exec(resolve(["aiobotocore", "boto3"], ...universal)) ?? [];
// pyspark.pandas 4.1 does not work with pandas 3.
const stock = [...providedPackages(DEFAULT_SAIL_VERSION), MARIMO_REQUIREMENT, ...boto3, "pandas<3"];
const lock = resolve(stock, ...universal);

// A universal resolution does not look for each machine's wheels.
for (const python of PYTHONS) {
  for (const platform of PLATFORMS) {
    console.log(`Checking Python ${python} on ${platform}`);
    resolve([lock], "--python-version", python, "--python-platform", platform);
  }
}
fs.writeFileSync(LOCK, HEADER + lock);
