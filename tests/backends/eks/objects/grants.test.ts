import { runSimulation } from "@cloud-copilot/iam-simulate";
import { expect } from "expect";
import { resetLogs } from "../../../rig/control";
import { ACCOUNT } from "../../../rig/names";
import { baseNameOf, iam, objectsOf, policiesOf, writesSoFar } from "../../../support/cloud";
import { expectSettled, HookStack } from "../../../support/hooks";
import { eksCluster, failureOf, uniqueName } from "../../../support/clusters";

const OTHER_ACCOUNT = "210987654321";
const keyArn = (name, account = ACCOUNT) => `arn:aws:kms:us-east-1:${account}:key/${name}`;
const VIA_S3 = { "kms:ViaService": "s3.us-east-1.amazonaws.com" };

/** What an IAM policy evaluator says the profile's role may do, going by its real policies. */
async function rightsOf(profile) {
  const identityPolicies = await policiesOf(baseNameOf(profile));
  const principal = profile.state.roleArn;
  async function can(action, resource, context = {}, { accountId = ACCOUNT, resourcePolicy = undefined } = {}) {
    const request = {
      principal,
      action,
      resource: { resource, accountId },
      contextVariables: { "aws:PrincipalArn": principal, ...context },
    };
    const simulation = {
      request,
      identityPolicies,
      resourcePolicy,
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    };
    const result = await runSimulation(simulation, {});
    expect(result.errors).toBeUndefined();
    return result.overallResult === "Allowed";
  }
  /** The things that it may do with an object, out of all that matter. */
  async function on(path, owner?) {
    const [bucket, ...key] = path.split("/");
    const actions = [
      "GetObject",
      "PutObject",
      "DeleteObject",
      "AbortMultipartUpload",
      "PutObjectAcl",
      "DeleteObjectVersion",
    ];
    const allowed = await Promise.all([
      can("s3:ListBucket", `arn:aws:s3:::${bucket}`, { "s3:prefix": key.join("/") }, owner),
      ...actions.map((action) => can(`s3:${action}`, `arn:aws:s3:::${path}`, {}, owner)),
    ]);
    return ["ListBucket", ...actions].filter((_action, index) => allowed[index]);
  }
  return { can, on };
}

const READ = ["ListBucket", "GetObject"];
const WRITE = ["PutObject", "DeleteObject", "AbortMultipartUpload"];

