import fs from "node:fs";
import path from "node:path";
import { CHECKOUT } from "./pulumi";

export function readProjectFile(name: string) {
  return fs.readFileSync(path.join(CHECKOUT, name), "utf8");
}

/** The code blocks of some Markdown, in order. */
export function codeBlocksIn(markdown: string) {
  return [...markdown.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(([, language, text]) => ({ language, text }));
}

/** The text of a page's code block in a language: the first, or the first that holds `marker`. */
export function codeBlock(page: string, language: string, marker = "") {
  const block = codeBlocksIn(readProjectFile(page)).find(
    (each) => each.language === language && each.text.includes(marker),
  );
  if (!block) throw new Error(`${page} has no ${language} block with "${marker}".`);
  return block.text;
}

/** The text before (`-`) or after (`+`) a diff. */
export function sideOf(diff: string, sign: "-" | "+") {
  const lines = diff.split("\n").filter((line) => line.startsWith(sign) || line.startsWith(" "));
  return lines.map((line) => line.slice(1)).join("\n");
}
