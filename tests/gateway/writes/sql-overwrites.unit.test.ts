import { expect } from "expect";
import { sqlOverwrite } from "../../../provider/gateway/writes/sql-overwrites";

const query = "SELECT * FROM t";

describe("finding an overwrite in SQL", () => {
  it("sees one behind a nested comment", () => {
    const sql = `/* old: /* select */ kept */ INSERT /*/**/ ' */ OVERWRITE t ${query}`;

    expect(sqlOverwrite(sql)).toEqual({ how: "insert", table: "t", query });
  });

  it("sees none in a nested comment, or in one that is never closed", () => {
    expect(sqlOverwrite(`/* /* */ INSERT OVERWRITE t ${query} */ SELECT 1`)).toBeUndefined();
    expect(sqlOverwrite(`/* /* */ INSERT OVERWRITE t ${query}`)).toBeUndefined();
  });

  it("sees one behind semicolons", () => {
    expect(sqlOverwrite(`; ;INSERT OVERWRITE t ${query}`)).toEqual({ how: "insert", table: "t", query });
  });

  it("ends a line comment only where Sail does", () => {
    expect(sqlOverwrite(`-- one\u2028two\nINSERT OVERWRITE t ${query}`)).toEqual({ how: "insert", table: "t", query });
  });

  for (const raw of [String.raw`r'a\'`, String.raw`R"a\"`, String.raw`r 'a\'`]) {
    it(`takes the backslash in ${raw} for no escape`, () => {
      const sql = `INSERT OVERWRITE t PARTITION (d = ${raw}) ${query}`;

      expect(sqlOverwrite(sql)).toEqual({ how: "insert", table: "t", query });
    });
  }

  it("reads a path from a raw string", () => {
    const expected = { how: "replace", path: String.raw`/data/a\b`, query };

    expect(sqlOverwrite(String.raw`INSERT OVERWRITE DIRECTORY r'/data/a\b' USING csv ${query}`)).toEqual(expected);
    expect(
      sqlOverwrite(String.raw`INSERT OVERWRITE DIRECTORY USING csv OPTIONS (r'path' r'/data/a\b') ${query}`),
    ).toEqual(expected);
  });

  it("takes no word that ends in r for the start of a raw string", () => {
    const sql = String.raw`REPLACE TABLE t OPTIONS (owner 'it\'s', path '/data') AS ${query}`;

    expect(sqlOverwrite(sql)).toEqual({ how: "replace", table: "t", path: "/data", query });
  });
});
