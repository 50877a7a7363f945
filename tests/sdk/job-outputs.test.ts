import { expect } from "expect";
import { CHECKOUT, succeed } from "../support/pulumi";
import { exported, savedProfile } from "../support/jobs";

const etl = savedProfile({ targets: { lake: { id: "lake", uri: "s3://acme-lake", access: ["read"] } } });

/** Pulumi's mocks are global, so the program has a process of its own. Each case gives its value or its error. */
const PROGRAM = `
const pulumi = require("@pulumi/pulumi");
const sail = require("pulumi-sail");
process.on("unhandledRejection", () => undefined);
const outputs = ${JSON.stringify({ us: exported(etl), eu: exported({ ...etl, id: "eu" }) })};
const defaults = { catalogs: [], dataTargets: [] };
const newResource = ({ type, name, inputs }) => ({ id: name, state: /StackReference/.test(type) ? { outputs } : { ...defaults, ...inputs } });

pulumi.runtime.setMocks({ newResource, call: () => ({}) }).then(async () => {
  const clusterId = "eks:123456789012:us-east-1:data:main-0";
  const lake = new sail.DataTarget("lake", { clusterId, uri: "s3://acme-lake", access: ["read"] });
  const etl = new sail.ComputeProfile("etl", { clusterId, dataTargets: [lake.id] });
  const bare = new sail.ComputeProfile("bare", { clusterId });
  const stack = new pulumi.StackReference("platform");
  const cases = {
    foreign: () => sail.jobOutputs({ profiles: { etl, bare }, targets: [{ id: lake.id, name: "theirs", uri: lake.uri, access: ["read"] }] }),
    unlisted: () => sail.jobOutputs({ profiles: [etl] }),
    ids: () => sail.jobOutputs({ profiles: [etl.id] }),
    sameName: () => sail.jobOutputs({ profiles: [bare, new sail.ComputeProfile("other", { clusterId, name: "bare" })] }),
    ambiguous: () => sail.readJobOutputs(stack).profile("etl").id,
    chosen: () => sail.readJobOutputs(stack, "eu").profile("etl").id,
    ungranted: () => sail.readJobOutputs(stack, "us").profile("etl").target("payroll"),
  };
  const results = {};
  for (const [name, work] of Object.entries(cases)) {
    results[name] = await (async () => work().promise())().catch((error) => error.message);
  }
  console.log(JSON.stringify(results));
  process.exit(0);
});
`;

describe("jobOutputs and readJobOutputs", () => {
  let results;
  before(async () => (results = JSON.parse((await succeed("node", ["-e", PROGRAM], { cwd: CHECKOUT })).stdout)));

  it("give each profile only its own targets, another stack's too, and the cluster's default catalog", () => {
    const { etl, bare } = results.foreign.profiles;
    expect([etl.targets, bare.targets]).toEqual([
      { theirs: { id: "lake", uri: "s3://acme-lake", access: ["read"] } },
      {},
    ]);
    expect(etl.catalogs).toEqual([{ name: "glue", type: "glue" }]);
  });

  it("read the export that is named", () => {
    expect(results.chosen).toBe("eu");
  });

  it("explain what they cannot do", () => {
    expect(results).toMatchObject({
      unlisted: expect.stringContaining("Add that DataTarget to the targets"),
      ids: expect.stringContaining("not their ids"),
      sameName: expect.stringContaining('Two of the profiles are named "bare"'),
      ambiguous: expect.stringContaining('Name one of "eu", "us"'),
      ungranted: expect.stringContaining('no target "payroll". Choose from "lake"'),
    });
  });
});
