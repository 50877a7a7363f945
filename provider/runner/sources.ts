import fs from "node:fs";
import path from "node:path";

/**
 * The runner's Python and the stock lock, by their paths in the folder that they are to be written into.
 * The gateway's bundle has no files beside it, so the build puts the texts in place of this module.
 */
export function runnerSources(): Readonly<Record<string, string>> {
  const folder = path.join(__dirname, "python");
  const names = fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(py|txt)$/.test(name));
  return Object.fromEntries(names.sort().map((name) => [name, fs.readFileSync(path.join(folder, name), "utf8")]));
}
