import { Readable } from "node:stream";
import { expect } from "expect";
import * as fc from "fast-check";
import { FieldScanner, scanPlan } from "../../../provider/gateway/protocol/field-scanner";
import { frame } from "../../../provider/gateway/protocol/grpc";
import { encode, nested } from "../../../provider/gateway/protocol/protobuf";
import { responsesAfter, responsesIn } from "../../../provider/gateway/protocol/responses";
import { sqlOverwrite } from "../../../provider/gateway/writes/sql-overwrites";
import { faultSuite } from "../../faults/support/seed";
import { runs } from "../../support/fuzz";

const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1, maxLength: 5 });

function piecesOf(whole: Buffer, lengths: number[]) {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length)
    pieces.push(whole.subarray(at, at + lengths[pieces.length % lengths.length]));
  return pieces;
}

const FIELDS = { rows: 2, schema: 7, complete: 14 };
const response = (kind, id) => frame(encode({ [FIELDS[kind]]: kind === "rows" ? `rows ${id}` : "", 13: id }));

faultSuite("the gateway's reader of queries and results", () => {
  it("finds a field among others that look like it, however the bytes are split", async () => {
    const filler = fc.uint8Array({ maxLength: 500, size: "max" }).map((bytes) => Buffer.from(bytes));
    await fc.assert(
      fc.property(fc.array(fc.string()), filler, sizes, (texts, other, lengths) => {
        const inner = [encode({ 1: other, 4: nested([5], "no") }), ...texts.map((text) => encode({ 5: text, 6: 1 }))];
        const message = Buffer.concat([nested([3, 2], Buffer.concat(inner)), nested([5], "no"), nested([3, 5], "no")]);
        const scanner = new FieldScanner(scanPlan(["3.2.5"]));

        for (const piece of piecesOf(message, lengths)) scanner.push(piece);

        expect(scanner.all("3.2.5").map(String)).toEqual(texts);
      }),
      runs(200),
    );
  });

  it("goes on from a client's last response, or fails if Sail's replay has lost the next", async () => {
    const counts = { whole: 0, refused: 0 };
    const point = fc.integer({ min: 0, max: 300 });
    await fc.assert(
      fc.asyncProperty(point, point, sizes, async (one, other, lengths) => {
        const all = [
          ["schema", "0"],
          ...Array.from({ length: 300 }, (_, n) => ["rows", `${n + 1}`]),
          ["complete", "end"],
        ];
        const [received, sent] = [Math.min(one, other), Math.max(one, other)];
        // Sail replays the last 128 that it has sent, and then sends the schema again.
        const replay = [...all.slice(Math.max(0, sent - 128), sent), ["schema", "again"], ...all.slice(sent || 1)];
        const bytes = Buffer.concat(replay.map(([kind, id]) => response(kind, id)));

        const outcome = await Readable.from(
          responsesAfter(all[received - 1]?.[1], responsesIn(piecesOf(bytes, lengths))),
        )
          .map(({ kind, id }) => (kind === "schema" ? "0" : id))
          .toArray()
          .catch((error) => error.code);

        counts[Array.isArray(outcome) ? "whole" : "refused"]++;
        expect(outcome).toEqual(sent - received < 128 ? all.slice(received).map(([, id]) => id) : "query.incomplete");
      }),
      runs(60),
    );
    expect(Math.min(counts.whole, counts.refused)).toBeGreaterThan(3);
  });

  it("finds an overwrite's table and query, whatever comments and spaces are between its words", async () => {
    const gap = fc.constantFrom(" ", "\r\n", "\t", " -- it's `select\n", "/* insert 'x */", "\u00a0");
    const heads = fc.constantFrom(
      ["insert", "INSERT OVERWRITE `a``b` . t"],
      ["insert", "insert overwrite table `a``b` . t PARTITION ( d = 'select\\'' ) ( id , `from` )"],
      ["replace", 'Create Or Replace Table `a``b` . t USING parquet COMMENT "with" AS'],
    );
    const queries = fc.constantFrom("SELECT 'x'", "( ( select 1 ) ) UNION TABLE u", "WITH w AS (VALUES 1) TABLE w");
    await fc.assert(
      fc.property(heads, queries, fc.array(gap, { minLength: 1 }), ([how, head], query, gaps) => {
        const spaced = ` ${head} `.replaceAll(" ", (_, at) => gaps[at % gaps.length]);

        expect(sqlOverwrite(spaced + query)).toEqual({ how, table: "`a``b`.t", query });
        expect(sqlOverwrite(`EXPLAIN${spaced}${query}`)).toBeUndefined();
        expect(sqlOverwrite(`INSERT INTO t REPLACE WHERE d = 1 ${query}`)).toBeUndefined();
      }),
      runs(200),
    );
  });
});
