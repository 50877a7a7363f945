import fs from "node:fs";
import path from "node:path";
import { CHECKOUT } from "./pulumi";

export function readProjectFile(name: string) {
  return fs.readFileSync(path.join(CHECKOUT, name), "utf8");
}

/** The text of a page's code block in a language: the first, or the first that holds `marker`. */
export function codeBlock(page: string, language: string, marker = "") {
  const blocks = [...readProjectFile(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms"))];
  const block = blocks.map((match) => match[1]).find((text) => text.includes(marker));
  if (block === undefined) throw new Error(`${page} has no ${language} block with "${marker}".`);
  return block;
}
