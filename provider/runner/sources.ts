import fs from "node:fs";
import path from "node:path";

/**
 * The runner's Python and the stock lock, by file name, to be written into one folder. Each name starts with `sail_` and is a valid key
 * of a Secret. The gateway's bundle has no files beside it, so the build puts the texts in place of this module.
 */
export function runnerSources(): Readonly<Record<string, string>> {
  const folder = path.join(__dirname, "python");
  const names = fs.readdirSync(folder).filter((name) => /\.(py|txt)$/.test(name));
  return Object.fromEntries(names.sort().map((name) => [name, fs.readFileSync(path.join(folder, name), "utf8")]));
}
