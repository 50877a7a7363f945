import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { errorCodes } from "../../scripts/api/error-codes";
import { breaks, Facts } from "../../scripts/api/facts";
import { addTypes } from "../../scripts/api/types";
import { readProjectFile } from "../support/docs";
import { CHECKOUT, run } from "../support/pulumi";
import { scratchFolder } from "../support/setup";

describe("the public API", () => {
  it("is what its snapshot says", async () => {
    const { code, output } = await run(`${CHECKOUT}/scripts/snapshot-api`, ["--check"]);
    expect([code, output]).toEqual([0, ""]);
  });

  it("has each error code of the source once in docs/reference/errors.md, and no other", () => {
    const cells = readProjectFile("docs/reference/errors.md")
      .split("## Codes")[1]
      .match(/^\| `[^|]*/gm);
    const documented = cells.flatMap((cell) => cell.match(/[a-z_*]+\.[a-z_*]+/g));
    expect(documented.sort()).toEqual(errorCodes(CHECKOUT));
  });
});

describe("a change of the public API", () => {
  const SOURCE = `
    interface Size { gib?: number }
    export interface Options { name: string; mode?: "a" | "b"; size?: Size }
    export interface Result { id: string; note?: string }
    export class Plane { start(options: Options, wait?: boolean): Promise<Result[]> { throw options; } private own = 1;
      /** @internal */ hook() {} }
    export class Stack { label = "" }
    export function stop(stack: Stack) {}
    export const VERSION: string = "1";`;
  const changes = [
    ["a new optional input", "name: string;", "name: string; more?: { needed: string };", []],
    ["a new choice", '"a" | "b"', '"a" | "b" | "c"', []],
    ["an input that becomes optional", "name: string", "name?: string", []],
    ["a new output", "id: string;", "id: string; age: number;", []],
    ["a new member of a class that is also taken", "label =", "more = 1; label =", []],
    ["an internal member that is lost", "/** @internal */ hook() {}", "", []],
    ["a new export", "export const", "export function more(needed: string) {} export const", []],
    ["new names for what is not exported", /Size|own/g, "$&2", []],
    ["a lost export", "export const", "const", ["m VERSION is gone"]],
    ["a renamed input", "gib?", "gb?", ["m Options.size.gib is gone"]],
    ["a lost choice", ' | "b"', "", ['m Options.mode has lost: "b"']],
    ["another type", "gib?: number", "gib?: string", ["m Options.size.gib has lost: number"]],
    ["a new required input", "name: string;", "name: string; team: string;", ["m Options.team must now be given"]],
    ["a parameter that becomes required", "wait?", "wait", ["m Plane.start().2 must now be given"]],
    ["an output that may be absent", "id: string", "id?: string", ["m Result.id has lost: always there"]],
  ];
  let original, snapshots;

  before(() => {
    const folder = scratchFolder();
    const sources = [SOURCE, ...changes.map(([, from, to]) => SOURCE.replace(from, to))];
    const files = sources.map((source, index) => [`m${index}`, path.join(folder, `m${index}.ts`)]);
    files.forEach(([, file], index) => fs.writeFileSync(file, sources[index]));
    const facts = new Facts();
    addTypes(facts, Object.fromEntries(files));
    const all = Object.entries(facts.snapshot());
    const of = ([name]) =>
      all.filter(([key]) => key.startsWith(`${name} `)).map(([key, list]) => [key.replace(name, "m"), list]);
    [original, ...snapshots] = files.map((file) => Object.fromEntries(of(file)));
  });

  changes.forEach(([what, from, , expected], index) => {
    it(`${expected.length > 0 ? "breaks" : "spares"} users with ${what}`, () => {
      expect(SOURCE).toMatch(from);
      expect(breaks(original, snapshots[index])).toEqual(expected);
    });
  });
});
