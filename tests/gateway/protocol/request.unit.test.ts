import { PassThrough } from "node:stream";
import { setImmediate as tick } from "node:timers/promises";
import { expect } from "expect";
import { frame, statusTrailers } from "../../../provider/gateway/protocol/grpc";
import { bytesAt, encode } from "../../../provider/gateway/protocol/protobuf";
import { RequestHead } from "../../../provider/gateway/protocol/request";

const ID = "0b1e6a0c-54c1-4b0e-9a53-7d4c1f0e2a11";

function headOf(bytes: Buffer, method = "ExecutePlan") {
  return new RequestHead(new PassThrough().end(bytes), method);
}

describe("reading the head of a request", () => {
  it("finds the session id however the bytes are split, and loses none of them", async () => {
    const whole = frame(encode({ 1: ID, 3: "the plan" }));
    for (let size = 1; size <= whole.length; size++) {
      const body = new PassThrough();
      const head = new RequestHead(body, "ExecutePlan");
      const id = head.sessionId();
      for (let start = 0; start < whole.length; start += size) {
        body.write(whole.subarray(start, start + size));
        await tick();
      }
      body.end();

      expect(await id).toBe(ID);
      expect(Buffer.concat([head.bytes, ...(await body.toArray())])).toEqual(whole);
    }
  });

  it("does not wait for the rest of a large message", async () => {
    const body = new PassThrough();
    body.write(frame(encode({ 1: ID, 3: Buffer.alloc(5_000_000) })).subarray(0, 100));

    expect(await new RequestHead(body, "ExecutePlan").sessionId()).toBe(ID);
  });

  it("skips fields of every wire type that come first", async () => {
    const fixed = Buffer.from([0x29, ...Buffer.alloc(8, 0xff), 0x35, ...Buffer.alloc(4, 0xff)]);
    const message = Buffer.concat([encode({ 2: "x".repeat(300), 999: 70_000 }), fixed, encode({ 1: ID })]);

    expect(await headOf(frame(message)).sessionId()).toBe(ID);
  });

  const unroutable = {
    "no bytes": Buffer.alloc(0),
    "an empty message": frame(Buffer.alloc(0)),
    "a message that is cut short": frame(encode({ 1: ID })).subarray(0, 20),
    "an id only in the second message": Buffer.concat([frame(encode({ 2: "x" })), frame(encode({ 1: ID }))]),
    "an id that is a number": frame(encode({ 1: 7 })),
    "an id with a newline": frame(encode({ 1: "a\nb" })),
    "a number that never ends": frame(Buffer.alloc(40, 0xff)),
    "an unknown wire type": frame(Buffer.from([0x0f, 1, 2])),
    "a compressed message": Buffer.from([1, ...frame(encode({ 1: ID })).subarray(1)]),
  };
  for (const [what, bytes] of Object.entries(unroutable)) {
    it(`refuses ${what}`, async () => {
      await expect(headOf(bytes).sessionId()).rejects.toMatchObject({ code: "gateway.bad_request" });
    });
  }

  it("knows a client that has had an answer before, by each method's own field", async () => {
    expect(await headOf(frame(encode({ 1: ID, 8: ID }))).continuesSession()).toBe(true);
    expect(await headOf(frame(encode({ 1: ID, 17: ID })), "AnalyzePlan").continuesSession()).toBe(true);
    expect(await headOf(frame(encode({ 1: ID, 8: ID })), "AnalyzePlan").continuesSession()).toBe(false);
    expect(await headOf(frame(encode({ 1: ID, 8: "" }))).continuesSession()).toBe(false);
  });
});

describe("an error's trailers", () => {
  const copies = (trailers) => [
    decodeURIComponent(trailers["grpc-message"]),
    bytesAt(Buffer.from(trailers["grpc-status-details-bin"], "base64"), 2).toString(),
  ];

  it("hold the same text twice, whatever its characters", () => {
    const text = " 100% ünï\n🚢 ";
    const trailers = statusTrailers(10, text);

    expect(trailers["grpc-message"]).toMatch(/^[!-~][ -~]*[!-~]$/);
    expect(copies(trailers)).toEqual([text, text]);
  });

  it("stay within what a client accepts, and keep both ends of a long text", () => {
    const trailers = statusTrailers(10, `start ${"🚢".repeat(20_000)} [the.code]`);
    const [plain, detailed] = copies(trailers);

    expect(JSON.stringify(trailers).length).toBeLessThan(8000);
    expect(plain).toMatch(/^start .* \[the\.code]$/s);
    expect(detailed).toBe(plain);
  });
});
