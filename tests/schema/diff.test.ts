// A cluster's inputs hold a hash of the built gateway, so these cannot be unit tests.
import { expect } from "expect";
import { step } from "./support";

const eks = { clusterName: "data", region: "us-east-1" };

describe("planning a change to a cluster", () => {
  it("updates for an edit of its inputs or of the stack's tags", async () => {
    expect(await step("cluster", { eks }, { eks: { ...eks, identity: "irsa" } })).toBe("update");
    expect(await step("cluster", { eks }, { eks }, { "aws:defaultTags": '{"tags":{"a":"b"}}' })).toBe("update");
  });

  it("replaces one that moves", async () => {
    expect(await step("cluster", { eks }, { local: {} })).toBe("replace");
    expect(await step("cluster", { eks }, { eks: { ...eks, region: "eu-west-1" } })).toBe("replace");
    expect(await step("cluster", { local: {} }, { local: { dir: "/elsewhere" } })).toBe("replace");
    expect(await step("cluster", { local: {} }, { local: { python: "3.13" } })).toBe("update");
  });

  it("names a stack setting of the wrong shape", async () => {
    const plan = (config) => step("cluster", { eks }, { eks }, config);
    await expect(plan({ "aws:defaultTags": '{"team":"a"}' })).rejects.toThrow(/^aws:defaultTags: .*--path/);
    await expect(plan({ "aws:defaultTags": '{"tags":{"a":"x,y"}}' })).rejects.toThrow(
      /^aws:defaultTags: AWS would refuse/,
    );
    await expect(plan({ "sail:waitTimeout": "soon" })).rejects.toThrow(/^sail:waitTimeout: /);
  });
});