describe("a profile's grants", () => {
  const stack = new HookStack();
  let cluster, events, logs, theirs, etl, other;
  const target = (uri, more = {}) => stack.target(uniqueName("t"), { clusterId: cluster.id, uri, ...more });

  before(async () => {
    cluster = await stack.cluster(eksCluster());
    events = await target("s3://acme-lake/events", { access: ["read", "write"], kmsKeyArn: keyArn("events") });
    logs = await target("s3://acme-lake/logs", { kmsKeyArn: keyArn("logs") });
    theirs = await target("s3://acme-lake/payroll", { access: ["read", "write"] });
    const libraries = { files: ["s3://acme-libs/requirements.txt"] };
    etl = await stack.profile("etl", { clusterId: cluster.id, dataTargets: [events.id, logs.id], libraries });
    other = await stack.profile("other", {
      clusterId: cluster.id,
      dataTargets: [theirs.id, { id: events.id, access: ["read"] }],
    });
  });
  after(() => stack.destroy());

  it("let read list and get, and write also put, delete and abort", async () => {
    const { on } = await rightsOf(etl);
    expect(await on("acme-lake/logs/day=1/part.parquet")).toEqual(READ);
    expect(await on("acme-lake/events/day=1/part.parquet")).toEqual([...READ, ...WRITE]);
    expect(await on(`${cluster.state.workspaceUri.slice("s3://".length)}/any`)).toEqual([...READ, ...WRITE]);
    expect(await on("acme-libs/requirements.txt")).toEqual(["GetObject"]);
  });

  it("reach no neighbouring prefix, no other profile's target and nothing of the bucket itself", async () => {
    const { on, can } = await rightsOf(etl);
    for (const path of [
      "acme-lake/events-private/x",
      "acme-lake/events2",
      "acme-lake/payroll/x",
      "acme-lake-2/events/x",
      "acme-libs/x",
    ]) {
      expect([path, await on(path)]).toEqual([path, []]);
    }
    expect(await can("s3:ListBucket", "arn:aws:s3:::acme-lake", { "s3:prefix": "" })).toBe(false);
    expect(await can("s3:ListBucket", "arn:aws:s3:::acme-lake")).toBe(false);
    expect(await can("s3:PutBucketPolicy", "arn:aws:s3:::acme-lake")).toBe(false);
  });

  it("can be narrowed by the profile's entry", async () => {
    const { on } = await rightsOf(other);
    expect([await on("acme-lake/events/x"), await on("acme-lake/payroll/x")]).toEqual([READ, [...READ, ...WRITE]]);
  });

  it("add just the key actions that each access needs, and only through S3", async () => {
    const { can } = await rightsOf(etl);
    // A key's own policy decides whether IAM counts at all. This is the default one.
    const Statement = [
      { Effect: "Allow", Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` }, Action: "kms:*", Resource: "*" },
    ];
    const owner = { resourcePolicy: { Version: "2012-10-17", Statement } };
    const actions = ["kms:Decrypt", "kms:GenerateDataKey", "kms:Encrypt", "kms:CreateGrant"];
    const onKey = (name, context) => Promise.all(actions.map((action) => can(action, keyArn(name), context, owner)));
    expect(await onKey("logs", VIA_S3)).toEqual([true, false, false, false]);
    expect(await onKey("events", VIA_S3)).toEqual([true, true, false, false]);
    expect(await onKey("another", VIA_S3)).toEqual([false, false, false, false]);
    expect(await onKey("events", {})).toEqual([false, false, false, false]);
  });

  it("reach the tables of the default Glue database, or of the listed ones, and no data through them", async () => {
    const glue = `arn:aws:glue:us-east-1:${ACCOUNT}`;
    const onTables = async (profile) => {
      const { can } = await rightsOf(profile);
      const databases = [cluster.state.glueDatabase, "sales", "payroll"];
      return Promise.all([
        ...databases.map((name) => can("glue:UpdateTable", `${glue}:table/${name}/t`)),
        can("glue:DeleteDatabase", `${glue}:database/sales`),
      ]);
    };
    expect(await onTables(etl)).toEqual([true, false, false, false]);
    await other.edit({ catalogs: [{ type: "glue", name: "lake", databases: ["sales"] }] });
    expect(await onTables(other)).toEqual([false, true, false, false]);
    expect(await (await rightsOf(other)).on("acme-lake/sales/x")).toEqual([]);

    const job = stack.declare("job", "greedy");
    const catalogs = [{ type: "glue", name: "lake", databases: ["payroll"] }];
    const refusal = await failureOf(job.up({ clusterId: cluster.id, profileId: other.id, sql: "select 1", catalogs }));
    expect(refusal.message).toMatch(/^catalogs: .*no rights on the Glue catalog "lake"/);
  });

  it("take a prefix's wildcards, variables and letters literally", async () => {
    const odd = await target("s3://acme-lake/a*b?/${aws:username}/données 日本");
    await other.edit({ dataTargets: [odd.id] });
    const { on } = await rightsOf(other);
    expect(await on("acme-lake/a*b?/${aws:username}/données 日本/x")).toEqual(READ);
    expect(await on("acme-lake/aXXbY/${aws:username}/données 日本/x")).toEqual([]);
    await expectSettled(other);
  });

  it("work in another account once its owner adds the policies that the target gives", async () => {
    const shared = await target("s3://partner/feed", {
      accountId: OTHER_ACCOUNT,
      kmsKeyArn: keyArn("feed", OTHER_ACCOUNT),
    });
    await other.edit({ dataTargets: [shared.id] });
    const ownerWith = (text) => ({ accountId: OTHER_ACCOUNT, resourcePolicy: text && JSON.parse(text) });
    const { on, can } = await rightsOf(other);

    expect(await on("partner/feed/x", ownerWith(undefined))).toEqual([]);
    expect(await on("partner/feed/x", ownerWith(shared.state.bucketPolicy))).toEqual(READ);
    expect(await can("kms:Decrypt", keyArn("feed", OTHER_ACCOUNT), VIA_S3, ownerWith(shared.state.keyPolicy))).toBe(
      true,
    );
    expect(await (await rightsOf(etl)).on("partner/feed/x", ownerWith(shared.state.bucketPolicy))).toEqual([]);
    expect([events.state.bucketPolicy, events.state.keyPolicy]).toEqual([undefined, undefined]);
  });

  it("follow edits of two targets at once, and keep no old prefix", async () => {
    await Promise.all([events.edit({ uri: "s3://acme-lake/events-v2" }), logs.edit({ uri: "s3://acme-lake/logs-v2" })]);
    const { on } = await rightsOf(etl);
    const paths = ["events/x", "logs/x", "events-v2/x", "logs-v2/x"];
    expect(await Promise.all(paths.map((path) => on(`acme-lake/${path}`)))).toEqual([
      [],
      [],
      [...READ, ...WRITE],
      READ,
    ]);
    await expectSettled(events, logs, etl);
  });

  describe("with many targets", () => {
    const pathOf = (index) => `${"b".repeat(58)}-${index}/${"p".repeat(298)}${index}`;
    let many;
    const ids = (from, to) => many.slice(from, to).map(({ id }) => id);

    before(async () => {
      const access = ["read", "write"];
      many = await Promise.all(
        Array.from({ length: 60 }, (_, index) =>
          target(`s3://${pathOf(index)}`, { access, kmsKeyArn: keyArn(`k${index}`) }),
        ),
      );
    });

    it("hold 25 long ones through seven changes", async () => {
      for (let shift = 0; shift < 7; shift++) await other.edit({ dataTargets: ids(shift, shift + 25) });
      const { on } = await rightsOf(other);
      expect(await Promise.all([5, 6, 18, 30, 31].map((index) => on(`${pathOf(index)}/x`)))).toEqual([
        [],
        ...Array(3).fill([...READ, ...WRITE]),
        [],
      ]);
      const policies = (await objectsOf(other)).filter((name) => name.includes(":policy/"));
      expect(policies).toHaveLength((await policiesOf(baseNameOf(other))).length - 1);
      expect(policies.length).toBeGreaterThan(1);
      await expectSettled(other);
    });

    it("are repaired after a managed policy gets new versions by hand", async () => {
      const PolicyArn = (await objectsOf(other)).find((name) => name.includes(":policy/"));
      const PolicyDocument = '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:*","Resource":"*"}]}';
      for (let count = 0; count < 4; count++)
        await iam.createPolicyVersion({ PolicyArn, PolicyDocument, SetAsDefault: true });
      expect((await other.refresh()).join()).toMatch(/^IAM role .*managed\[/);
      await other.up();
      expect(await (await rightsOf(other)).on("acme-lake/payroll/x")).toEqual([]);
      await expectSettled(other);
    });

    it("are refused past IAM's quota before any write, from the profile's side and the target's", async () => {
      let count = many.length;
      await resetLogs();
      expect((await failureOf(other.edit({ dataTargets: ids(0, count) }))).message).toMatch(
        /^dataTargets: .*quota is 10/,
      );
      expect(await writesSoFar()).toEqual([]);

      while (
        await other.edit({ dataTargets: ids(0, count) }).then(
          () => false,
          () => --count > 25,
        )
      );
      await resetLogs();
      const longer = await failureOf(many[0].edit({ uri: `s3://acme-lake/${"é".repeat(500)}` }));
      expect(longer.message).toMatch(/^ComputeProfile "other" cannot follow this change: .*workload_config\.quota/);
      expect(await writesSoFar()).toEqual([]);
    });

    it("leave no policy behind", async () => {
      const made = { id: other.id };
      await other.destroy();
      expect(await objectsOf(made)).toEqual([]);
    });
  });
});
