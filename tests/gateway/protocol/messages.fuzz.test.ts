import { Readable } from "node:stream";
import { expect } from "expect";
import * as fc from "fast-check";
import { parseQuantity } from "../../../provider/backends/eks/kube/quantities";
import { frame, statusTrailers } from "../../../provider/gateway/protocol/grpc";
import { bytesAt, encode } from "../../../provider/gateway/protocol/protobuf";
import { RequestHead } from "../../../provider/gateway/protocol/request";
import { faultSuite } from "../../faults/support/seed";
import { anyText, near, runs } from "../../support/fuzz";

const bytes = (options = {}) => fc.uint8Array(options).map((array) => Buffer.from(array));

/** Written apart from the gateway's own encoder, and for all 64 bits. */
function varint(value: bigint) {
  const digits = [];
  for (let rest = value; digits.length === 0 || rest > 0n; rest /= 128n) digits.push(Number(rest % 128n));
  return Buffer.from(digits.map((digit, index) => (index < digits.length - 1 ? digit + 128 : digit)));
}
const field = (number, type, content) => Buffer.concat([varint(BigInt(number) * 8n + BigInt(type)), content]);
const delimited = (number, content) => field(number, 2, Buffer.concat([varint(BigInt(content.length)), content]));

/** A field that routing does not look at. */
const otherField = fc.oneof(fc.integer({ min: 9, max: 2 ** 29 - 1 }), fc.integer({ min: 3, max: 7 })).chain((number) =>
  fc.oneof(
    fc.bigInt(0n, 2n ** 64n - 1n).map((value) => field(number, 0, varint(value))),
    bytes({ minLength: 8, maxLength: 8 }).map((content) => field(number, 1, content)),
    bytes({ maxLength: 400, size: "max" }).map((content) => delimited(number, content)),
    bytes({ minLength: 4, maxLength: 4 }).map((content) => field(number, 5, content)),
  ),
);

const request = fc
  .record({
    id: fc.uuid(),
    user: bytes(),
    observed: fc.option(fc.uuid()),
    others: fc.array(otherField, { maxLength: 5 }),
  })
  .chain((parts) => {
    const { id, user, observed, others } = parts;
    const fields = [
      delimited(1, Buffer.from(id)),
      delimited(2, user),
      ...(observed ? [delimited(8, Buffer.from(observed))] : []),
      ...others,
    ];
    return fc
      .shuffledSubarray(fields, { minLength: fields.length })
      .map((all) => ({ ...parts, message: Buffer.concat(all) }));
  });

const cuts = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1, maxLength: 5 });

/** A stream that gives one piece for each read, in these sizes over and over. */
function streamOf(whole: Buffer, sizes: number[]) {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length)
    pieces.push(whole.subarray(at, at + sizes[pieces.length % sizes.length]));
  return Readable.from(pieces);
}

faultSuite("the gateway's reader, on fuzzed messages", () => {
  it("finds each field in any order and however the bytes are split, and passes every byte on", async () => {
    await fc.assert(
      fc.property(request, bytes(), cuts, async ({ id, user, observed, message }, next, sizes) => {
        const whole = Buffer.concat([frame(message), frame(next)]);
        const body = streamOf(whole, sizes);
        const head = new RequestHead(body, "ExecutePlan");

        expect(await head.sessionId()).toBe(id);
        expect(await head.continuesSession()).toBe(observed !== null);
        expect(await head.userContext()).toEqual(user);
        expect(await head.whole()).toEqual(message);
        expect(Buffer.concat([head.bytes, ...(await body.toArray())])).toEqual(whole);
      }),
      runs(300),
    );
  });

  it("routes a damaged message or refuses it as a bad request, the same wherever it is split", async () => {
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 });
    const damaged = fc.tuple(request, damage, fc.option(fc.nat(80))).map(([{ message }, changes, end]) => {
      const whole = frame(message);
      for (const [place, byte] of changes) whole[place % whole.length] = byte;
      return whole.subarray(0, end ?? undefined);
    });
    const outcomes = new Set();
    await fc.assert(
      fc.property(fc.oneof(damaged, bytes(), bytes().map(frame)), cuts, async (whole, sizes) => {
        const read = (pieces) =>
          new RequestHead(streamOf(whole, pieces), "Config").sessionId().catch((error) => `refused: ${error.code}`);
        const outcome = await read(sizes);

        expect(outcome).toMatch(/^([\w-]{1,64}|refused: gateway\.bad_request)$/);
        expect(await read([whole.length])).toBe(outcome);
        outcomes.add(outcome.startsWith("refused"));
      }),
      runs(),
    );
    expect(outcomes.size).toBe(2);
  });

  it("holds about a mebibyte of a message that never gets to its session id", async () => {
    const chunk = Buffer.alloc(65_536);
    function* endless() {
      yield Buffer.concat([Buffer.from([0, 0xff, 0xff, 0xff, 0xff]), field(3, 2, varint(2n ** 31n))]);
      for (;;) yield chunk;
    }
    const head = new RequestHead(Readable.from(endless()), "ExecutePlan");

    await expect(head.sessionId()).rejects.toMatchObject({ code: "gateway.bad_request" });
    expect(head.bytes.length).toBeLessThanOrEqual(2 ** 20 + chunk.length);
  });

  it("writes what another encoder would", async () => {
    await fc.assert(
      fc.property(
        fc.integer({ min: 2, max: 9999 }),
        fc.nat(),
        bytes({ maxLength: 300, size: "max" }),
        (number, value, content) => {
          expect(encode({ 1: value, [number]: content })).toEqual(
            Buffer.concat([field(1, 0, varint(BigInt(value))), delimited(number, content)]),
          );
        },
      ),
      runs(),
    );
  });

  it("sends any error's text as a valid header, and twice the same", async () => {
    await fc.assert(
      fc.property(anyText, fc.constantFrom(1, 1, 900), (piece, times) => {
        const trailers = statusTrailers(10, `${piece.repeat(times)}[code]`);
        const details = bytesAt(Buffer.from(trailers["grpc-status-details-bin"], "base64"), 2);

        expect(trailers["grpc-message"]).toMatch(/^(?! )[ -~]{0,2994}\[code\]$/);
        expect(decodeURIComponent(trailers["grpc-message"])).toBe(details.toString());
      }),
      runs(300),
    );
  });
});

faultSuite("fuzzed Kubernetes quantities", () => {
  const UNITS = { "": 1, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, e3: 1e3, "E-2": 1e-2 };
  const quantity = fc.tuple(
    fc.nat(99_999).map((count) => count / 100),
    fc.constantFrom(...Object.keys(UNITS)),
  );

  it("are their number times their unit, and never NaN", async () => {
    await fc.assert(
      fc.property(quantity, near(quantity.map((parts) => parts.join(""))), ([number, unit], other) => {
        expect(parseQuantity(`${number}${unit}`) / UNITS[unit]).toBeCloseTo(number, 6);
        expect(parseQuantity(other) ?? 0).toBeGreaterThanOrEqual(0);
      }),
      runs(),
    );
  });
});
