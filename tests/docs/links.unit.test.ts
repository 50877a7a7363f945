import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { readProjectFile } from "../support/docs";
import { CHECKOUT } from "../support/pulumi";

const filesLike = (...patterns: string[]) => fs.globSync(patterns, { cwd: CHECKOUT });
const exists = (file: string) => fs.existsSync(path.join(CHECKOUT, file));
const proseOf = (page: string) => readProjectFile(page).replace(/^```.*?^```$/gms, "");

/** A page's relative links, each with its file's path from the root of the checkout. */
function linksOf(page: string) {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
    page,
    file: target ? path.join(path.dirname(page), target) : page,
    anchor,
  }));
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string) {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

describe("the README and the docs", () => {
  const pages = filesLike("README.md", "docs/**/*.md");
  const links = pages.flatMap(linksOf);

  it("have no link to a page or file that is missing", () => {
    expect(links.length).toBeGreaterThan(10);
    expect(links.filter(({ file }) => !exists(file))).toEqual([]);
  });

  it("have no link to a heading that is missing", () => {
    const toHeadings = links.filter(({ file, anchor }) => anchor !== undefined && exists(file));
    expect(toHeadings.length).toBeGreaterThan(10);
    expect(toHeadings.filter(({ file, anchor }) => !anchorsOf(file).includes(anchor))).toEqual([]);
  });

  it("have no page that cannot be reached from the README", () => {
    const reached = new Set(["README.md"]);
    for (const page of reached) {
      for (const link of links) if (link.page === page) reached.add(link.file);
    }
    expect(pages.filter((page) => !reached.has(page))).toEqual([]);
  });

  it("have every page that a message or comment in the source names", () => {
    const named = filesLike("{provider,sdk,scripts}/**/*.{ts,mjs,py,sh}").flatMap((source) =>
      [...readProjectFile(source).matchAll(/\bdocs\/[\w/-]+\.md/g)].map(([file]) => ({ source, file })),
    );
    expect(named.length).toBeGreaterThan(0);
    expect(named.filter(({ file }) => !exists(file))).toEqual([]);
  });
});
