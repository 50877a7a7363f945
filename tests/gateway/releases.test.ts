import { PassThrough } from "node:stream";
import { expect } from "expect";
import { frame } from "../../dist/provider/gateway/grpc";
import { encode } from "../../dist/provider/gateway/protobuf";
import { Acknowledgements } from "../../dist/provider/gateway/releases";
import { RequestHead } from "../../dist/provider/gateway/request";
import { waitFor } from "../rig/support/wait";

const until = (operation, response) => encode({ 1: "session", 3: operation, 6: encode({ 1: response }) });
const all = (operation) => encode({ 1: "session", 3: operation, 5: Buffer.alloc(0) });

describe("a client's acknowledgements of responses", () => {
  it("reach Sail as the latest for each operation, unless all of the operation is released first", async () => {
    const sent = [];
    const acknowledgements = new Acknowledgements(async (message) => void sent.push(message));
    const messages = [until("short", "1"), all("short"), until("long", "1"), until("long", "2")];
    const heads = messages.map((message) => new RequestHead(new PassThrough().end(frame(message)), "ReleaseExecute"));
    // With the messages read already, no timer can fire between two of them.
    await Promise.all(heads.map((head) => head.whole()));

    const absorbed = [];
    for (const head of heads) absorbed.push(await acknowledgements.absorb(head));

    expect(absorbed).toEqual([true, false, true, true]);
    await waitFor("one to be passed on", () => sent.length > 0);
    expect(sent).toEqual([until("long", "2")]);
  });
});
