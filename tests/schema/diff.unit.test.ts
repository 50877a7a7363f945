import { expect } from "expect";
import { UNKNOWN } from "../../provider/model/json";
import { Declared } from "../support/hooks";
import { step } from "./support";

const CLUSTER = "eks:123456789012:us-east-1:data:main-0123456789";

const profile = (olds, news) => step("profile", { clusterId: CLUSTER, ...olds }, { clusterId: CLUSTER, ...news });

describe("planning a change", () => {
  it("sees none in another spelling of the same thing", async () => {
    const [a, b] = ["a", "b"].map((key) => `${CLUSTER}/target/${key}`);
    const olds = { idleTimeout: "1h", dataTargets: [a, b], libraries: { pypi: ["x", "y"] }, env: { A: "1", B: "2" } };
    const news = { idleTimeout: "60m", dataTargets: [b, a], libraries: { pypi: ["y", "x"] }, env: { B: "2", A: "1" } };
    expect(await profile(olds, { ...news, image: "", executionMode: "standalone", driver: {} })).toBe("same");
  });

  it("sees none in an input with a default that the state was stored without", async () => {
    const resource = new Declared("profile", "it");
    const { inputs } = await resource.plan({ clusterId: CLUSTER });
    const { sparkConf, allowUnsafeWrites, ...stored } = inputs;
    const { files, ...libraries } = inputs.libraries;
    Object.assign(resource, { id: "id", state: { ...stored, libraries, drift: [] } });

    expect([sparkConf, allowUnsafeWrites, files]).toEqual([{}, false, []]);
    expect((await resource.plan({ clusterId: CLUSTER })).step).toBe("same");
    expect((await resource.plan({ clusterId: CLUSTER, allowUnsafeWrites: true })).step).toBe("update");
  });

  it("updates for an edit, a removal and an unknown value", async () => {
    expect(await profile({}, { name: "other" })).toBe("update");
    expect(await profile({ env: { A: "1" } }, {})).toBe("update");
    expect(await profile({}, { driver: UNKNOWN })).toBe("update");
  });

  it("replaces what moves to another cluster", async () => {
    expect(await profile({}, { clusterId: "local:/state:main" })).toBe("replace");
    expect(await profile({}, { clusterId: UNKNOWN })).toBe("replace");
  });
});
